"""A whole design: its blocks, by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from cosim.design.block import Block
from cosim.design.experiment import Experiment
from cosim.errors import InputError, suggestion

B = TypeVar("B", bound=Block)


@dataclass(frozen=True, kw_only=True)
class Design:
    """Two designs are equal when their blocks are. `source` is the parsed text, for cosim.language alone."""

    path: Path = field(compare=False)
    blocks: Mapping[str, Block]
    source: object = field(default=None, compare=False, repr=False)

    def __hash__(self) -> int:
        return hash(frozenset(self.blocks.values()))

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        """In the order of the file."""
        return tuple(block for block in self.blocks.values() if isinstance(block, Experiment))

    def get(self, name: str, kind: type[B]) -> B:
        block = self.blocks.get(name)
        if isinstance(block, kind):
            return block
        wanted = getattr(kind, "keyword", kind.__name__.lower())
        hint = suggestion(name, (other for other, each in self.blocks.items() if isinstance(each, kind)))
        found = f", which is a {block.keyword}" if block else ""
        raise InputError(f"{self.path.name} has no {wanted} named '{name}'{found}", hint=hint)
