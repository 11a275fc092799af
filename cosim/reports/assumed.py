"""The values in a design that rest on no measurement or publication."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cosim.design import Block, Device, Process, Sweep, format_quantity
from cosim.design.block import Record
from cosim.design.units import UNITS
from cosim.errors import Location
from cosim.language.spelling import write_value
from cosim.models.veriloga.declarations import declarations
from cosim.models.veriloga.parse import parse
from cosim.models.veriloga.preprocess import preprocess

_ASSUMED = re.compile(r"\bassumed\b", re.IGNORECASE)
_STRINGS = re.compile(r""""[^"]*"|'[^']*'""")


class Assumption(NamedTuple):
    key: str
    value: str
    note: str


def assumptions(blocks: Iterable[Block]) -> list[Assumption]:
    return list(dict.fromkeys(each for block in blocks for each in _of_block(block)))


def _of_block(block: Block) -> Iterator[Assumption]:
    if isinstance(block, Process) and not block.library:
        note = "Every value of the built-in transistors is assumed. They describe no foundry's process."
        yield Assumption(f"{block.name}.library", "generic", note)
    if isinstance(block, Device):
        yield from _model_parameters(block)
    yield from _defaults(block.name, block)
    for name, key in block.declared().items():
        if key.kind.assignable and (comment := _remark(block.locations.get(name))):
            value = write_value(key.kind, getattr(block, name), lambda path: path.name)
            yield Assumption(f"{block.name}.{name}", value, comment)
    for axis in block.axes if isinstance(block, Sweep) else ():
        if comment := _remark(axis.location):
            for target, values in zip(axis.targets, zip(*axis.rows, strict=True), strict=True):
                labels = values[0].label + f" … {values[-1].label}" * (len(values) > 1)
                yield Assumption(f"{target}, in {block.name}", labels, comment)


def _remark(at: Location | None) -> str:
    """The comment on this line of the design, if it says that something is assumed."""
    comment = _STRINGS.sub("", at.text).partition("#")[2].strip() if at else ""
    return comment if _ASSUMED.search(comment) else ""


def _defaults(owner: str, record: Record) -> Iterator[Assumption]:
    """Keys, at any depth, that are left at a default which their meaning calls assumed."""
    for name, key in record.declared().items():
        value = getattr(record, name)
        if isinstance(value, Record) and not isinstance(value, Block):
            yield from _defaults(f"{owner}.{name}", value)
        elif _ASSUMED.search(key.meaning) and value == key.default and value is not None:
            yield Assumption(f"{owner}.{name}", write_value(key.kind, value), key.meaning.replace("`", ""))


def _model_parameters(device: Device) -> Iterator[Assumption]:
    model, path = device.compile(), device.model.path
    attributes = declarations(parse(preprocess(path)[0], path)).attributes if model.assumed else {}
    for name in model.assumed:
        told = {key: str(text).strip('"') for key, text in attributes.get(name, {}).items()}
        number, unit = model.parameters.get(name, model.parameters.get(f"p_{name}")), told.get("units", "")
        if number is None:
            value = "the model's default"
        else:
            value = format_quantity(number, unit) if unit in UNITS and unit != "%" else f"{number:g} {unit}"
        reason = told.get("source", "").partition(":")[2].strip()
        note = told.get("desc", "") + f" ({reason})" * bool(reason)
        yield Assumption(f"{device.name}.model.{name}", value, note.strip())
