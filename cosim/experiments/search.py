"""Finds where trials stop passing, by bisection.

Each trial has a limit of its own. The answer is a quantile of those limits, and two others of them bound it.
Trials are split at shared values, and only the groups that hold one of those three are split further.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cosim.experiments.intervals import quantile_ranks

LOG_RATIO = 10  # A range whose ends differ by this factor is halved on a log scale.
MOST_ROUNDS = 40
SMALLEST_LIMIT = 1e-4  # of a linear range: a limit nearer to 0 is not resolved relative to itself

type Test = Callable[[Sequence[tuple[float, int]]], list[bool]]  # whether each (value, trial) passes


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    whole: bool
    resolution: float

    @property
    def log(self) -> bool:
        small, large = sorted((abs(self.low), abs(self.high)))
        return small > 0 and (self.low > 0) == (self.high > 0) and large >= LOG_RATIO * small

    def middle(self, first: float, second: float) -> float | None:
        """A short number between them, or None once they are close enough."""
        low, high = sorted((first, second))
        middle = math.copysign(abs(low) ** 0.5 * abs(high) ** 0.5, low) if self.log else (low + high) / 2
        span = self.high - self.low
        size = min(max(abs(middle), 0 if self.log else SMALLEST_LIMIT * span), span)
        if high - low <= max(self.resolution * size, self.whole):
            return None
        if self.whole:
            return min(max(round(middle), low + 1), high - 1)
        return round(
            middle, 2 - math.floor(math.log10(min(high - low, abs(middle) if self.log else math.inf)))
        )


@dataclass(frozen=True)
class Bracket:
    """These trials pass at `good` and fail at `bad`. NaN stands for a value beyond the range."""

    good: float
    bad: float
    trials: Sequence[int]


@dataclass(frozen=True)
class Finding:
    """`passes` counts the trials that pass at the low and the high end. NaN stands for not found."""

    passes: tuple[int, int]
    needed: int
    limit: float = math.nan
    low: float = math.nan
    high: float = math.nan
    confidence: float = math.nan

    @property
    def ends_pass(self) -> tuple[bool, bool]:
        return self.passes[0] >= self.needed, self.passes[1] >= self.needed

    @property
    def found(self) -> bool:
        return self.ends_pass[0] != self.ends_pass[1]


def search(test: Test, scale: Scale, trials: int, passing: float) -> Finding:
    """The furthest value at which more than the share `passing` of the trials pass."""
    outcomes = test([(end, trial) for end in (scale.low, scale.high) for trial in range(trials)])
    at_low, at_high = outcomes[:trials], outcomes[trials:]
    ends = Finding((sum(at_low), sum(at_high)), min(trials, math.floor(passing * trials + 1e-9) + 1))
    if not ends.found:
        return ends
    step = 1 if ends.ends_pass[0] else -1
    (good, bad), (at_good, at_bad) = (scale.low, scale.high)[::step], (at_low, at_high)[::step]
    brackets = [  # from the least tolerant trials to the most
        Bracket(math.nan, good, [at for at in range(trials) if not at_good[at]]),
        Bracket(good, bad, [at for at in range(trials) if at_good[at] and not at_bad[at]]),
        Bracket(bad, math.nan, [at for at in range(trials) if at_good[at] and at_bad[at]]),
    ]
    first, last, confidence = quantile_ranks(trials, 1 - passing)
    ranks = first, trials - ends.needed, last
    for _ in range(MOST_ROUNDS):
        inside = [each for each in _holding(brackets, ranks) if not math.isnan(each.good + each.bad)]
        cuts = {id(each): cut for each in inside if (cut := scale.middle(each.good, each.bad)) is not None}
        if not cuts:
            break
        brackets = _split(brackets, cuts, test)
    near, middle, far = _holding(brackets, ranks)
    low, high = (near.good, far.bad)[::step]
    return Finding(ends.passes, ends.needed, middle.good, low, high, confidence)


def _holding(brackets: Sequence[Bracket], ranks: Sequence[int]) -> list[Bracket]:
    by_rank = [bracket for bracket in brackets for _ in bracket.trials]
    return [by_rank[rank] for rank in ranks]


def _split(brackets: Sequence[Bracket], cuts: dict[int, float], test: Test) -> list[Bracket]:
    asked = [(cuts[id(each)], trial) for each in brackets if id(each) in cuts for trial in each.trials]
    passed = {trial for (_, trial), outcome in zip(asked, test(asked), strict=True) if outcome}
    parts = []
    for each in brackets:
        if (cut := cuts.get(id(each))) is None:
            parts.append(each)
        else:
            parts.append(Bracket(each.good, cut, [at for at in each.trials if at not in passed]))
            parts.append(Bracket(cut, each.bad, [at for at in each.trials if at in passed]))
    return parts
