"""Designs from Python. Blocks are spelled as text, so they meet the same checks as a file's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from reprlib import repr as brief

from cosim.design import BLOCKS, Block, Design, format_quantity, kinds
from cosim.design.block import Record
from cosim.design.sweep import MAX_VALUES
from cosim.design.tolerance import Ends
from cosim.errors import InputError, Location
from cosim.language.elaborate import Source, source_of
from cosim.language.imports import MAX_CHARACTERS, read_statements
from cosim.language.nodes import NONE, Declaration, Dotted, Entry, Import, Node, Param, Setting, Text, Vary
from cosim.language.settings import read_settings
from cosim.language.spelling import write_node
from cosim.language.syntax import Reader

BUILT = Path("design.cosim")  # as it is saved among its results
DEEPEST = 8

type Statement = Param | Declaration
Lines = str | Sequence[str]


@dataclass(frozen=True)
class Part:
    """A value with keys of its own, such as `nmos(w = 1 um)`. A path as its name is `file(...)`."""

    name: str | Path
    keys: Mapping[str, object] = field(default_factory=dict)


def declare(
    kind: str,
    name: str,
    keys: Mapping[str, object],
    lines: Mapping[str, Lines],
    vary: Mapping[object, object],
) -> Declaration:
    """`lines` holds the text after each `check` and `require`, under that word."""
    of = BLOCKS.get(kind)
    ends = {
        name for name, key in (of.declared().items() if of else ()) if isinstance(key.kind, Ends)
    } & keys.keys()
    body = [*_entries({key: value for key, value in keys.items() if key not in ends}, of, 0)]
    body += (
        f"{word} {x}" for word, each in lines.items() for x in ([each] if isinstance(each, str) else each)
    )
    text = "\n  ".join([f"{kind} {name} {{", *body]) + "\n}"
    block, *others = Reader(text, f"<{kind} {name}>", Path.cwd()).parse("file")
    if others or not isinstance(block, Declaration):
        raise InputError("this is more than one block", block.at)
    entries = (Entry(block.at, key, _values(key, keys[key])) for key in ends)
    varied = tuple(_vary(targets, values) for targets, values in vary.items())
    return replace(block, entries=(*block.entries, *entries), varied=varied)


def composed(pieces: Sequence[object]) -> Source:
    """A param or a block replaces one of its name in an earlier design, along with that one's settings."""
    inherited: dict[str, Statement] = {}
    own: list[Statement] = []
    settings: list[Setting] = []
    for piece in pieces:
        if isinstance(piece, Design) and not own:
            inherited |= {each.name: each for each in source_of(piece).statements}
            settings += source_of(piece).settings
        else:
            own += _statements(piece)
    names = {each.name for each in own}
    kept = (each for name, each in inherited.items() if name not in names)
    return Source(BUILT, (*kept, *own), tuple(each for each in settings if each.target[0].text not in names))


def _statements(piece: object) -> Iterator[Statement]:
    if isinstance(piece, Declaration):
        yield piece
    elif isinstance(piece, str):
        if len(piece) > MAX_CHARACTERS:
            raise InputError(f"the text is longer than the limit of {MAX_CHARACTERS:,} characters")
        for each in Reader(piece, "<text>", Path.cwd()).parse("file"):
            yield from (
                read_statements(each.path.existing_file("the import")) if isinstance(each, Import) else [each]
            )
    else:
        hint = "Give a design first, if any, then text in the design language and cosim.block(...)."
        raise InputError(f"A design cannot be built from this {type(piece).__name__}.", hint=hint)


def _vary(targets: object, values: object) -> Vary:
    names = targets if isinstance(targets, tuple) else (targets,)
    if not names:
        raise InputError("'vary' needs at least one key in each tuple")
    dotted = (Dotted(each.at, each.target) for name in names for each in read_settings({str(name): None}))
    node = _values(str(names[0]), values)
    return Vary(node.at, tuple(dotted), isinstance(targets, tuple), node)


def _values(target: str, values: object) -> Node:
    """Not spelled, since these numbers take their unit from another block's key."""
    if isinstance(values, range) and values[MAX_VALUES:]:
        raise InputError(f"'{target}' is given more than the limit of {MAX_VALUES:,} values")
    return read_settings({target: list(values) if isinstance(values, range) else values})[0].value


def _entries(keys: Mapping[str, object], of: type[Record] | None, depth: int) -> Iterator[str]:
    for name, value in keys.items():
        key = of.declared().get(name) if of else None
        yield f"{name} = {_spelled(name, value, key.kind.inner if key else None, depth)}"


def _spelled(name: str, value: object, kind: kinds.Kind | None, depth: int) -> str:
    """A number is in SI units, and gets the unit of its kind."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case None:
            return NONE
        case str():
            return value
        case Declaration() | Block():
            return value.name
        case Path():
            return _spelled(name, Part(value), kind, depth)
        case Part(called, keys) if depth < DEEPEST:
            of = kind.options.get(str(called)) if isinstance(kind, kinds.Part) else None
            path = [_quoted(called)] if isinstance(called, Path) else []
            return f"{'file' if path else called}({', '.join([*path, *_entries(keys, of, depth + 1)])})"
        case list() | tuple() | range() if depth < DEEPEST:
            item = kind.item.inner if isinstance(kind, kinds.ListOf) else None
            return f"[{', '.join(_spelled(name, each, item, depth + 1) for each in value)}]"
        case _ if kinds.is_finite_number(value):
            while isinstance(kind, kinds.ListOf):
                kind = kind.item.inner
            return format_quantity(float(value), kind.unit if isinstance(kind, kinds.Number) else "", None)
    wanted = "text, a finite number, a path, a list, a part, a block or None"
    raise InputError(f"'{name}' must be {wanted}, not {brief(value)}")


def _quoted(path: Path) -> str:
    return write_node(Text(Location(str(path), 1, 1, ""), str(path), Path.cwd()))
