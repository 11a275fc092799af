"""The design language: text in, `Design` out."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from cosim.design import Design, format_quantity
from cosim.errors import InputError
from cosim.language.elaborate import Source, elaborate, source_of
from cosim.language.imports import read_statements
from cosim.language.settings import Settings, read_settings
from cosim.language.validation import validate_points
from cosim.language.writer import write_design

__all__ = [
    "Settings",
    "build",
    "change",
    "format_quantity",
    "load",
    "validate_points",
    "with_settings",
    "write_design",
]


def load(path: str | PathLike[str], set: Settings = ()) -> Design:
    """Read and validate a design, with its imports and device models.

    `set` holds strings such as "array.wire=2 ohm", or maps "array.wire" to such text, to a number in SI units
    or to a list.
    """
    return _validated(Source(Path(path).absolute(), read_statements(Path(path)), read_settings(set)))


def build(pieces: Sequence[object]) -> Design:
    """From a design, if one comes first, and from text and declarations."""
    from cosim.language.composing import composed

    return _validated(composed(pieces))


def change(design: Design, set: Settings) -> Design:
    """Like `with_settings`, but as strict as `load`."""
    return _validated(_with(design, set), design)


def _validated(source: Source, previous: Design | None = None) -> Design:
    design = elaborate(source, previous)
    try:
        validate_points(design)
    except InputError:
        # Settings for one experiment may not suit another's sweep, which then refuses them when it is run.
        if not (source.settings and _is_valid(replace(source, settings=()), design)):
            raise
    return design


def _is_valid(source: Source, previous: Design) -> bool:
    try:
        validate_points(elaborate(source, previous))
    except InputError:
        return False
    return True


def with_settings(design: Design, set: Settings) -> Design:
    """The design with more settings on top of those it was loaded with. Its text is not read again."""
    return elaborate(_with(design, set), design)


def _with(design: Design, set: Settings) -> Source:
    source = source_of(design)
    return replace(source, settings=source.settings + read_settings(set))
