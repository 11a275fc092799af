"""What a block refers to: other blocks, and files."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path

from cosim.design.block import Block, Record
from cosim.design.device import ModelSource


def links(block: Block) -> Iterator[tuple[str, Block | Path]]:
    """Each with the key that holds it, at whatever depth."""
    for name in block.declared():
        yield from ((name, leaf) for leaf in _leaves(getattr(block, name)))


def with_parts(blocks: Iterable[Block]) -> list[Block]:
    """These blocks and all that they are made of, each after its parts."""
    found: dict[Block, None] = {}

    def visit(block: Block) -> None:
        if block not in found:
            for _, part in links(block):
                if isinstance(part, Block):
                    visit(part)
            found[block] = None

    for block in blocks:
        visit(block)
    return list(found)


def _leaves(value: object) -> Iterator[Block | Path]:
    if isinstance(value, Block | Path):
        yield value
    elif isinstance(value, Record | ModelSource) and is_dataclass(value):
        yield from _leaves(tuple(getattr(value, each.name) for each in fields(value)))
    elif isinstance(value, tuple):
        for item in value:
            yield from _leaves(item)
