"""The `column` test of a crossbar."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from cosim.design.benches.test import BenchTest
from cosim.design.block import key
from cosim.design.crossbar import Crossbar
from cosim.design.experiment import Measure
from cosim.design.kinds import Count, Maybe, Number

ROWS = Count(at_most=2048)
CONDUCTANCE = Maybe(Number("S", above=0, at_most=1))
WIRE_CAPACITANCE = Number("F", at_least=0, at_most=1e-9)
ASSUMED_WIRE_CAPACITANCE = 0.2e-15
_TIME = Number("s", at_least=1e-12, at_most=1e-3)
EDGES_PER_PULSE = (4, 100_000)


@dataclass(frozen=True, kw_only=True)
class Column(BenchTest):
    """Reads one column of a crossbar, in DC and with a pulse. The crossbar's `sense` amplifier ends it."""

    keyword = "column"
    SUBJECTS = (Crossbar,)
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        "full_scale_current": Measure(
            Number("A", at_least=0), "The size of the output with every input at 1."
        ),
        "linearity_error": Measure(
            Number("%", at_least=0),
            "The output's largest distance from the line through its ends, over full scale, as rows are "
            "switched on and, with `drive = rows`, as all inputs rise together.",
        ),
        "wire_drop": Measure(
            Number("V", at_least=0), "The most read voltage that any cell loses in the wires, at full scale."
        ),
        "off_leakage": Measure(
            Number("A", at_least=0),
            "The current at the read voltage with every word line at 0 V or, in a passive array, with every "
            "cell at `g_min`.",
        ),
        "settling_time": Measure(
            Number("s", at_least=0),
            "From the start of a full-scale step until the output stays within `band` of its DC value.",
        ),
        "read_energy": Measure(
            Number("J", at_least=0), "What the drivers and the amplifier draw during a full-scale read."
        ),
    }

    rows: int = key(ROWS, "The cells in the column.", 64)
    conductance: float | None = key(CONDUCTANCE, "That of each device. With none, it is `g_max`.", None)
    wire_capacitance: float = key(
        WIRE_CAPACITANCE, "From one wire segment to ground. The default is assumed.", ASSUMED_WIRE_CAPACITANCE
    )
    edge: float = key(_TIME, "The rise time of the inputs.", 100e-12)
    width: float = key(_TIME, "The length of a read, with its edge.", 1e-6)
    band: float = key(Number("%", at_least=1e-3, at_most=0.5), "The share of the step that is settled.", 0.01)

    def _validate(self) -> None:
        fewest, most = EDGES_PER_PULSE
        if not fewest <= round(self.width / self.edge, 6) <= most:
            raise self.error("width", f"'width' must be from {fewest} to {most:,} times 'edge'")
