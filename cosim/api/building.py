"""Building and changing designs in Python."""

from __future__ import annotations  # so that `inspect.signature` needs none of the late imports

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cosim.api.designs import require_design
from cosim.files import write_new

if TYPE_CHECKING:
    from cosim.design import Design
    from cosim.language import Settings
    from cosim.language.composing import Part
    from cosim.language.nodes import Declaration


def block(
    kind: str,
    name: str,
    /,
    *,
    check: str | Sequence[str] = (),
    require: str | Sequence[str] = (),
    vary: Mapping[Any, object] | None = None,
    **keys: object,
) -> Declaration:
    """A block for `build`. A value is text in the language, such as "2 ohm", or a number in SI units.

    `check` and `require` hold lines such as "accuracy >= 85 %". `vary` maps a key, or a tuple of keys that go
    in step, to its values.
    """
    from cosim.language.composing import declare

    return declare(kind, name, keys, {"check": check, "require": require}, vary or {})


def part(name: str | Path, /, **keys: object) -> Part:
    """A value with keys: `part("nmos", w=1e-6, l="0.15 um")`, or `part(Path("cell.va"), i0=1e-3)`."""
    from cosim.language.composing import Part

    return Part(name, keys)


def build(*pieces: Design | Declaration | str) -> Design:
    """A validated design from blocks and from text in the language, on top of a design if one comes first."""
    from cosim import language

    return language.build(pieces)


def change(design: Design, set: Settings) -> Design:
    """A copy of the design with more settings, which are given as for `load`."""
    from cosim import language

    return language.change(require_design(design), set)


def write(design: Design, path: Path | str) -> Path:
    """Write the design as a file, with every key written out. A different file of that name is kept."""
    from cosim.language import write_design

    write_new(path := Path(path), write_design(require_design(design)).encode())
    return path
