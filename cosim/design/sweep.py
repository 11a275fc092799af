"""The `sweep` block. A condition is one combination of varied values, and a point is one trial of it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from cosim.design.block import key
from cosim.design.ensemble import Ensemble
from cosim.design.experiment import Check, Lines, Measure
from cosim.design.kinds import Choice, Count, Instance, Number
from cosim.design.values import Value
from cosim.errors import InputError, Location

MAX_VALUES = 10_000
MAX_POINTS = 100_000
YIELDS = ("yield", "yield_low", "yield_high")

type Condition = Mapping[str, Value]  # by target

_SHARE, _AMOUNT = Number("%", at_least=0, at_most=1), Number(at_least=0)
_MEASURES = {
    "yield": Measure(_SHARE, "The share of trials that meet every limit at every condition."),
    "yield_low": Measure(_SHARE, "The low end of the yield's 95 % Clopper-Pearson interval."),
    "yield_high": Measure(_SHARE, "The high end of that interval."),
    "points": Measure(_AMOUNT, "The conditions times the trials."),
    "failed_points": Measure(_AMOUNT, "The points that could not be simulated."),
    "audited_points": Measure(_AMOUNT, "The runs that were audited."),
    "sweep_seconds": Measure(Number("s", at_least=0), "The time of the whole sweep."),
}


@dataclass(frozen=True)
class Axis:
    """One `vary` line. Each row holds a value for each target."""

    targets: tuple[str, ...]
    rows: tuple[tuple[Value, ...], ...]
    location: Location | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", tuple(dict.fromkeys(self.rows)))

    def settings(self) -> list[Condition]:
        return [dict(zip(self.targets, row, strict=True)) for row in self.rows]

    def pinned(self, pins: Condition) -> Axis:
        rows = (tuple(map(pins.get, self.targets, row, strict=True)) for row in self.rows)
        return replace(self, rows=tuple(rows))


@dataclass(frozen=True)
class Axes(Lines):
    item: Instance = Instance(Axis)
    longest: int = 100
    word: str = "vary"

    def describe(self) -> str:
        return f"up to {self.longest} lines 'vary TARGET = [...]', 'linear(a, b, n)' or 'log(a, b, n)'"


@dataclass(frozen=True, kw_only=True)
class Sweep(Ensemble):
    """Runs experiments at every combination of the varied values, once for each trial."""

    keyword = "sweep"
    MEASURES = _MEASURES

    axes: tuple[Axis, ...] = key(Axes(), "Several lines make a grid. `vary [a, b] = ...` goes in step.", ())
    trials: int = key(Count(at_most=MAX_POINTS), "How many seeds each condition is run with.", 1)
    member_checks: str = key(
        Choice(("apply", "ignore")), "Whether the experiments' own checks apply at every point.", "apply"
    )
    audits: int = key(
        Count(at_least=3, at_most=MAX_POINTS), "How many points of each calibrated experiment are audited.", 4
    )
    # What `--set` did: the targets that it holds to one value, and the checks that then select nothing.
    pinned: tuple[str, ...] = field(default=(), compare=False)
    skipped: tuple[Check, ...] = field(default=(), compare=False)

    @property
    def targets(self) -> list[str]:
        return [target for axis in self.axes for target in axis.targets]

    def conditions(self) -> Iterator[Condition]:
        """The last line changes fastest."""
        for parts in product(*(axis.settings() for axis in self.axes)):
            yield {target: value for part in parts for target, value in part.items()}

    def measures(self) -> Mapping[str, Measure]:
        return {**self.member_measures, **self.MEASURES}

    def selects_any(self, check: Check) -> bool:
        return not check.where or all(any(map(check.selects, axis.settings())) for axis in self.axes)

    def with_pins(self, pins: Condition) -> Sweep:
        held = replace(self, axes=tuple(axis.pinned(pins) for axis in self.axes))
        lost = [c for c in self.checks if any(f.target in pins for f in c.where) and not held.selects_any(c)]
        kept = tuple(check for check in self.checks if check not in lost)
        return replace(held, checks=kept, pinned=tuple(pins), skipped=tuple(lost))

    def _reserved_names(self) -> tuple[str, ...]:
        return tuple(self.MEASURES)

    def _validate(self) -> None:
        super()._validate()
        if inner := next((member for member in self.of if isinstance(member, Sweep)), None):
            raise self.error("of", f"a sweep cannot run {inner.title}", "Several 'vary' lines make a grid.")
        points = math.prod(len(axis.rows) for axis in self.axes) * self.trials
        if points > MAX_POINTS:
            raise self.error("trials", f"{points:,} points are more than the limit of {MAX_POINTS:,}")
        limits = [
            check for check in self.checks if check.measure not in self.MEASURES and not check.statistic
        ]
        if self.member_checks == "apply":
            limits += [check for member in self.of for check in member.all_checks]
        for check in self.checks:
            if check.measure in YIELDS and not limits:
                message = f"{self.title} has no limit that a trial could miss, so it has no yield"
                raise InputError(message, check.location, "Add a check on a measure.")

    def _clause_fault(self, check: Check) -> str | None:
        if check.measure in self.MEASURES:
            if check.statistic or check.share is not None:
                return f"'{check.measure}' is a measure of the whole sweep, not of a trial"
            if check.where and check.measure not in YIELDS:
                return f"'{check.measure}' is a measure of the whole sweep, so it takes no 'where'"
        if check.statistic and check.share is not None:
            return "a check has a statistic or a yield, not both"
        if check.statistic == "std" and self.trials < 2:
            return "std() needs 'trials' of 2 or more"
        return None
