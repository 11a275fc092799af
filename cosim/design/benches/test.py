"""What every test of a bench declares."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from cosim.design.block import Block, Record
from cosim.design.experiment import Measure


@dataclass(frozen=True, kw_only=True)
class BenchTest(Record):
    """A stimulus and its measures. Its function in `cosim.benches` builds the decks and takes those."""

    SUBJECTS: ClassVar[tuple[type[Block], ...]]  # the kinds of block that it can test
    MEASURES: ClassVar[Mapping[str, Measure]]

    def measures(self) -> Mapping[str, Measure]:
        return self.MEASURES

    def validate_subject(self, subject: Block) -> None:
        """Raise `self.error(...)` if the test cannot be run on this block, which is one of `SUBJECTS`."""
