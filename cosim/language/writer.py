"""Writes a resolved design back as text."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from cosim.design import Block, Design, Experiment, ModelSource, built_in_models, format_quantity, kinds
from cosim.design.device import Model
from cosim.design.experiment import Checks
from cosim.errors import InputError
from cosim.language.nodes import NONE

Relocate = Callable[[Path], Path | str]


def write_design(design: Design, relocate: Relocate = Path) -> str:
    """One file with every key explicit and no params or imports, which loads back as an equal design.

    `relocate` is called with the absolute path of each `file(...)`, and returns the path to write for it.
    """
    return "\n".join("\n".join(_lines(block, relocate)) + "\n" for block in design.blocks.values())


def _lines(block: Block, relocate: Relocate) -> Iterator[str]:
    keys = {name: key.kind for name, key in block.declared().items()}
    width = max(map(len, keys))
    yield f"{block.keyword} {block.name} {{"
    for name, kind in keys.items():
        if not isinstance(kind, Checks):
            yield f"  {name:{width}} = {write_value(kind, getattr(block, name), relocate)}"
    for name, kind in keys.items():
        if isinstance(kind, Checks) and isinstance(block, Experiment):
            for check in getattr(block, name):
                limit = write_value(block.measure(check.measure).values, check.limit)
                yield f"  {kind.word} {check.measure} {check.operator} {limit}"
    yield "}"


def write_value(kind: kinds.Kind, value: Any, relocate: Relocate = Path) -> str:
    match kind:
        case kinds.Maybe(inner):
            return NONE if value is None else write_value(inner, value, relocate)
        case kinds.Number(unit):
            return format_quantity(value, unit, digits=None)
        case kinds.Choice() | kinds.Name():
            return value if re.fullmatch(kinds.Name.pattern, value) and value != NONE else _quote(value)
        case kinds.ListOf(item):
            return f"[{', '.join(write_value(item, each, relocate) for each in value)}]"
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
