"""The design language: text in, `Design` out."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from cosim.design import Design, format_quantity
from cosim.errors import InputError
from cosim.language.elaborate import Source, elaborate
from cosim.language.imports import read_statements
from cosim.language.settings import Settings, read_settings
from cosim.language.writer import write_design

__all__ = ["Settings", "format_quantity", "load", "with_settings", "write_design"]


def load(path: str | PathLike[str], set: Settings = ()) -> Design:
    """Read and validate a design, with its imports and device models.

    `set` holds strings such as "array.wire=2 ohm", or maps "array.wire" to such text, to a number in SI units
    or to a list.
    """
    statements = read_statements(Path(path))
    return elaborate(Source(Path(path).absolute(), statements, read_settings(set)))


def with_settings(design: Design, set: Settings) -> Design:
    """The design with more settings on top of those it was loaded with. Its text is not read again."""
    source = design.source
    if not isinstance(source, Source):
        raise InputError("only a design that was loaded from a file takes settings")
    return elaborate(replace(source, settings=source.settings + read_settings(set)), design)
