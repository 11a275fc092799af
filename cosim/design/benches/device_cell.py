"""What the tests of a memory cell share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from cosim.design.benches.test import BenchTest
from cosim.design.block import Block, key
from cosim.design.crossbar import Crossbar
from cosim.design.kinds import Maybe, Number, Part
from cosim.design.pulse import Pulse, ThickTransistor

DEFAULT_SELECTOR = ThickTransistor(w=1e-6, l=0.5e-6)
GENERIC_THICK_RATING = 5.0  # V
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
        process, gated = subject.process, subject.device.compile().gated
        passing = self.transistor or (DEFAULT_SELECTOR if gated else subject.access)
        thick = isinstance(passing, ThickTransistor)
        if self.transistor and not (gated or subject.access):
            raise self.error("transistor", f"the cells of {subject.title} have no transistor to replace")
        if thick and process.library and not process.thick_nmos:
            hint = f"Add 'thick_nmos = NAME' to {process.title}."
            raise self.error("transistor", "the cell needs a thick-oxide transistor", hint)

        pulses = [(name, pulse) for name, group in self.pulses().items() for pulse in group]
        well = min([0.0, *(pulse.amplitude for _, pulse in pulses)]) if gated else 0.0
        show = Number("V").show
        for name, pulse in pulses:
            stress = (
                max(pulse.amplitude if gated else abs(pulse.amplitude), pulse.word or process.supply) - well
            )
            if not passing and pulse.word:
                raise self.error(name, f"'{name}' has a 'word', but {subject.title} has no word lines")
            if passing and not thick and stress > process.supply:
                problem = f"{show(stress)} on an access transistor whose supply is {show(process.supply)}"
                hint = "Add 'transistor = thick_nmos(w = 1 um, l = 0.5 um)'."
                raise self.error(name, f"'{name}' puts {problem}", hint)
            if thick and not process.library and stress > GENERIC_THICK_RATING + 1e-9:
                problem = f"{show(stress)} on a transistor that is made for {show(GENERIC_THICK_RATING)}"
                raise self.error(name, f"'{name}' puts {problem}")
            shortest = min(pulse.edge, pulse.width)
            if self.duration() > MOST_EDGES_IN_A_RUN * shortest:
                spans = " and ".join(map(Number("s").show, (shortest, self.duration())))
                hint = f"Keep their ratio at most {MOST_EDGES_IN_A_RUN:.0e}: lengthen the pulse's edge."
                raise self.error(name, f"one transient cannot resolve both {spans}", hint)
