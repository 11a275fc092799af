"""What sweeps and searches share: experiments that they run many times, with a seed for each trial."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cosim.design.block import key
from cosim.design.experiment import Check, Experiment, Measure
from cosim.design.kinds import SEED, ListOf, Maybe, Reference
from cosim.errors import InputError, Location

CONFIDENCE = 0.95


@dataclass(frozen=True, kw_only=True)
class Ensemble(Experiment):
    """Runs its members, which are the experiments in `of`."""

    of: tuple[Experiment, ...] = key(
        ListOf(Reference(Experiment), 1, 100, single=True), "The experiments to run."
    )
    seed: int | None = key(
        Maybe(SEED), "The first trial's seed, which gives the others. With none, each experiment's own.", None
    )

    @property
    def audited(self) -> bool:
        return any(member.audited for member in self.of)

    def trial_seed(self, member: Experiment, trial: int) -> int:
        """Later trials are hashed, so that runs with neighbouring seeds share no trial."""
        first = (getattr(member, "seed", None) or 0) if self.seed is None else self.seed
        return int.from_bytes(hashlib.sha256(f"{first}/{trial}".encode()).digest()[:4]) if trial else first

    def short_name(self, member: str, measure: str) -> str:
        """The plain name of a member's measure where that is unambiguous, or else `member.measure`."""
        return measure if self._owners.get(measure) == member else f"{member}.{measure}"

    def gathered(self, measures: Iterable[Mapping[str, float]]) -> dict[str, float]:
        """The measures of each member in turn, under their short names."""
        pairs = zip(self.of, measures, strict=True)
        return {self.short_name(member.name, name): x for member, each in pairs for name, x in each.items()}

    def renamed(self, member: str, check: Check) -> Check:
        """A member's check, under this block's name for its measure."""
        name = self.short_name(member, check.measure)
        return replace(check, measure=name, text=name + check.text.removeprefix(check.measure))

    def locate(self, name: str) -> tuple[str, str]:
        """The member, and its own name for a measure that is written in either way."""
        member, _, measure = name.rpartition(".")
        return member or self._owners[name], measure

    @cached_property
    def member_measures(self) -> Mapping[str, Measure]:
        """Under every name that reaches them."""
        return {
            name: measure
            for member in self.of
            for plain, measure in member.measures().items()
            for name in (self.short_name(member.name, plain), f"{member.name}.{plain}")
        }

    @cached_property
    def _owners(self) -> Mapping[str, str]:
        names = [(name, member.name) for member in self.of for name in member.measures()]
        counts = Counter([name for name, _ in names] + list(self._reserved_names()))
        return {name: member for name, member in names if counts[name] == 1}

    def _reserved_names(self) -> tuple[str, ...]:
        """Names that never mean a member's measure."""
        return ()

    def _unknown_measure(self, name: str, known: Mapping[str, Measure], at: Location | None) -> InputError:
        if qualified := [each for each in known if each.endswith(f".{name}")]:
            message = f"{self.title}: several experiments have the measure '{name}'"
            return InputError(message, at, f"Write {' or '.join(qualified[:10])}.")
        return super()._unknown_measure(name, known, at)

    def _validate(self) -> None:
        for name, count in Counter(member.name for member in self.of).items():
            if count > 1:
                raise self.error("of", f"'of' names '{name}' twice")
