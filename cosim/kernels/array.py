"""Writes and reads of a nonlinear array with resistive wires.

A read repeats three steps on each tile: linearise the cells, solve the columns, solve the rows. It stops on
a bound, not a count. The cells' true currents differ from those that the wires were solved for by a residual,
and a passive network passes at most the whole of an injected current on to any one output.
"""

import numpy as np

from cosim.kernels.cells import current_and_slope, store_terms
from cosim.kernels.compiler import inlined, kernel, routine
from cosim.kernels.ladders import ONE, solve_columns, solve_rows
from cosim.kernels.lanes import Floats, Lanes, gather, larger, load, peak, smaller, spread, store, total
from cosim.kernels.layout import Array
from cosim.kernels.sense import sense_loss, sense_power, sense_voltage

MOST_ITERATIONS = 5000
ZERO = np.float32(0)


@inlined
def write_slot(array: Array, j: int, slot: int, g: Lanes) -> None:
    present = load(array.present, (slot,))
    store_terms(array.technology.selected, array.selected_terms, j, slot, g, g * present)
    if array.technology.gate_driven:
        store_terms(array.technology.leaking, array.leaking_terms, j, slot, g, present)


@kernel
def write_conductances(array: Array, conductances: Floats) -> None:
    """Writes every cell from conductances[column, row]."""
    for j in range(len(conductances)):
        for slot in range(len(array.row_of)):
            write_slot(array, j, slot, gather(conductances[j], array.row_of[slot]))


@kernel
def read_many(array: Array, inputs: Floats, currents: Floats) -> bool:
    """Fills currents[vector, column] from inputs[vector, row]. False if a read did not converge."""
    for vector in range(len(inputs)):  # noqa: SIM110 (Numba compiles no generator here)
        if not read(array, inputs[vector], currents[vector]):
            return False
    return True


@routine
def read(array: Array, inputs: Floats, currents: Floats) -> bool:
    """Fills currents[column] from inputs[row]. False if the read did not converge."""
    work = array.work
    for j in range(len(currents)):
        currents[j] = 0
    for band in range(len(array.bands)):
        first_slot, run, lanes = array.bands[band, 0], array.bands[band, 1], array.bands[band, 2]
        selected = spread(0)
        for k in range(run):
            slot = first_slot + k
            store(work.inputs, (k,), gather(inputs, array.row_of[slot]) * load(array.present, (slot,)))
            selected = selected + load(work.inputs, (k,))
        for first in range(0, len(currents), array.tile_columns):
            columns = min(array.tile_columns, len(currents) - first)
            if not _solve_tile(array, first, columns, first_slot, run, lanes):
                return False
            for j in range(columns):
                source = work.currents[j] + work.loads[j] * work.end_voltage[j]
                reading = work.currents[j] - sense_loss(array.technology.sense, source, work.loads[j])
                array.tile_currents[band, first + j] = reading
                currents[first + j] += reading
                technology = array.technology
                power = work.currents[j] if technology.gate_driven else work.weighted[j]
                steady = technology.steady_energy * (
                    power + sense_power(technology.sense, source, work.loads[j])
                )
                lift = (work.weighted[j] + total(selected) * work.end_voltage[j]) / 2
                terms = technology.gate_energy
                gates = terms[0] * total(selected) + terms[1] * lift + terms[2] * work.currents[j]
                array.tile_energies[band, first + j, 0], array.tile_energies[band, first + j, 1] = (
                    steady,
                    gates,
                )
                array.energy[0] += steady + gates
    return True


@routine
def _solve_tile(array: Array, first: int, columns: int, first_slot: int, run: int, lanes: int) -> bool:
    technology, work = array.technology, array.work
    resting = sense_voltage(technology.sense, ZERO, ZERO)
    for j in range(columns):
        work.end_voltage[j] = resting
        for k in range(run):
            drive = spread(1) if technology.gate_driven else load(work.inputs, (k,))
            store(work.row_voltage, (j, k), drive)
            store(work.row_forecast, (j, k), drive)
            store(work.line_voltage, (j, k), resting)
            store(work.cell_current, (j, k), 0)
    caution, previous, streak = ONE, np.float32(np.inf), 0
    for _ in range(MOST_ITERATIONS):
        error = _linearise(array, first, columns, first_slot, run, lanes, caution)
        if error <= technology.tolerance:
            return True
        # Rows and columns that load each other heavily converge slowly, which Nesterov's momentum cures.
        # A step that went astray loses the momentum, and steeper slopes shorten the steps after it.
        if error < previous * np.float32(1.5):
            streak += 1
        else:
            streak, caution = 0, min(caution * np.float32(1.25), np.float32(8))
        previous = error
        solve_columns(technology, work, columns, run, lanes)
        if not technology.gate_driven:
            solve_rows(technology, work, columns, run, np.float32(max(streak - 3, 0) / (streak + 3)))
    return False


@routine
def _linearise(
    array: Array, first: int, columns: int, first_slot: int, run: int, lanes: int, caution: np.float32
) -> np.float32:
    """Evaluates the cells at the present voltages. Returns a bound on the column currents' relative error."""
    technology, work = array.technology, array.work
    largest, worst_residual, worst_load, steepest = technology.floor, ZERO, ZERO, spread(0)
    for j in range(columns):
        column_current = residual = column_load = weighted = spread(0)
        for k in range(run):
            slot = first_slot + k
            row = smaller(larger(load(work.row_voltage, (j, k)), technology.lowest), ONE)
            line = smaller(larger(load(work.line_voltage, (j, k)), technology.lowest), ONE)
            v = row - line
            y = spread(work.end_voltage[j]) if technology.gate_driven else line
            current, slope = current_and_slope(
                technology.selected, array.selected_terms, first + j, slot, v, y
            )
            if technology.gate_driven:
                leak, leak_slope = current_and_slope(
                    technology.leaking, array.leaking_terms, first + j, slot, v, y
                )
                on = load(work.inputs, (k,))
                current, slope = on * current + (ONE - on) * leak, on * slope + (ONE - on) * leak_slope
            slope = slope * caution
            store(work.slope, (j, k), slope)
            store(work.offset, (j, k), current - slope * v)
            excess = current - load(work.cell_current, (j, k))
            residual = residual + larger(excess, ZERO - excess)
            column_current, column_load = column_current + current, column_load + slope
            steepest = larger(steepest, slope)
            weighted = weighted + load(work.inputs, (k,)) * (line if technology.gate_driven else current)
        work.weighted[j] = total(weighted)
        work.currents[j], work.loads[j] = total(column_current), total(column_load)
        if not np.isfinite(work.currents[j]):
            return np.float32(np.inf)
        largest = max(largest, abs(work.currents[j]))
        worst_residual, worst_load = max(worst_residual, total(residual)), max(worst_load, work.loads[j])
    # The currents hold the residual in full, so only the share that the wires would divert is in error.
    column_wire = technology.wire * np.float32(run * lanes)
    if technology.gate_driven:
        diverted = (column_wire + column_wire + technology.sense_resistance) * worst_load
    else:
        row_share = technology.wire * np.float32(columns * (columns + 1) / 2) * peak(steepest)
        diverted = (column_wire + technology.sense_resistance) * worst_load + row_share
    return worst_residual * min(diverted, ONE) / largest
