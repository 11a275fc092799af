"""What the tests of a memory cell share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from cosim.design.benches.test import BenchTest
from cosim.design.block import Block, key
from cosim.design.crossbar import Crossbar
from cosim.design.kinds import Maybe, Number, Part
from cosim.design.pulse import Pulse, ThickTransistor

# ngspice's shortest step is a fixed share of its longest, so one transient spans only so many edges.
MOST_EDGES_IN_A_RUN = 1e9


@dataclass(frozen=True, kw_only=True)
class CellTest(BenchTest):
    """A test of one cell of a crossbar: its device, behind transistors of its process."""

    SUBJECTS: ClassVar[tuple[type[Block], ...]] = (Crossbar,)

    transistor: ThickTransistor | None = key(
        Maybe(Part(ThickTransistor)),
        "Passes the pulses. It replaces the access transistor of a two-terminal cell. In a gated cell it is "
        "the select transistor, which is otherwise 1 um by 0.5 um.",
        None,
    )

    def pulses(self) -> Mapping[str, Sequence[Pulse]]:
        """Every pulse that the test applies, by the key that gives it."""
        return {}

    def duration(self) -> float:
        """The longest time in one transient that is spent in pulses and waits, roughly."""
        return 0.0

    def validate_subject(self, subject: Block) -> None:
        assert isinstance(subject, Crossbar)
        pulses = [(name, pulse) for name, group in self.pulses().items() for pulse in group]
        if self.transistor and not (subject.device.compile().gated or subject.access):
            raise self.error("transistor", f"the cells of {subject.title} have no transistor to replace")
        subject.check_pulses(self, "transistor", self.transistor, pulses)
        for name, pulse in pulses:
            shortest = min(pulse.edge, pulse.width)
            if self.duration() > MOST_EDGES_IN_A_RUN * shortest:
                spans = " and ".join(map(Number("s").show, (shortest, self.duration())))
                hint = f"Keep their ratio at most {MOST_EDGES_IN_A_RUN:.0e}: lengthen the pulse's edge."
                raise self.error(name, f"one transient cannot resolve both {spans}", hint)
