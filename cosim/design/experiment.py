"""What all experiments share: named measures, and checks on them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from cosim.design.block import Block, key
from cosim.design.kinds import Choice, Instance, Kind, ListOf, Maybe, Number
from cosim.design.units import UNITS, Dimension, format_quantity
from cosim.design.values import OPERATORS, Filter, Value
from cosim.errors import InputError, Location, suggestion

STATISTIC = Choice(("mean", "median", "min", "max", "std"))
YIELD_SHARE = Number("%", above=0, at_most=1)


def from_audit(measure: str) -> bool:
    """Whether only an audited run has this measure, which may follow its experiment's name."""
    name = measure.rpartition(".")[2]
    return name.startswith("audit_") or name == "speedup"


@dataclass(frozen=True)
class Measure:
    """A result of an experiment. `values` holds its unit and the range that it can take."""

    values: Number
    meaning: str
    calibrated_only: bool = False

    @property
    def unit(self) -> str:
        return self.values.unit

    @property
    def dimension(self) -> Dimension:
        return UNITS[self.unit].dimension

    def limits(self, statistic: str | None) -> Number:
        """What a limit on this measure, or on a statistic of it, can be."""
        values = self.values
        if statistic == "std":
            return Number(values.unit, at_least=0)
        return Number(values.unit, values.above, values.at_least, values.at_most) if statistic else values


@dataclass(frozen=True)
class Check:
    """A limit on a measure. `text` is how reports show it, such as `accuracy >= 84 %`.

    In a sweep it may hold for a `statistic` over trials, for a `share` of the trials, or only `where` told.
    """

    measure: str
    operator: str
    limit: float
    text: str = field(default="", compare=False)
    location: Location | None = field(default=None, compare=False, repr=False)
    statistic: str | None = None
    share: float | None = None
    where: tuple[Filter, ...] = ()

    @property
    def subject(self) -> str:
        return f"{self.statistic}({self.measure})" if self.statistic else self.measure

    def holds(self, value: float) -> bool:
        return not math.isnan(value) and bool(OPERATORS[self.operator](value, self.limit))

    def selects(self, values: Mapping[str, Value]) -> bool:
        """Whether `where` allows these values of varied keys."""
        return all(each.selects(values[each.target]) for each in self.where if each.target in values)

    def spell(self, unit: str, digits: int | None, show: Callable[[Value], str]) -> str:
        """The line in the language, after its first word."""
        text = f"{self.subject} {self.operator} {format_quantity(self.limit, unit, digits)}"
        if self.share is not None:
            text += f" at yield {format_quantity(self.share, '%', digits)}"
        filters = " and ".join(f"{each.target} {each.operator} {show(each.value)}" for each in self.where)
        return f"{text} where {filters}" if filters else text


@dataclass(frozen=True)
class Lines(ListOf):
    """The lines of a block that start with `word`."""

    assignable = False

    item: Instance = Instance(Check)
    shortest: int = 0
    longest: int = 1000
    word: str = "check"


@dataclass(frozen=True)
class Checks(Lines):
    def describe(self) -> str:
        return f"up to {self.longest} lines '{self.word} MEASURE >= LIMIT'"


@dataclass(frozen=True, kw_only=True)
class Experiment(Block):
    """A block that can be run."""

    keyword = "experiment"
    MEASURES: ClassVar[Mapping[str, Measure]]

    checks: tuple[Check, ...] = key(Checks(), "The run fails unless all of them hold.", ())

    @property
    def all_checks(self) -> tuple[Check, ...]:
        """Those that were written, and any that this kind of experiment implies."""
        return self.checks

    @property
    def audited(self) -> bool:
        """Whether a run ends with an audit."""
        return getattr(self, "fidelity", None) == "calibrated"

    def measures(self) -> Mapping[str, Measure]:
        """Every measure that a check may name."""
        return self.MEASURES

    def checkable(self, word: str) -> Mapping[str, Measure]:
        """Every measure that a line which starts with `word` may name."""
        return self.measures()

    def measure(self, name: str, location: Location | None = None, word: str = "check") -> Measure:
        measures = self.checkable(word)
        if name not in measures:
            raise self._unknown_measure(name, measures, location)
        return measures[name]

    def _unknown_measure(self, name: str, known: Mapping[str, Measure], at: Location | None) -> InputError:
        return InputError(f"{self.title} has no measure '{name}'", at, suggestion(name, known))

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, declared in self.declared().items():
            if isinstance(kind := declared.kind, Checks):
                checks = tuple(self._validated(check, kind.word) for check in getattr(self, name))
                object.__setattr__(self, name, checks)

    def _clause_fault(self, check: Check) -> str | None:
        """Why the check cannot have its statistic, yield or `where`."""
        if check.statistic or check.where or check.share is not None:
            return "only a sweep's checks take a statistic, 'at yield' or 'where'"
        return None

    def _validated(self, check: Check, word: str) -> Check:
        measure = self.measure(check.measure, check.location, word)
        if fault := self._clause_fault(check):
            raise InputError(f"{self.title}: {fault}", check.location)

        def validate(what: str, kind: Kind, value: Any) -> Any:
            try:
                return kind.validate(value)
            except InputError as error:
                message = f"{self.title}: the {what} of a check on '{check.measure}' {error.message}"
                raise InputError(message, check.location, error.hint) from None

        limits = measure.limits(validate("statistic", Maybe(STATISTIC), check.statistic))
        validate("yield", Maybe(YIELD_SHARE), check.share)
        validate("operator", Choice(tuple(OPERATORS)), check.operator)
        limit = validate("limit", limits, check.limit)
        text = check.text or check.spell(measure.unit, 12, lambda value: value.label)
        if (check.operator, limit) in ((">", limits.at_most), ("<", limits.at_least)):
            raise InputError(f"{self.title}: the check '{text}' can never hold", check.location)
        return replace(check, limit=limit, text=text)
