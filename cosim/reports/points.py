"""Points as text."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cosim.design import Check, format_quantity
from cosim.design.sweep import Condition
from cosim.design.values import Value


def shown(value: float | None, unit: str, digits: int = 4) -> str:
    return "not measured" if value is None or math.isnan(value) else format_quantity(value, unit, digits)


def shown_beside(value: float | None, limit: float, unit: str) -> str:
    """With enough digits to tell it from a limit that it does not equal."""
    alike = (n for n in range(4, 17) if value == limit or shown(value, unit, n) != shown(limit, unit, n))
    return shown(value, unit, next(alike, 17))


def plain_subject(check: Check) -> str:
    """Without the name of the member."""
    return replace(check, measure=check.measure.rpartition(".")[2]).subject


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def place(condition: Condition, targets: Sequence[str]) -> str:
    """The values of these targets, such as `ss, 1.62 V`. Any that would be unclear alone gets its key."""
    units = Counter(_sort(condition[target]) for target in targets)
    keys = Counter(target.rpartition(".")[2] for target in targets)
    parts = []
    for target in targets:
        value, key = condition[target], target.rpartition(".")[2]
        clear = _sort(value) not in ("", "%") and units[_sort(value)] == 1
        parts.append(value.label if clear else f"{key if keys[key] == 1 else target} = {value.label}")
    return ", ".join(parts)


def _sort(value: Value) -> str:
    return "word" if isinstance(value.data, str) else value.unit
