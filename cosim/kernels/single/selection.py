"""Lays out the rows of a gate-driven tile that a read selects, as if the others were only wire."""

import numpy as np

from cosim.kernels.cells import store_terms
from cosim.kernels.compiler import inlined
from cosim.kernels.lanes import WIDTH, Floats, gather, load
from cosim.kernels.layout import Technology, Workspace, runs


@inlined
def choose_rows(work: Workspace, inputs: Floats, top: int, rows: int, wire: np.float32, every: bool) -> int:
    """Lays out the selected rows from `top` on, or `every` row, and returns their number."""
    count = 0
    for row in range(top, top + rows):
        work.chosen[count] = row
        count += every | (inputs[np.uint64(row)] != 0)
    work.chosen[count] = top + rows  # the sense node
    run, lanes = runs(max(count, 1))
    at = count - run * lanes
    for lane in range(WIDTH):
        for k in range(run):
            if 0 <= at < count:
                row = work.row_of[k, lane] = work.chosen[at]
                work.inputs[k, lane], work.unselected[k, lane] = inputs[row], 1 - inputs[row]
                work.wires[k, lane] = wire * np.float32(2 * (work.chosen[at + 1] - row))
            else:
                work.inputs[k, lane] = work.unselected[k, lane] = work.wires[k, lane] = 0
            at += 1
    return count


@inlined
def gather_terms(
    technology: Technology, work: Workspace, stored: Floats, first: int, columns: int, run: int, leaks: bool
) -> None:
    """The polynomials of the chosen rows' cells, from the conductances of the columns from `first` on."""
    for j in range(columns):
        for k in range(run):
            g = gather(stored[first + j], work.row_of[k])
            store_terms(technology.selected, work.terms, j, k, g, g * load(work.inputs, (k,)))
            if leaks:
                store_terms(technology.leaking, work.leaking_terms, j, k, g, load(work.unselected, (k,)))
