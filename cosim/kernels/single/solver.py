"""The currents of one tile of nonlinear cells with resistive wires.

Three steps repeat: linearise the cells, solve the columns, solve the rows. They stop on a bound, not a count.
The cells' true currents differ from those that the wires were solved for by a residual, and a passive
network passes at most the whole of an injected current on to any one output.
"""

import numpy as np

from cosim.kernels.compiler import inlined
from cosim.kernels.lanes import ONE, ZERO, load, peak, smaller, spread, store, total
from cosim.kernels.layout import (
    CURRENT,
    END_VOLTAGE,
    LINE,
    LOAD,
    REACH,
    Technology,
    Tile,
    Workspace,
)
from cosim.kernels.sense import VOLTAGE, sensed
from cosim.kernels.single.column import evaluate_cells, find_voltages, replace_cells
from cosim.kernels.single.ladders import join_runs, reduce_runs, walk_back

MOST_ITERATIONS = 5000
PILOT_DROP = 2  # a column's resistance times its conductance at g_max


@inlined
def solve_tile(technology: Technology, work: Workspace, tile: Tile) -> bool:
    """Leaves the answer in `work.sums`. False if it did not converge, or too much was neglected."""
    resting = sensed(technology.sense, VOLTAGE, ZERO, ZERO)
    for j in range(tile.columns):
        work.sums[j, END_VOLTAGE], work.sums[j, LOAD] = resting, 0
        store(work.ports, (j, REACH), 0)
    for k in range(tile.run):
        store(work.cells, (0, k, LINE), resting)
    # Where the columns drop much of the voltage, a pilot pass over the first gives all a better start.
    piloted = technology.wire * np.float32(tile.rows * tile.rows) > PILOT_DROP
    caution, previous, streak = ONE, np.float32(np.inf), 0
    for iteration in range(-1 if piloted else 0, MOST_ITERATIONS):
        columns = 1 if iteration < 0 else tile.columns
        momentum = np.float32(max(streak - 3, 0) / (streak + 3))
        error, largest = _linearise(technology, work, tile, columns, iteration <= 0, caution, momentum)
        if iteration > 0 or not piloted:  # the bound needs voltages that the wires were solved for
            allowed = technology.tolerance * largest
            if error + tile.neglected <= allowed:
                return True
            if tile.neglected > allowed * np.float32(0.5):
                return False
            # Rows and columns that load each other heavily converge slowly, which Nesterov's momentum cures.
            # A step that went astray loses the momentum, and steeper slopes shorten the steps after it.
            if error / largest < previous * np.float32(1.5):
                streak += 1
            else:
                streak, caution = 0, min(caution * np.float32(1.25), np.float32(8))
            previous = error / largest
        reduce_runs(work.cells, work.wires, work.ports, columns, tile.run)
        join_runs(technology.sense, work.ports, work.sums, columns, tile.lanes)
        walk_back(work.cells, work.wires, work.ports, columns, tile.run, not tile.gate_driven)
    return False


@inlined
def _linearise(
    technology: Technology,
    work: Workspace,
    tile: Tile,
    columns: int,
    fresh: bool,
    caution: np.float32,
    momentum: np.float32,
) -> tuple[np.float32, np.float32]:
    """Walks along the row wires and evaluates each cell. If `fresh`, the voltages are first guesses.

    Returns a bound on the error of any column's current, and the current that it is measured against.
    """
    sums, r, gates = work.sums, technology.wire, tile.gate_driven
    largest, worst_residual, worst_error, steepest = tile.floor, ZERO, ZERO, spread(0)
    column_wire = r * np.float32(tile.rows * (1 + gates))
    for j in range(columns):
        # The first row voltages take the columns ahead to be like the last one that was evaluated.
        segment = r * sums[max(j - 1, 0), LOAD] / np.float32(tile.rows)
        guess = ONE / (ONE + min(segment * np.float32(tile.columns - j), np.sqrt(segment)))
        find_voltages(technology, work, tile, j, fresh, guess, momentum)
        evaluate_cells(technology, work, tile, j)
        residual, steepest = replace_cells(work, tile, j, fresh, caution, steepest)
        if not np.isfinite(sums[j, CURRENT] + total(residual)):
            return np.float32(np.inf), largest
        # The currents hold the residual in full, so only the share that the wires would divert is in error.
        diverted = smaller(ONE - load(work.ports, (j, REACH)), column_wire * sums[j, LOAD])
        worst_error = max(
            worst_error, total(residual * (diverted + technology.sense_resistance * sums[j, LOAD]))
        )
        largest, worst_residual = max(largest, abs(sums[j, CURRENT])), max(worst_residual, total(residual))
    if not gates:
        worst_error += worst_residual * r * np.float32(columns * (columns + 1) / 2) * peak(steepest)
    return min(worst_error, worst_residual), largest
