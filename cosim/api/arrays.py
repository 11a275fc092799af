"""A design's circuits alone: reads, calibrations and decks."""

from __future__ import annotations  # so that `inspect.signature` needs none of the late imports

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cosim.api.designs import require_design, select
from cosim.errors import AuditError
from cosim.files import check_writable, write_results
from cosim.session import Progress, Session, silent

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

    from cosim.design import Design
    from cosim.experiments.read import ReadResult

    Matrix = ArrayLike | Path | str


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

    crossbar, matrix = require_design(design).get(name, Crossbar), checked_conductances(conductances)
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
    return calibrate_design(require_design(design), names, Session.of(jobs, progress))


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

    block = require_design(design).get(name, Block)
    check_writable(out)
    if seed is not None:
        design, [block] = select(design, [name], seed=seed)
    decks = block_decks(design, block, conductances, inputs)
    return write_results(out, export_files(decks), keep=True) / decks[0].file_name
