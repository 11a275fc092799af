"""The software that a run's numbers depend on."""

import hashlib
import socket
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

from cosim.errors import InputError, SimulatorError
from cosim.locations import shipped
from cosim.spice import ngspice_version

LIBRARIES = ("numba", "numpy", "scipy")
CODE_SUFFIXES = (".py", ".lark", ".vams", ".npz")  # The last are the sample datasets.


def toolchain(with_ngspice: bool) -> dict[str, str]:
    """Versions and hashes, by name. They are the same for a checkout and its wheel."""
    parts = {
        **_loaded(),
        "cosim's netlists": _digest(shipped("netlists"), ("*.sub", "*.lib")),
        "cosim's models": _digest(shipped("veriloga"), ("*.va",)),
    }
    if with_ngspice:
        try:
            parts["ngspice"] = ngspice_version()
        except SimulatorError:  # A run that needs it says how to install it.
            parts["ngspice"] = "missing"
    return parts


def require_toolchain(wanted: Mapping[str, str]) -> None:
    own = toolchain("ngspice" in wanted)
    if differences := [
        f"{name} ({own.get(name)}, not {x})" for name, x in wanted.items() if own.get(name) != x
    ]:
        raise InputError(
            f"A worker on {socket.gethostname()} differs from this run in {', '.join(differences)}.",
            hint="Install the same versions everywhere. After an update, start Python and the workers again.",
        )


@cache
def _loaded() -> dict[str, str]:
    code = _digest(Path(__file__).parents[2], (f"**/*{suffix}" for suffix in CODE_SUFFIXES))
    return {"cosim's code": code, **{name: version(name) for name in LIBRARIES}}


def _digest(folder: Path, patterns: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        if not path.name.startswith("."):
            digest.update(hashlib.sha256(path.read_bytes()).digest() + path.name.encode())
    return digest.hexdigest()[:16]
