"""The test of an amplifier."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from cosim.design.amplifier import Amplifier
from cosim.design.benches.test import BenchTest
from cosim.design.block import key
from cosim.design.experiment import Measure
from cosim.design.kinds import Maybe, Number

FULL_SCALE_VOLTS = 0.5

_CAPACITANCE = Number("F", at_least=0, at_most=1e-6)


@dataclass(frozen=True, kw_only=True)
class AmplifierAc(BenchTest):
    """The amplifier on a column. A measure is its worst at no input and at full scale each way."""

    keyword = "amplifier_ac"
    SUBJECTS = (Amplifier,)
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        "gain": Measure(Number("dB"), "The loaded op-amp's open-loop gain at 1 Hz."),
        "bandwidth": Measure(Number("Hz", at_least=0), "Where the transimpedance is 3 dB down."),
        "crossover": Measure(Number("Hz", at_least=0), "Where the loop gain falls to 1."),
        "phase_margin": Measure(Number("deg", at_most=180), "Of the loop gain, by double injection."),
        "noise": Measure(Number("V", at_least=0), "The output's rms noise from 1 Hz to 10 GHz, at no input."),
        "power": Measure(Number("W"), "What both rails deliver."),
        "offset": Measure(Number("V", at_least=0), "How far the virtual ground is from 0 V, at no input."),
        "output_error": Measure(
            Number("%", at_least=0), "The output's distance from -feedback * current, over its full scale."
        ),
    }

    current: float | None = key(
        Maybe(Number("A", above=0, at_most=1)),
        "The full-scale input. With none, it is the current that gives 0.5 V at the output.",
        None,
    )
    column_resistance: float = key(
        Number("ohm", at_least=1, at_most=1e12), "The column's resistance, from the input to ground.", 10e3
    )
    column_capacitance: float = key(_CAPACITANCE, "The column's capacitance.", 1e-12)
    load: float = key(_CAPACITANCE, "The capacitance on the output.", 1e-12)

    def full_scale(self, amplifier: Amplifier) -> float:
        return self.current or FULL_SCALE_VOLTS / amplifier.feedback
