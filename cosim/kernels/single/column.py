"""Linearises one column's cells, in three short loops whose values fit in the processor's registers."""

import numpy as np

from cosim.kernels.cells import ACROSS, BELOW, TRUE_CURRENT, TRUE_SLOPE
from cosim.kernels.compiler import call_at, inlined
from cosim.kernels.lanes import ONE, Lanes, larger, load, smaller, spread, store, total
from cosim.kernels.layout import (
    CURRENT,
    DRIVEN,
    END_VOLTAGE,
    LINE,
    LOAD,
    OFFSET,
    ROW,
    SHUNT,
    SLOPE,
    SOURCE,
    WEIGHTED,
    Technology,
    Tile,
    Workspace,
)


@inlined
def find_voltages(
    technology: Technology,
    work: Workspace,
    tile: Tile,
    j: int,
    fresh: bool,
    guess: np.float32,
    momentum: np.float32,
) -> None:
    """One step along the row wires. If `fresh`, they keep the share `guess`, and LINE is column 0's."""
    cells, end = work.cells, spread(work.sums[j, END_VOLTAGE])
    for k in range(tile.run):
        line = load(cells, (0 if fresh else j, k, LINE))
        if fresh:
            store(cells, (j, k, LINE), line)
        row = spread(1)
        if not tile.gate_driven:
            before = load(cells, (j - 1, k, ROW)) if j else load(work.inputs, (k,))
            if fresh:
                row = forecast = line + (before - line) * guess
            else:
                drawn = load(cells, (j, k, SHUNT)) * before - load(cells, (j, k, SOURCE))
                row = before - technology.wire * drawn
                forecast = row + momentum * (row - load(cells, (j, k, ROW)))
            store(cells, (j, k, ROW), row)
            store(work.forecast, (k,), forecast)
        line = smaller(larger(line, technology.lowest), ONE)
        store(work.points, (k, ACROSS), smaller(larger(row, technology.lowest), ONE) - line)
        store(work.points, (k, BELOW), end if tile.gate_driven else line)


@inlined
def evaluate_cells(technology: Technology, work: Workspace, tile: Tile, j: int) -> None:
    terms = tile.terms[tile.first_column + j, tile.first_slot : tile.first_slot + tile.run]
    selected, leaking = technology.selected, technology.leaking
    call_at(technology.evaluators[0], terms, work.points, selected.centre, selected.gain, False)
    if tile.leaks:
        terms = work.leaking_terms[j, : tile.run]
        call_at(technology.evaluators[1], terms, work.points, leaking.centre, leaking.gain, True)


@inlined
def replace_cells(
    work: Workspace, tile: Tile, j: int, fresh: bool, caution: np.float32, steepest: Lanes
) -> tuple[Lanes, Lanes]:
    """Stores the new linear cells and their sums. Returns each run's residual and steepest slope."""
    cells = work.cells
    currents = slopes = residual = weighted = spread(0)
    for k in range(tile.run):
        current, slope = load(work.points, (k, TRUE_CURRENT)), load(work.points, (k, TRUE_SLOPE)) * caution
        line, taken = load(cells, (j, k, LINE)), spread(0)
        if not fresh:
            taken = load(cells, (j, k, DRIVEN)) - load(cells, (j, k, SLOPE)) * line
        offset = current - slope * load(work.points, (k, ACROSS))
        store(cells, (j, k, SLOPE), slope)
        store(cells, (j, k, OFFSET), offset)
        forecast = spread(1) if tile.gate_driven else load(work.forecast, (k,))
        store(cells, (j, k, DRIVEN), offset + slope * forecast)
        currents, slopes, steepest = currents + current, slopes + slope, larger(steepest, slope)
        residual = residual + larger(current - taken, taken - current)
        weighted = weighted + load(work.inputs, (k,)) * (line if tile.gate_driven else current)
    work.sums[j, CURRENT], work.sums[j, LOAD] = total(currents), total(slopes)
    work.sums[j, WEIGHTED] = total(weighted)
    return residual, steepest
