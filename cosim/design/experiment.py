"""What all experiments share: named measures, and checks on them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from operator import eq, ge, gt, le, lt, ne
from typing import Any, ClassVar

from cosim.design.block import Block, key
from cosim.design.kinds import Choice, Instance, ListOf, Number
from cosim.design.units import UNITS, Dimension, format_quantity
from cosim.errors import InputError, Location, suggestion

OPERATORS: dict[str, Callable[[float, float], bool]] = {
    "<": lt,
    "<=": le,
    ">": gt,
    ">=": ge,
    "==": eq,
    "!=": ne,
}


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


@dataclass(frozen=True)
class Check:
    """A limit on a measure. `text` is how reports show it, such as `accuracy >= 84 %`."""

    measure: str
    operator: str
    limit: float
    text: str = field(default="", compare=False)
    location: Location | None = field(default=None, compare=False, repr=False)

    def holds(self, value: float) -> bool:
        return not math.isnan(value) and bool(OPERATORS[self.operator](value, self.limit))


@dataclass(frozen=True)
class Checks(ListOf):
    """The lines of a block that start with `word`."""

    assignable = False

    item: Instance = Instance(Check)
    shortest: int = 0
    longest: int = 1000
    word: str = "check"

    def describe(self) -> str:
        return f"up to {self.longest} lines '{self.word} MEASURE >= LIMIT'"


@dataclass(frozen=True, kw_only=True)
class Experiment(Block):
    """A block that can be run."""

    MEASURES: ClassVar[Mapping[str, Measure]]

    checks: tuple[Check, ...] = key(Checks(), "The run fails unless all of them hold.", ())

    def measures(self) -> Mapping[str, Measure]:
        """Every measure that a check may name."""
        return self.MEASURES

    def measure(self, name: str, location: Location | None = None) -> Measure:
        measures = self.measures()
        if name not in measures:
            raise InputError(f"{self.title} has no measure '{name}'", location, suggestion(name, measures))
        return measures[name]

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "checks", tuple(map(self._validated, self.checks)))

    def _validated(self, check: Check) -> Check:
        measure = self.measure(check.measure, check.location)

        def validate(what: str, kind: Choice | Number, value: Any) -> Any:
            try:
                return kind.validate(value)
            except InputError as error:
                message = f"{self.title}: the {what} of a check on '{check.measure}' {error.message}"
                raise InputError(message, check.location, error.hint) from None

        operator = validate("operator", Choice(tuple(OPERATORS)), check.operator)
        limit = validate("limit", measure.values, check.limit)
        text = check.text or f"{check.measure} {operator} {format_quantity(limit, measure.unit, digits=12)}"
        if (operator, limit) in ((">", measure.values.at_most), ("<", measure.values.at_least)):
            raise InputError(f"{self.title}: the check '{text}' can never hold", check.location)
        return Check(check.measure, operator, limit, text, check.location)
