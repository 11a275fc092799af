"""The tests of a neuron."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from cosim.design.benches.test import BenchTest
from cosim.design.block import Block, key
from cosim.design.experiment import Measure
from cosim.design.kinds import Count, Number
from cosim.design.neuron import Neuron
from cosim.design.units import format_quantity

MAX_FIRES = 1000

_SHARE, _TIME, _VOLTS = Number("%", at_least=0), Number("s", at_least=0), Number("V")
_DURATION = Number("s", at_least=1e-9, at_most=10)


@dataclass(frozen=True, kw_only=True)
class Threshold(BenchTest):
    """The neuron's PCM, switches, amplifier and comparator, from the device's `g_min` to its `g_max`."""

    keyword = "threshold"
    SUBJECTS = (Neuron,)
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        "threshold_error": Measure(
            _SHARE, "The worst error of the comparator's trip point from -R_L G V_read."
        ),
        "amplifier_error": Measure(_SHARE, "The same for the amplifier's output, without the comparator."),
        "comparator_offset": Measure(Number("V", at_least=0), "The largest distance between those two."),
        "comparator_delay": Measure(
            _TIME, "The slower response, at `g_min` and `g_max`, to a step from 0 V."
        ),
        "threshold_min": Measure(_VOLTS, "The trip point at `g_min`."),
        "threshold_max": Measure(_VOLTS, "The trip point at `g_max`."),
    }

    points: int = key(Count(at_least=2, at_most=100), "How many conductances, evenly spaced in log G.", 5)
    overdrive: float = key(Number("V", above=0, at_most=10), "How far the step passes the threshold.", 0.01)
    duration: float = key(_DURATION, "How long to wait for the comparator.", 2e-6)


@dataclass(frozen=True, kw_only=True)
class Firing(BenchTest):
    """The whole neuron under a constant input, in one transient that starts at the device's `g_min`."""

    keyword = "firing"
    SUBJECTS = (Neuron,)
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        "fires": Measure(Count(at_least=0), "How many times the output rose."),
        "first_interval": Measure(_TIME, "The time between the first two fires."),
        "last_interval": Measure(_TIME, "The time between the last two fires."),
        "slowing": Measure(Number(at_least=0), "The last interval over the first."),
        "threshold_rise": Measure(_VOLTS, "From the first fire to the last."),
        "least_step": Measure(_VOLTS, "The threshold's smallest rise from one fire to the next."),
        "pulse_width": Measure(_TIME, "The crystallising pulses' mean width, at half height."),
        "reset_level": Measure(Number("V", at_least=0), "The most that a fire leaves on the membrane."),
        "energy_per_fire": Measure(
            Number("J"), "What all supplies deliver, from the first fire to the last."
        ),
    }

    current: float = key(Number("A", above=0, at_most=1), "The current drawn from the input.", 1e-6)
    duration: float = key(_DURATION, "The length of the transient.", 12e-6)

    def validate_subject(self, subject: Block) -> None:
        assert isinstance(subject, Neuron)
        charging = subject.capacitance * subject.threshold(subject.device.g_min) / self.current
        longest = MAX_FIRES * (charging + subject.refractory)
        if self.duration > longest:
            hint = f"Keep it to {format_quantity(longest, 's')}."
            raise self.error("duration", f"'duration' has room for more than {MAX_FIRES} fires", hint)
