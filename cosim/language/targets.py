"""The keys and params that a sweep or a search sets, and the values that it gives them."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from cosim.design import Block, format_quantity, kinds
from cosim.design.sweep import MAX_VALUES
from cosim.design.tolerance import Ends
from cosim.design.units import UNITS
from cosim.design.values import Value
from cosim.errors import InputError
from cosim.language.convert import Converter
from cosim.language.nodes import NONE, Call, Dotted, Items, Node, Setting, Text, Word
from cosim.language.quantities import Quantity
from cosim.language.settings import find_block, follow, require_param
from cosim.language.spelling import unit_of, write_node, write_quantity, write_value

RANGES = ("linear", "log")

_STEPS = kinds.Count(at_least=2, at_most=MAX_VALUES)
_RANGE_DIGITS = 12


@dataclass(frozen=True)
class Target:
    """`kind` is None for a param, whose uses decide what it may hold."""

    name: Dotted
    kind: kinds.Kind | None
    converter: Converter

    @classmethod
    def of(cls, name: Dotted, converter: Converter) -> Target:
        return cls(name, _kind(name, converter), converter)

    def setting(self, value: Value) -> Setting:
        return Setting(value.node.at, self.name.parts, value.node)

    def value(self, node: Node) -> Value:
        kind = self.kind
        if not kind or isinstance(kind, Ends):
            return _untyped(self._resolved(node))
        stored = self.converter.value(kind, node, f"'{self.name.text}'")
        if isinstance(kind, kinds.AnyQuantity):
            return _untyped(self._resolved(node))
        text = write_value(kind, stored)
        if isinstance(number := kind.inner, kinds.Number) and stored is not None:
            return Value(text, format_quantity(stored, number.unit), stored, number.unit, node)
        label = _label(node) if isinstance(node, Call) else text
        return Value(text, label, _plain(stored, text), "", node)

    def values(self, node: Node) -> list[Value]:
        """Of a list, a range or a single value."""
        written = self.converter.params.evaluate(node)
        if isinstance(written, Call) and written.name in RANGES:
            return self._range(written)
        return [self.value(item) for item in self._items(node)]

    def number(self, like: Value, data: float) -> Value:
        """A number of the same dimension and place as another."""
        quantity = self.converter.params.evaluate(like.node)
        assert isinstance(quantity, Quantity)
        dimension = UNITS[like.unit].dimension if like.unit else quantity.dimension
        value = self.value(Quantity(like.node.at, Decimal(repr(data)), dimension))
        return replace(value, label=format_quantity(data, "%"), unit="%") if like.unit == "%" else value

    def ends(self, first: Node, second: Node) -> tuple[Value, Value]:
        """Two numbers of one dimension."""
        ends = self.value(first), self.value(second)
        for end, node in zip(ends, (first, second), strict=True):
            if not end.is_number:
                raise InputError(f"the ends of a range must be numbers, not {end.label}", node.at)
        self.require_alike(*ends, second)
        return ends

    def require_alike(self, model: Value, value: Value, node: Node) -> None:
        """Refuses a number of another dimension, where the target has no unit of its own to say so."""
        if isinstance(model.node, Quantity) and isinstance(value.node, Quantity):
            wanted, given = model.node.dimension, value.node.dimension
            if wanted and given and wanted != given:
                raise InputError(f"'{self.name.text}' is {wanted} here, not {given}", node.at)

    def _items(self, node: Node) -> tuple[Node, ...]:
        written = self.converter.params.evaluate(node)
        if not isinstance(written, Items):
            return (node,)
        if not 1 <= len(written.items) <= MAX_VALUES:
            raise InputError(
                f"a key is varied over 1 to {MAX_VALUES:,} values, not {len(written.items):,}", node.at
            )
        numbers = all(isinstance(self.converter.params.evaluate(item), Quantity) for item in written.items)
        takes_list = self.kind and isinstance(self.kind.inner, kinds.ListOf) and not self.kind.inner.single
        return (node,) if numbers and takes_list else written.items

    def _range(self, call: Call) -> list[Value]:
        if len(call.positional) != 3 or call.entries:
            raise InputError(f"a range is {call.name}(FIRST, LAST, COUNT)", call.at)
        first, last = self.ends(*call.positional[:2])
        steps = self.converter.value(_STEPS, call.positional[2], "the count of a range") - 1
        low, high = Decimal(repr(first.data)), Decimal(repr(last.data))
        if call.name == "linear":
            inner = [float((low * (steps - at) + high * at) / steps) for at in range(1, steps)]
        elif low * high > 0:
            start, stop = abs(first.data), abs(last.data)
            sizes = (start ** (1 - at / steps) * stop ** (at / steps) for at in range(1, steps))
            inner = [math.copysign(size, first.data) for size in sizes]
        else:
            raise InputError("a log range cannot reach or cross 0", call.at, "Use linear(...), or a list.")
        whole = self.kind and isinstance(self.kind.inner, kinds.Count)
        rounded = (round(x) if whole else float(f"{x:.{_RANGE_DIGITS}g}") for x in inner)
        return [first, *(self.number(first, x) for x in rounded), last]

    def _resolved(self, node: Node) -> Node:
        """With no param or arithmetic left in it."""
        value = replace(self.converter.params.evaluate(node), at=node.at)
        if isinstance(value, Quantity) and not value.dimension and not self.kind:
            old = self.converter.params.evaluate(
                self.name.parts[0]
            )  # A number from Python keeps its dimension.
            return replace(value, dimension=old.dimension) if isinstance(old, Quantity) else value
        if isinstance(value, Items):
            return replace(value, items=tuple(map(self._resolved, value.items)))
        if isinstance(value, Call):
            entries = tuple(replace(entry, value=self._resolved(entry.value)) for entry in value.entries)
            return replace(value, positional=tuple(map(self._resolved, value.positional)), entries=entries)
        return value


def _kind(name: Dotted, converter: Converter) -> kinds.Kind | None:
    if len(name.parts) == 1:
        require_param(name.parts[0], converter.params.declared, converter.declarations)
        return None
    return follow(find_block(name.parts[0], converter.declarations), name.parts[1:], converter.params)[1]


def _untyped(node: Node) -> Value:
    if isinstance(node, Quantity):
        return Value(write_quantity(node), write_quantity(node, 4), _data(node), unit_of(node) or "", node)
    return Value(write_node(node), _label(node), _data(node), "", node)


def _label(node: Node) -> str:
    return write_node(node, lambda path: path.name)


def _data(node: Node) -> Any:
    match node:
        case Quantity():
            return float(node.value)
        case Items(_, items):
            return tuple(map(_data, items))
        case Word(_, text) if text == NONE:
            return None
        case Word(_, text) | Text(_, text):
            return text
    return write_node(node)


def _plain(stored: Any, text: str) -> Any:
    """What JSON can hold."""
    if isinstance(stored, tuple):
        items = tuple(_plain(item, text) for item in stored)
        return text if text in items else items
    if isinstance(stored, Block):
        return stored.name
    return stored if stored is None or isinstance(stored, int | float | str) else text
