"""Fitting a device to measurements."""

from __future__ import annotations  # so that `inspect.signature` needs none of the late imports

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cosim.errors import InputError
from cosim.files import check_writable, write_results

if TYPE_CHECKING:
    from cosim.fitting.result import Fit


def fit(
    kind: str, files: Path | str | Sequence[Path | str], *, out: Path | str | None = None, **options: Any
) -> Fit:
    """Fit "iv", "pulses", "retention" or "spread" to one file of measurements, or to several.

    `options` are those of `cosim fit`, as text or in SI units: `up_to="0.3 V"`, `voltage=3`. The result has
    `parameters`, `error`, `undetermined`, `assumptions`, `passed` and the text of the `block`. With `out`,
    the block and the plot are saved in a folder under it, and `path` is the file to import.
    """
    from cosim.fitting.options import read_options

    paths = [files] if isinstance(files, str | PathLike) else files
    if not (isinstance(paths, Sequence) and paths and all(isinstance(p, str | PathLike) for p in paths)):
        raise InputError("A fit needs the path of a file, or a list of paths.")
    chosen = read_options(kind, options)
    if out is not None:
        check_writable(out)
    from cosim.fitting.run import run_fit

    result = run_fit(kind, [Path(path) for path in paths], chosen)
    if out is None:
        return result
    from cosim.reports.fit import fit_contents

    contents = fit_contents(result)
    return replace(result, folder=write_results(Path(out, contents.name), contents.files()))
