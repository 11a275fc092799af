"""A whole design: its blocks, by name."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cosim.design.block import Block
from cosim.design.experiment import Experiment
from cosim.errors import InputError, suggestion


@dataclass(frozen=True, kw_only=True)
class Design:
    """Two designs are equal when their blocks are. `source` is the parsed text, for cosim.language alone."""

    path: Path = field(compare=False)
    blocks: Mapping[str, Block]
    source: object = field(default=None, compare=False, repr=False)

    def __hash__(self) -> int:
        return hash(frozenset(self.blocks.values()))

    def __repr__(self) -> str:
        return f"<Design {self.path.name}: {', '.join(block.title for block in self.blocks.values())}>"

    def __getitem__(self, name: str) -> Any:
        """A block, whose keys are attributes in SI units."""
        return self.get(name, Block)

    def __contains__(self, name: object) -> bool:
        return name in self.blocks

    def __iter__(self) -> Iterator[str]:
        return iter(self.blocks)

    @property
    def has_file(self) -> bool:
        """One that was built in Python has none, and its `path` is only a name."""
        return self.path.is_absolute()

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        """In the order of the file."""
        return tuple(block for block in self.blocks.values() if isinstance(block, Experiment))

    def get[B: Block](self, name: str, kind: type[B]) -> B:
        block = self.blocks.get(name)
        if isinstance(block, kind):
            return block
        wanted = getattr(kind, "keyword", kind.__name__.lower())
        hint = suggestion(name, (other for other, each in self.blocks.items() if isinstance(each, kind)))
        found = f", which is a {block.keyword}" if block else ""
        raise InputError(f"{self.path.name} has no {wanted} named '{name}'{found}", hint=hint)
