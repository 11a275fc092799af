"""The syntax tree. Every node knows where it was written."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cosim.design.kinds import File
from cosim.errors import InputError, Location

NONE = "none"


@dataclass(frozen=True)
class Node:
    at: Location

    def children(self) -> tuple[Node, ...]:
        return ()

    def words(self) -> Iterator[str]:
        """Every bare word below this node. Any of them may name a param."""
        for child in self.children():
            yield from child.words()


@dataclass(frozen=True)
class Literal(Node):
    """A number and its unit as they were typed. `spaced` says whether a space parts them."""

    number: str
    unit: str
    spaced: bool


@dataclass(frozen=True)
class SiNumber(Node):
    """A number from Python. It has the dimension of the value that it `replaces`, or else of its key."""

    value: float
    replaces: Node | None = None

    def children(self) -> tuple[Node, ...]:
        return (self.replaces,) if self.replaces else ()


@dataclass(frozen=True)
class Word(Node):
    text: str

    def words(self) -> Iterator[str]:
        yield self.text


@dataclass(frozen=True)
class Dotted(Node):
    """Names that are joined by dots, such as `array.wire`. There may be only one."""

    parts: tuple[Word, ...]

    @property
    def text(self) -> str:
        return ".".join(part.text for part in self.parts)

    def children(self) -> tuple[Node, ...]:
        return self.parts[:1]


@dataclass(frozen=True)
class Text(Node):
    """A quoted string. As a path, it is relative to `folder`."""

    text: str
    folder: Path

    def existing_file(self, subject: str) -> Path:
        try:
            return File().validate(self.folder / Path(self.text).expanduser())
        except InputError as error:
            raise InputError(f"{subject} {error.message}", self.at, error.hint) from None
        except RuntimeError, ValueError:
            raise InputError(f"{subject} names an unknown home folder", self.at) from None


@dataclass(frozen=True)
class Items(Node):
    items: tuple[Node, ...]

    def children(self) -> tuple[Node, ...]:
        return self.items


@dataclass(frozen=True)
class Entry(Node):
    """`name = value`, in a block or in a call."""

    name: str
    value: Node

    def children(self) -> tuple[Node, ...]:
        return (self.value,)


@dataclass(frozen=True)
class Call(Node):
    name: str
    positional: tuple[Node, ...] = ()
    entries: tuple[Entry, ...] = ()

    def children(self) -> tuple[Node, ...]:
        return self.positional + self.entries


@dataclass(frozen=True)
class Operation(Node):
    """Arithmetic on two operands, or a sign before one."""

    operator: str
    operands: tuple[Node, ...]

    def children(self) -> tuple[Node, ...]:
        return self.operands


@dataclass(frozen=True)
class Comparison(Node):
    """One term after `where`."""

    target: Dotted
    operator: str
    value: Node

    def children(self) -> tuple[Node, ...]:
        return (self.value,)


@dataclass(frozen=True)
class Condition(Node):
    """A line such as `check accuracy >= 85 %`, whose `word` is `check`."""

    word: str
    measure: str
    operator: str
    limit: Node
    statistic: Word | None = None
    share: Node | None = None
    where: tuple[Comparison, ...] = ()

    def children(self) -> tuple[Node, ...]:
        return (self.limit, *self.where, *filter(None, [self.share]))


@dataclass(frozen=True)
class Vary(Node):
    """A `vary` line. With `together`, its targets stand in brackets and each value is a list."""

    targets: tuple[Dotted, ...]
    together: bool
    values: Node

    def children(self) -> tuple[Node, ...]:
        return (*self.targets, self.values)


@dataclass(frozen=True)
class Import(Node):
    path: Text


@dataclass(frozen=True)
class Param(Node):
    name: str
    value: Node

    def children(self) -> tuple[Node, ...]:
        return (self.value,)


@dataclass(frozen=True)
class Declaration(Node):
    """A block as it was written."""

    keyword: str
    name: str
    entries: tuple[Entry, ...] = ()
    conditions: tuple[Condition, ...] = ()
    varied: tuple[Vary, ...] = ()

    def children(self) -> tuple[Node, ...]:
        return self.entries + self.conditions + self.varied

    def written(self, key: str) -> Node | None:
        return next((entry.value for entry in self.entries if entry.name == key), None)


@dataclass(frozen=True)
class Setting(Node):
    """One `--set`. Its target is a param, `block.key` or `block.key.part`."""

    target: tuple[Word, ...]
    value: Node

    @property
    def name(self) -> str:
        return ".".join(word.text for word in self.target)
