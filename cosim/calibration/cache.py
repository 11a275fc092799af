"""Calibrations on disk, each under a hash of all that it depends on."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np

from cosim.errors import InputError
from cosim.files import write_atomically
from cosim.locations import cache_folder
from cosim.spice import ngspice_version

Record = TypeVar("Record")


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


def cached(kind: type[Record], key: str, measure: Callable[[], Record]) -> Record:
    """A dataclass of numbers and arrays from the cache, or measured if its entry is missing or damaged."""
    path = cache_folder() / "calibrations" / f"{kind.__name__}-{key}.npz"
    with suppress(OSError, EOFError, ValueError, TypeError, NotImplementedError, RuntimeError, BadZipFile):
        with np.load(io.BytesIO(path.read_bytes())) as stored:
            fields: dict[str, Any] = {name: stored[name][()] for name in stored}
        return kind(**fields)
    record = measure()
    np.savez(buffer := io.BytesIO(), **vars(record))
    with suppress(OSError, InputError):  # a cache that cannot be written costs only time
        write_atomically(path, buffer.getvalue())
    return record
