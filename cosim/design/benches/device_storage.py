"""The tests of how a memory cell keeps its state: `retention` and `read_disturb`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from cosim.design.benches.device_cell import CellTest
from cosim.design.benches.device_writes import PULSE_COUNT, SHARE, SIZE
from cosim.design.block import Block, key
from cosim.design.crossbar import Crossbar
from cosim.design.experiment import Measure
from cosim.design.kinds import Count, ListOf, Maybe, Part
from cosim.design.pulse import DURATION, VOLTAGE, Pulse


@dataclass(frozen=True, kw_only=True)
class Retention(CellTest):
    """A cell decays from `g_max`. With `set`, two more decay after few and many pulses from `g_min`."""

    keyword = "retention"
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        "kept": Measure(SHARE, "The weight that is left after `wait`, from 1."),
        "retention": Measure(
            SHARE, "The share of its weight kept over one `sample`, where it decays fastest."
        ),
        "best_retention": Measure(SHARE, "The same where it decays slowest, which is inside a window."),
        "plateaus": Measure(Count(at_least=0), "Levels at which the decay slows to below half its fastest."),
        "kept_after_few": Measure(SHARE, "With `set`: the share of the few pulses' rise left after `wait`."),
        "kept_after_many": Measure(SHARE, "With `set`: the same for the many pulses."),
    }

    wait: float = key(DURATION, "How long each cell is left.")
    sample: float = key(DURATION, "The time that `retention` refers to.", 1e-6)
    set: Pulse | None = key(Maybe(Part(Pulse)), "The pulse that raises the conductance.", None)
    set_pulses: tuple[int, int] = key(ListOf(PULSE_COUNT, 2, 2), "`[few, many]` set pulses.", (2, 20))
    gap: float = key(DURATION, "The time between pulses.", 100e-9)

    def measures(self) -> Mapping[str, Measure]:
        return {name: each for name, each in self.MEASURES.items() if self.set or "_after_" not in name}

    def pulses(self) -> Mapping[str, Sequence[Pulse]]:
        return {"set": [self.set] if self.set else []}

    def duration(self) -> float:
        period = self.set.width + 2 * self.set.edge + self.gap if self.set else 0.0
        return self.wait + self.set_pulses[1] * period

    def _validate(self) -> None:
        if self.set_pulses[0] >= self.set_pulses[1]:
            raise self.error("set_pulses", "'set_pulses' must be [few, many], with few below many")


@dataclass(frozen=True, kw_only=True)
class ReadDisturb(CellTest):
    """Cells at both ends and in the middle of the window are read without a break."""

    keyword = "read_disturb"
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        "disturb": Measure(
            SIZE, "The most that a read cell differs from an idle one, as a share of the window."
        ),
    }

    time: float = key(DURATION, "How long the read lasts.", 1.0)
    voltage: float | None = key(Maybe(VOLTAGE), "On the bit line. With none, the crossbar's `read`.", None)

    def validate_subject(self, subject: Block) -> None:
        assert isinstance(subject, Crossbar)
        super().validate_subject(subject)
        if self.voltage == 0:
            raise self.error("voltage", "'voltage' cannot be 0 V, which is no read")
        thin = subject.access and (subject.device.compile().gated or not self.transistor)
        if thin and abs(self.voltage or 0) > subject.process.supply:
            raise self.error("voltage", "'voltage' is beyond the access transistor's supply")
