"""The tests that write a memory cell: `pulse_train` and `iv_loop`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from cosim.design.benches.device_cell import CellTest
from cosim.design.block import Block, key
from cosim.design.crossbar import Crossbar
from cosim.design.experiment import Measure
from cosim.design.kinds import Count, ListOf, Maybe, Number, Part
from cosim.design.pulse import DURATION, VOLTAGE, Pulse

PULSE_COUNT = Count(at_most=2000)  # ngspice searches a source's corners from the start at every step
CONDUCTANCE = Number("S", at_least=0)
SHARE = Number("%")
SIZE = Number("%", at_least=0)


@dataclass(frozen=True, kw_only=True)
class PulseTrain(CellTest):
    """Set pulses from `g_min`, then reset pulses, with a read after each."""

    keyword = "pulse_train"
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        "pulses": Measure(Count(at_least=0), "Set and reset pulses found at full width in the waveform."),
        "g_set": Measure(CONDUCTANCE, "The conductance after the last set pulse."),
        "set_ratio": Measure(Number(at_least=0), "`g_set` over the conductance before the first pulse."),
        "largest_step": Measure(SHARE, "The largest rise from one set pulse, as a share of the window."),
        "smallest_step": Measure(SHARE, "The smallest rise from one set pulse, as a share of the window."),
        "nonlinearity": Measure(SIZE, "The set curve's largest distance from its chord, over its rise."),
        "set_energy": Measure(Number("J"), "The mean energy of a set pulse, from the line that carries it."),
        "peak_current": Measure(Number("A", at_least=0), "The largest current through the device."),
        "unselected_change": Measure(
            SIZE, "How far the pulses move a cell that is not selected, as a share of the window."
        ),
        "g_reset": Measure(CONDUCTANCE, "With `reset`: the conductance after the last reset pulse."),
        "restored": Measure(SHARE, "With `reset`: the share of the set pulses' rise that is undone."),
        "largest_fall": Measure(SHARE, "With `reset`: the largest fall from one, as a share of the window."),
        "amplitude_gain": Measure(
            Number(),
            "With `amplitudes`: the least ratio of a set curve's mean rise to the next weaker one's.",
        ),
        "width_gain": Measure(Number(), "With `widths`: the same, to the next shorter one's."),
    }

    set: Pulse = key(Part(Pulse), "The pulse that raises the conductance.")
    set_pulses: int = key(PULSE_COUNT, "How many set pulses are applied.", 20)
    reset: Pulse | None = key(Maybe(Part(Pulse)), "The pulse that lowers the conductance.", None)
    reset_pulses: int = key(PULSE_COUNT, "How many reset pulses follow the set pulses.", 1)
    gap: float = key(DURATION, "The length of the read between pulses.", 100e-9)
    amplitudes: tuple[float, ...] = key(
        ListOf(VOLTAGE, 0, 16, single=True), "Other set amplitudes to compare, each on a fresh cell.", ()
    )
    widths: tuple[float, ...] = key(
        ListOf(DURATION, 0, 16, single=True), "Other set widths to compare, at every amplitude.", ()
    )

    def all_amplitudes(self) -> list[float]:
        return sorted({self.set.amplitude, *self.amplitudes}, key=abs)

    def all_widths(self) -> list[float]:
        return sorted({self.set.width, *self.widths})

    def measures(self) -> Mapping[str, Measure]:
        taken = dict.fromkeys(("g_reset", "restored", "largest_fall"), self.reset is not None)
        taken |= {"amplitude_gain": len(self.all_amplitudes()) > 1, "width_gain": len(self.all_widths()) > 1}
        return {name: measure for name, measure in self.MEASURES.items() if taken.get(name, True)}

    def pulses(self) -> Mapping[str, Sequence[Pulse]]:
        return {
            "set": [self.set],
            "reset": [self.reset] if self.reset else [],
            "amplitudes": [replace(self.set, amplitude=amplitude) for amplitude in self.amplitudes],
            "widths": [replace(self.set, width=width) for width in self.widths],
        }

    def duration(self) -> float:
        longest = max(pulse.width + 2 * pulse.edge for group in self.pulses().values() for pulse in group)
        return (self.set_pulses + self.reset_pulses) * (longest + self.gap)

    def _validate(self) -> None:
        if any(amplitude * self.set.amplitude <= 0 for amplitude in self.amplitudes):
            raise self.error("amplitudes", "'amplitudes' must all have the sign of the set pulse")


@dataclass(frozen=True, kw_only=True)
class IvLoop(CellTest):
    """One ramp up and back that sets a two-terminal cell from `g_min`, then one that resets it."""

    keyword = "iv_loop"
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        "set_voltage": Measure(Number("V"), "The voltage on the cell when its state is halfway set."),
        "reset_voltage": Measure(Number("V"), "The voltage on the cell when its state is halfway reset."),
        "g_set": Measure(CONDUCTANCE, "The conductance after the set ramp."),
        "g_reset": Measure(CONDUCTANCE, "The conductance after the reset ramp."),
        "on_off_ratio": Measure(Number(at_least=0), "`g_set` over `g_reset`."),
        "peak_current": PulseTrain.MEASURES["peak_current"],
    }

    set: Pulse = key(Part(Pulse), "The set ramp: a pulse whose `edge` is long.")
    reset: Pulse = key(Part(Pulse), "The reset ramp.")

    def pulses(self) -> Mapping[str, Sequence[Pulse]]:
        return {"set": [self.set], "reset": [self.reset]}

    def duration(self) -> float:
        return sum(pulse.width + 2 * pulse.edge for pulse in (self.set, self.reset))

    def validate_subject(self, subject: Block) -> None:
        assert isinstance(subject, Crossbar)
        if subject.device.compile().gated:
            message = f"{subject.device.title} is written through its gate, so its channel has no loop"
            raise self.error("set", message, "Use pulse_train.")
        super().validate_subject(subject)
