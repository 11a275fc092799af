"""The public Python interface. Each function imports what it needs, so `import cosim` is instant."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cosim.errors import AuditError, InputError, suggestion
from cosim.files import check_writable, write_new, write_results
from cosim.locations import studies
from cosim.session import Progress, Session, silent

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

    from cosim.calibration.crossbar import Calibration
    from cosim.design import Design, Experiment
    from cosim.experiments.read import ReadResult
    from cosim.experiments.result import Result
    from cosim.language import Settings

    Matrix = ArrayLike | Path | str


def load(path: Path | str, set: Settings = ()) -> Design:
    """Read and validate a design. `set` is like `--set`: `{"array.wire": "2 ohm"}`, or numbers in SI units."""
    from cosim import language

    return language.load(path, set)


def check(design: Design) -> None:
    """Validate what loading leaves for the run: the points of each sweep under the design's settings."""
    from cosim import language

    language.validate_points(_checked(design))


def select(
    design: Design, names: Sequence[str] = (), *, fidelity: str | None = None, seed: int | None = None
) -> tuple[Design, list[Experiment]]:
    """The named experiments, or all of them, and the design in which they have this fidelity and seed."""
    from cosim.language.selection import select_experiments

    return select_experiments(_checked(design), names, fidelity=fidelity, seed=seed)


def run(
    design: Design,
    name: str | None = None,
    *,
    fidelity: str | None = None,
    seed: int | None = None,
    out: Path | str | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Result:
    """Run one experiment. Its `measures`, `checks` and `passed` are on the result. `out` gets its files."""
    from cosim.experiments.run import run_experiment

    design, experiments = select(design, () if name is None else (name,), fidelity=fidelity, seed=seed)
    if len(experiments) > 1:
        hint = suggestion("", (each.name for each in experiments))
        raise InputError(f"{design.path.name} has several experiments: name one.", hint=hint)
    if out is not None:
        check_writable(out)
    result = run_experiment(design, experiments[0], Session.of(jobs, progress))
    if out is not None:
        save(design, result, out)
    return result


def save(design: Design, result: Result | ReadResult | Calibration, out: Path | str) -> Path:
    """Write a result's measures, design, data and plots to a folder under `out`, and return that folder."""
    from cosim.reports.saving import result_files

    name, files = result_files(design, result)
    return write_results(Path(out, name), files)


def read(
    design: Design,
    name: str,
    conductances: Matrix,
    inputs: Matrix,
    *,
    fidelity: str = "calibrated",
    seed: int = 0,
    jobs: int | None = None,
) -> np.ndarray:
    """Currents[vector, column] in amperes, for conductances[row, column] in siemens and inputs[vector, row].

    Raises `AuditError` if ngspice disagrees with them.
    """
    result = read_result(design, name, conductances, inputs, fidelity=fidelity, seed=seed, jobs=jobs)
    require_passed(result)
    return result.currents


def require_passed(result: ReadResult) -> None:
    if result.audit and (failures := result.audit.failures):
        found = (
            f"{check.text} fails at {100 * result.audit.measures[check.measure]:.3g} %" for check in failures
        )
        raise AuditError(
            f"The audit failed: {'; '.join(found)}.\nThe fidelity 'spice' gives ngspice's own answer."
        )


def read_result(
    design: Design,
    name: str,
    conductances: Matrix,
    inputs: Matrix,
    *,
    fidelity: str = "calibrated",
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> ReadResult:
    """Like `read`, with `currents`, `solve_seconds`, `audit_error` and `passed` on the result."""
    from cosim.design import Crossbar
    from cosim.experiments.operands import checked_conductances, checked_inputs
    from cosim.experiments.read import run_read

    crossbar, matrix = _checked(design).get(name, Crossbar), checked_conductances(conductances)
    vectors = checked_inputs(crossbar, inputs, len(matrix))
    return run_read(crossbar, matrix, vectors, fidelity, seed, Session.of(jobs, progress))


def calibrate(
    design: Design, names: Sequence[str] = (), *, jobs: int | None = None, progress: Progress = silent
) -> dict[str, Any]:
    """The fast models of the named crossbars, or of all. Each has its held-out `errors`.

    Reads are under the crossbar's name, and writes by pulses under "CROSSBAR-MEMORY".
    """
    from cosim.experiments.calibrate import calibrate_design

    names = [names] if isinstance(names, str) else names
    return calibrate_design(_checked(design), names, Session.of(jobs, progress))


def netlist(
    design: Design,
    name: str,
    out: Path | str,
    *,
    conductances: Matrix | None = None,
    inputs: Matrix | None = None,
    seed: int | None = None,
) -> Path:
    """Write a block's deck and all that it includes, and return the deck's path.

    A crossbar takes its size from the network that uses it, or from `conductances`.
    """
    from cosim.design import Block
    from cosim.experiments.export import block_decks, export_files

    block = _checked(design).get(name, Block)
    check_writable(out)
    if seed is not None:
        design, [block] = select(design, [name], seed=seed)
    decks = block_decks(design, block, conductances, inputs)
    return write_results(out, export_files(decks), keep=True) / decks[0].file_name


def example(name: str, folder: Path | str = ".") -> Path:
    """Copy a shipped study into a folder, and return its path. A different file of that name is kept."""
    if not (source := studies().get(name.removesuffix(".cosim"))):
        raise InputError(f"There is no example named '{name}'.", hint=suggestion(name, studies()))
    write_new(target := Path(folder, source.name), source.read_bytes())
    return target


def _checked(design: object) -> Design:
    from cosim.design import Design

    if not isinstance(design, Design):
        raise InputError(
            f"Expected a design, not a {type(design).__name__}.", hint="Call cosim.load(path) first."
        )
    return design
