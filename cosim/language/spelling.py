"""Spells values and expressions as the language reads them."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from cosim.design import ModelSource, built_in_models, format_quantity, kinds
from cosim.design.device import Model
from cosim.design.images import Images
from cosim.design.units import _BASES, UNITS
from cosim.design.values import TargetName
from cosim.errors import InputError
from cosim.language import nodes
from cosim.language.nodes import NONE, Node
from cosim.language.quantities import Quantity

type Relocate = Callable[[Path], Path | str]


def unit_of(quantity: Quantity) -> str | None:
    """The symbol of its dimension, if there is one."""
    if quantity.literal and quantity.literal.unit == "%":
        return "%"
    return next(
        (symbol for symbol, unit in UNITS.items() if quantity.dimension in (None, unit.dimension)), None
    )


def write_quantity(quantity: Quantity, digits: int | None = None) -> str:
    if quantity.spice_like and quantity.literal:
        return write_node(quantity.literal)
    if (unit := unit_of(quantity)) is not None:
        return format_quantity(float(quantity.value), unit, digits)
    assert quantity.dimension
    powers = zip(_BASES, quantity.dimension.powers, strict=True)
    factors = (f" {'*' if power > 0 else '/'} 1 {base}" * abs(power) for base, power in powers)
    return format_quantity(float(quantity.value), "", digits) + "".join(factors)


def write_node(node: Node, relocate: Relocate = Path) -> str:
    """An expression, with the names of its params left in. Paths are made absolute."""

    def write(part: Node) -> str:
        return write_node(part, relocate)

    match node:
        case Quantity():
            return write_quantity(node)
        case nodes.Literal(_, number, unit, spaced):
            return number + " " * spaced + unit
        case nodes.SiNumber(_, number):
            return format_quantity(number, digits=None)
        case nodes.Word() | nodes.Dotted():
            return node.text
        case nodes.Text(_, text):
            return _quote(text)
        case nodes.Items(_, items):
            return f"[{', '.join(map(write, items))}]"
        case nodes.Entry(_, name, value):
            return f"{name} = {write(value)}"
        case nodes.Call(_, "file", (nodes.Text() as path,), entries):
            return _call("file", [_quote(relocate(path.existing_file("the path"))), *map(write, entries)])
        case nodes.Call(_, name):
            return _call(name, map(write, node.children()))
        case nodes.Operation(_, operator, operands):
            terms = [f"({write(x)})" if isinstance(x, nodes.Operation) else write(x) for x in operands]
            return f" {operator} ".join(terms) if terms[1:] else operator + terms[0]
    raise TypeError(f"{node} has no written form")


def write_value(kind: kinds.Kind, value: Any, relocate: Relocate = Path) -> str:
    match kind:
        case kinds.Maybe(inner):
            return NONE if value is None else write_value(inner, value, relocate)
        case kinds.Number(unit):
            return format_quantity(value, unit, digits=None)
        case TargetName():
            return value
        case kinds.Choice() | kinds.Name():
            return value if re.fullmatch(kinds.Name.pattern, value) and value != NONE else _quote(value)
        case kinds.ListOf(item):
            return f"[{', '.join(write_value(item, each, relocate) for each in value)}]"
        case Images() if isinstance(value, str):
            return value
        case kinds.ReferenceOrFile() if isinstance(value, Path):
            return write_value(kinds.File(), value, relocate)
        case kinds.Reference():
            return value.name
        case kinds.Part():
            parts = value.declared().items()
            written = (
                f"{name} = {write_value(key.kind, getattr(value, name), relocate)}" for name, key in parts
            )
            return _call(value.keyword, written)
        case kinds.Spread():
            return _call(kind.keyword, (f"{name} = {write_value(kind.sigma, x)}" for name, x in value))
        case kinds.File():
            return _call("file", [_quote(relocate(value))])
        case Model():
            return _model(value, relocate)
    raise TypeError(f"{kind} has no written form")


def _model(model: ModelSource, relocate: Relocate) -> str:
    parameters = [f"{name} = {write_value(kinds.AnyQuantity(), value)}" for name, value in model.parameters]
    if model.path not in built_in_models().values():
        return _call("file", [_quote(relocate(model.path)), *parameters])
    return _call(model.path.stem, parameters) if parameters else model.path.stem


def _call(name: str, arguments: Iterable[str]) -> str:
    return f"{name}({', '.join(arguments)})"


def _quote(value: Path | str) -> str:
    text = str(value)
    quote = "'" if '"' in text else '"'
    if {quote, "\n", "\r"} & set(text):
        raise InputError(
            f"a design cannot hold the path {text!r}", hint="Rename it without quotes or line breaks."
        )
    return quote + text + quote
