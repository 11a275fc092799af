"""Calibrations on disk, each under a hash of all that it depends on."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol
from zipfile import BadZipFile

import numpy as np

from cosim.errors import InputError
from cosim.files import write_atomically
from cosim.locations import cache_folder
from cosim.spice import ngspice_version


class Exchange(Protocol):
    """The tables of other machines, by the names of their files."""

    def fetch(self, name: str) -> bytes | None: ...

    def share(self, name: str, data: bytes) -> None: ...


exchange: Exchange | None = None  # set while this process works for a cluster


@cache
def _method() -> str:
    """A hash of the code that writes decks and fits tables."""
    package = Path(__file__).parents[1]
    sources = sorted(
        path for folder in ("calibration", "circuits") for path in (package / folder).glob("*.py")
    )
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


def fingerprint(*inputs: object) -> str:
    """A hash of these inputs, the method and ngspice's version. Inputs are plain values and text."""
    return hashlib.sha256(repr((inputs, _method(), ngspice_version())).encode()).hexdigest()[:24]


def cached[Record](kind: type[Record], key: str, measure: Callable[[], Record]) -> Record:
    """A dataclass of numbers and arrays from the cache, or measured if its entry is missing or damaged."""
    name = f"{kind.__name__}-{key}.npz"
    if (record := _decoded(kind, read_table(name))) is not None:
        return record
    if exchange and (data := exchange.fetch(name)) and (record := _decoded(kind, data)) is not None:
        keep_table(name, data)
        return record
    record = measure()
    np.savez(buffer := io.BytesIO(), **vars(record))
    keep_table(name, buffer.getvalue())
    if exchange:
        exchange.share(name, buffer.getvalue())
    return record


def read_table(name: str) -> bytes:
    """Empty if there is none."""
    try:
        return _path(name).read_bytes()
    except OSError:
        return b""


def keep_table(name: str, data: bytes) -> None:
    with suppress(InputError):  # a cache that cannot be written costs only time
        write_atomically(_path(name), data)


def _path(name: str) -> Path:
    return cache_folder() / "calibrations" / Path(name).name


def _decoded[Record](kind: type[Record], data: bytes) -> Record | None:
    with suppress(OSError, EOFError, ValueError, TypeError, NotImplementedError, RuntimeError, BadZipFile):
        with np.load(io.BytesIO(data)) as stored:
            fields: dict[str, Any] = {name: stored[name][()] for name in stored}
        return kind(**fields)
    return None
