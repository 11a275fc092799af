"""Getting a design, and choosing its experiments."""

from __future__ import annotations  # so that `inspect.signature` needs none of the late imports

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cosim.errors import InputError, suggestion
from cosim.files import write_new
from cosim.locations import studies

if TYPE_CHECKING:
    from cosim.design import Design, Experiment
    from cosim.language import Settings


def load(path: Path | str, set: Settings = ()) -> Design:
    """Read a design. `set` is like `--set`: `{"array.wire": "2 ohm"}`, or numbers in SI units."""
    from cosim import language

    return language.load(path, set)


def check(design: Design) -> None:
    """Validate what loading leaves for the run: the points of each sweep under the design's settings."""
    from cosim import language

    language.validate_points(require_design(design))


def select(
    design: Design, names: Sequence[str] = (), *, fidelity: str | None = None, seed: int | None = None
) -> tuple[Design, list[Experiment]]:
    """The named experiments, or all of them, and the design in which they have this fidelity and seed."""
    from cosim.language.selection import select_experiments

    return select_experiments(require_design(design), names, fidelity=fidelity, seed=seed)


def example(name: str, folder: Path | str = ".") -> Path:
    """Copy a shipped study and its own folder of files, if any, and return the design's path.

    A different file of the same name is kept, and nothing is then copied.
    """
    if not (source := studies().get(name.removesuffix(".cosim"))):
        raise InputError(f"There is no example named '{name}'.", hint=suggestion(name, studies()))
    companions = (path for path in source.with_suffix("").rglob("*") if "__pycache__" not in path.parts)
    copies = {
        Path(folder, path.relative_to(source.parent)): path.read_bytes()
        for path in (*sorted(companions), source)
        if path.is_file()
    }
    for target in sorted(copies, key=os.path.lexists, reverse=True):  # Any refusal comes before any copy.
        write_new(target, copies[target])
    return Path(folder, source.name)


def require_design(design: object) -> Design:
    from cosim.design import Design

    if not isinstance(design, Design):
        raise InputError(
            f"Expected a design, not a {type(design).__name__}.", hint="Call cosim.load(path) first."
        )
    return design
