"""Values of keys that belong to other blocks, as sweeps and searches hold them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import eq, ge, gt, le, lt, ne
from typing import Any

from cosim.design.kinds import Name

OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "<": lt,
    "<=": le,
    ">": gt,
    ">=": ge,
    "==": eq,
    "!=": ne,
}


@dataclass(frozen=True)
class TargetName(Name):
    """What `--set` takes before its `=`."""

    pattern: str = rf"{Name.pattern}(\.{Name.pattern})*"

    def describe(self) -> str:
        return "a param, block.key or block.key.part"


@dataclass(frozen=True)
class Value:
    """`text` is the exact value in the language, and `label` a short form for people.

    `data` is a number in SI units, a word, a tuple of those, or None. `unit` is a number's, if any.
    `node` is the parsed text, for cosim.language alone.
    """

    text: str
    label: str = field(compare=False)
    data: Any = field(compare=False)
    unit: str = field(default="", compare=False)
    node: Any = field(default=None, compare=False, repr=False)

    @property
    def is_number(self) -> bool:
        return isinstance(self.data, int | float)


@dataclass(frozen=True)
class Filter:
    """One comparison after `where`."""

    target: str
    operator: str
    value: Value

    def selects(self, value: Value) -> bool:
        compare = OPERATORS[self.operator]
        if value.is_number and self.value.is_number:
            return compare(value.data, self.value.data)
        return self.operator in ("==", "!=") and compare(value.text, self.value.text)
