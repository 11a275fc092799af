"""The `stimulus` test: the user's own sources, analysis and `.measure` lines, on any hardware block."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from cosim.design.amplifier import Amplifier
from cosim.design.benches.column import ASSUMED_WIRE_CAPACITANCE, CONDUCTANCE, ROWS, WIRE_CAPACITANCE
from cosim.design.benches.test import BenchTest
from cosim.design.block import Block, key
from cosim.design.crossbar import Crossbar
from cosim.design.device import Device
from cosim.design.experiment import Measure
from cosim.design.kinds import File, Number, Reference
from cosim.design.neuron import Neuron
from cosim.design.process import Process
from cosim.errors import InputError

if TYPE_CHECKING:  # Designs without a stimulus never import the SPICE reader.
    from cosim.models.spice.fragment import Fragment
    from cosim.models.spice.stimulus import Stimulus
    from cosim.models.spice.wiring import Terminals

RAILS = ("vdd", "vss")


@lru_cache(maxsize=64)
def _read(file: Path, version: object) -> tuple[Fragment, Mapping[str, Measure]]:
    from cosim.design.benches.stimulus_units import measure_units
    from cosim.models.spice.fragment import read_fragment

    fragment = read_fragment(file)
    units = measure_units(fragment.measures, _scale_unit(fragment))
    return fragment, {
        line.name: Measure(Number(units[line.name]), f"Line {line.statement.line} of {file.name}.")
        for line in fragment.measures
    }


def _scale_unit(fragment: Fragment) -> str:
    """That of the time, the frequency or the swept source."""
    keyword, *words = fragment.analysis.text().split()
    return {".tran": "s", ".ac": "Hz"}.get(keyword) or ("A" if "".join(words)[:1] == "i" else "V")


@dataclass(frozen=True, kw_only=True)
class OwnStimulus(BenchTest):
    """Applies a SPICE file to a device, crossbar, amplifier or neuron. Its `.measure`s are the measures."""

    keyword = "stimulus"
    SUBJECTS = (Device, Crossbar, Amplifier, Neuron)
    MEASURES: ClassVar[Mapping[str, Measure]] = {}

    file: Path = key(
        File(), "Sources, one analysis and `.measure` lines. [Benches](benches.md) has the nodes."
    )
    conductance: float | None = key(
        CONDUCTANCE, "That of each device at the start. With none, `g_min`.", None
    )
    rows: int = key(ROWS, "The cells in a crossbar's column.", 1)
    wire_capacitance: float = key(
        WIRE_CAPACITANCE, "From a crossbar's wire segment to ground. It is assumed.", ASSUMED_WIRE_CAPACITANCE
    )
    process: Process = key(
        Reference(Process, implied=True), "For a bare device: the temperature, and `supply`.", Process()
    )

    @property
    def fragment(self) -> Fragment:
        with self._located():
            return self._as_it_stands()[0]

    @property
    def scale_unit(self) -> str:
        return _scale_unit(self.fragment)

    def measures(self) -> Mapping[str, Measure]:
        with self._located():
            return self._as_it_stands()[1]

    def _as_it_stands(self) -> tuple[Fragment, Mapping[str, Measure]]:
        from cosim.models.spice.statements import stamp

        return _read(self.file, stamp(self.file))

    def process_of(self, subject: Block) -> Process:
        return subject.process if isinstance(subject, Crossbar | Amplifier | Neuron) else self.process

    def resolved(self, subject: Block) -> Stimulus:
        """The file, with `supply` and `read` taken from the block, and its wiring checked."""
        from cosim.models.spice.stimulus import resolve_fragment
        from cosim.models.spice.wiring import check_wiring

        values = {"supply": self.process_of(subject).supply}
        if isinstance(subject, Crossbar | Neuron):
            values["read"] = subject.read
        with self._located():
            stimulus = resolve_fragment(self.fragment, values)
            check_wiring(stimulus, self.terminals(subject), subject.title)
        return stimulus

    def terminals(self, subject: Block) -> Terminals:
        from cosim.models.spice.wiring import Terminals

        if isinstance(subject, Device):
            model = subject.compile()
            states = ["state", *(f"state_{state.name.lower()}" for state in model.states)]
            return Terminals(needed=["top", "bottom", *["gate"] * model.gated], readings=states)
        if isinstance(subject, Crossbar):
            rows = range(self.rows)
            needed = ["bit"] if subject.drive == "gates" else ["word"] * bool(subject.access)
            inputs, readings = [f"in{row}" for row in rows], [f"state{row}" for row in rows]
            readings += [f"device{row}" for row in rows]
            if not subject.sense:
                return Terminals([*needed, "sense"], inputs, readings=readings)
            return Terminals(needed, inputs, ["sense", "out"], [*readings, *RAILS], RAILS)
        if isinstance(subject, Amplifier):
            return Terminals(["sense"], ["level"], ["out", "above"], RAILS, RAILS)
        readings = ["membrane", "threshold", "state", "read", "low", *RAILS]
        return Terminals(["in"], ["inhibit"], ["out"], readings, [*RAILS, "vread", "vset"])

    def validate_subject(self, subject: Block) -> None:
        if not isinstance(subject, Crossbar):
            for name in ("rows", "wire_capacitance", *["conductance"] * isinstance(subject, Amplifier)):
                if getattr(self, name) != self.key(name).default:
                    raise self.error(name, f"'{name}' has no meaning for the {subject.title}")
        if "process" in self.locations and self.process != self.process_of(subject):
            raise self.error("process", f"the {subject.title} uses the {self.process_of(subject).title}")
        self.resolved(subject)
        self.measures()

    @contextmanager
    def _located(self) -> Iterator[None]:
        """An error that has no line in the file points at the key."""
        try:
            yield
        except InputError as error:
            if error.location:
                raise
            raise self.error("file", error.message, error.hint) from None
