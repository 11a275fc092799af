"""Running experiments and saving their results."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from cosim.api.designs import select
from cosim.errors import InputError, suggestion
from cosim.files import check_writable, write_results
from cosim.session import Progress, Session, silent

if TYPE_CHECKING:
    from cosim.calibration.crossbar import Calibration
    from cosim.design import Design
    from cosim.experiments.read import ReadResult
    from cosim.experiments.result import Result


def run(
    design: Design,
    name: str | None = None,
    *,
    fidelity: str | None = None,
    seed: int | None = None,
    out: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Result:
    """Run one experiment. Its `measures`, `checks` and `passed` are on the result. `out` gets its files."""
    design, experiments = select(design, () if name is None else (name,), fidelity=fidelity, seed=seed)
    if len(experiments) > 1:
        hint = suggestion("", (each.name for each in experiments))
        raise InputError(f"{design.path.name} has several experiments: name one.", hint=hint)
    if out is not None:
        check_writable(out)
    from cosim.experiments.run import run_experiment

    result = run_experiment(design, experiments[0], Session.of(jobs, progress, out, scheduler))
    if out is not None:
        save(design, result, out)
    return result


def save(design: Design, result: Result | ReadResult | Calibration, out: Path | str) -> Path:
    """Write a result's measures, design, data and plots to a folder under `out`, and return that folder."""
    from cosim.reports.saving import contents_of

    contents = contents_of(result)
    return write_results(Path(out, contents.name), contents.files(design))
