"""The `bench` block."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from cosim.design.benches import TESTS
from cosim.design.benches.test import BenchTest
from cosim.design.block import Block, key
from cosim.design.experiment import Experiment, Measure
from cosim.design.kinds import SEED, Part, Reference


@dataclass(frozen=True, kw_only=True)
class Bench(Experiment):
    """Runs one test on one hardware block in ngspice, at transistor level."""

    keyword = "bench"
    MEASURES: ClassVar[Mapping[str, Measure]] = {}

    of: Block = key(Reference(Block), "The device, crossbar, amplifier or neuron under test.")
    test: BenchTest = key(Part(BenchTest, TESTS), "The stimulus. It decides the measures.")
    seed: int = key(SEED, "Draws the process's `mismatch` and the devices' `spread`.", 0)

    def measures(self) -> Mapping[str, Measure]:
        return self.test.measures()

    def _validate(self) -> None:
        if not isinstance(self.of, self.test.SUBJECTS):
            wanted = " or ".join(kind.keyword for kind in self.test.SUBJECTS)
            fitting = [test.keyword for test in TESTS if isinstance(self.of, test.SUBJECTS)]
            hint = f"Tests of a {self.of.keyword}: {', '.join(fitting)}." if fitting else None
            raise self.error("of", f"'{self.test.keyword}' tests a {wanted}, not {self.of.title}", hint)
        self.test.validate_subject(self.of)
