"""The currents of a read."""

from collections.abc import Iterator
from typing import Any

from cosim.design import format_quantity
from cosim.experiments.read import ReadResult
from cosim.reports.audit import audit_document
from cosim.reports.report import unapplied_document, unapplied_lines

BLOCK_VALUES = 100_000


def read_document(result: ReadResult) -> dict[str, Any]:
    """All but the currents."""
    measures = {"solve_seconds": result.solve_seconds, "read_energy": result.read_energy, "audit_error": None}
    measures |= result.audit.measures if result.audit else {}
    settings = {"passed": result.passed, "fidelity": result.fidelity, "seed": result.seed}
    return measures | settings | audit_document(result.audit) | unapplied_document(result.crossbar)


def read_summary(result: ReadResult) -> str:
    seconds = format_quantity(result.solve_seconds, "s", 3)
    text = f"{len(result.currents):,} read(s) in {seconds} at the fidelity '{result.fidelity}'."
    if result.read_energy is not None:
        text += f" Energy: {format_quantity(result.read_energy, 'J', 3)} a read."
    if audit := result.audit:
        error, covered = format_quantity(audit.error, "%", 2), format_quantity(audit.coverage, "%", 3)
        text += f" Audit: {error} from ngspice at worst, in {len(audit.reads)} read(s) over {covered} "
        text += f"of the cells, and {format_quantity(audit.energy_error, '%', 2)} in energy."
    return "\n".join([text, *unapplied_lines(result.crossbar)])


def currents_csv(result: ReadResult) -> Iterator[str]:
    """In blocks of lines, each formatted at once."""
    reads, columns = result.currents.shape
    line, step = ",".join(["%.9g"] * columns) + "\n", max(1, BLOCK_VALUES // columns)
    for first in range(0, reads, step):
        block = result.currents[first : first + step] + 0.0  # without negative zeros
        yield (line * len(block)) % tuple(block.ravel().tolist())
