"""Writes and reads of a whole array, tile by tile, and the energy of those reads."""

import numpy as np

from cosim.kernels.cells import store_terms
from cosim.kernels.compiler import address_of, addressed, call_at, inlined, kernel
from cosim.kernels.lanes import ZERO, Floats, Lanes, gather, larger, load, peak, spread, store, total
from cosim.kernels.layout import CURRENT, END_VOLTAGE, FAINTEST, LOAD, WEIGHTED, Array, Tile, runs
from cosim.kernels.sense import LOSS, POWER, sensed
from cosim.kernels.single.selection import choose_rows, gather_terms
from cosim.kernels.single.solver import solve_tile


@inlined
def write_slot(array: Array, j: int, slot: int, g: Lanes) -> None:
    """Writes the cells of column j in the rows `array.row_of[slot]`."""
    if array.technology.gate_driven:
        store(array.stored, (j, slot, 0), g)
    else:
        store_terms(array.technology.selected, array.stored, j, slot, g, g * load(array.present, (slot,)))


@kernel
def write_conductances(array: Array, conductances: Floats) -> None:
    """Writes every cell from conductances[column, row]."""
    for j in range(len(conductances)):
        for slot in range(len(array.row_of)):
            write_slot(array, j, slot, gather(conductances[j], array.row_of[slot]))


@inlined
def read(array: Array, inputs: Floats, currents: Floats) -> bool:
    """Fills currents[column] from inputs[row], and adds to the energy. False if the read did not converge."""
    return call_at(array.reader, array, inputs, currents)


@kernel
def read_many(array: Array, inputs: Floats, currents: Floats) -> bool:
    """Fills currents[vector, column] from inputs[vector, row]. False if a read did not converge."""
    for vector in range(len(inputs)):  # noqa: SIM110 (Numba compiles no generator here)
        if not read(array, inputs[vector], currents[vector]):
            return False
    return True


def with_reader(array: Array) -> Array:
    """Kernels call the read by its address, or each of them would compile a copy of its own."""
    reader, vector = _read_gates if array.technology.gate_driven else _read_rows, np.zeros(1, np.float32)
    return array._replace(reader=address_of(reader, array, vector, vector))


@addressed
def _read_rows(array: Array, inputs: Floats, currents: Floats) -> bool:
    technology, work = array.technology, array.work
    for band in range(len(array.tile_currents)):
        rows = min(array.tile_rows, len(inputs) - band * array.tile_rows)
        (run, lanes), first_slot = runs(rows), band * runs(array.tile_rows)[0]
        strongest = spread(FAINTEST)
        for k in range(run):
            slot = first_slot + k
            store(work.inputs, (k,), gather(inputs, array.row_of[slot]) * load(array.present, (slot,)))
            strongest = larger(strongest, load(work.inputs, (k,)))
        floor = technology.floor * peak(strongest)
        for first in range(0, len(currents), array.tile_columns):
            columns = min(array.tile_columns, len(currents) - first)
            tile = Tile(array.stored, first, first_slot, rows, columns, run, lanes, False, False, floor, ZERO)
            if not solve_tile(technology, work, tile):
                return False
            _record(array, tile, band, first, currents)
    return True


@addressed
def _read_gates(array: Array, inputs: Floats, currents: Floats) -> bool:
    """Unselected cells are left out, unless they alone carry current or could upset the solver's bound."""
    technology, work = array.technology, array.work
    for band in range(len(array.tile_currents)):
        rows = min(array.tile_rows, len(inputs) - band * array.tile_rows)
        for first in range(0, len(currents), array.tile_columns):
            columns = min(array.tile_columns, len(currents) - first)
            for leaks in (False, True):
                count = choose_rows(work, inputs, band * array.tile_rows, rows, technology.wire, leaks)
                if not count:
                    continue
                (run, lanes), neglected = runs(count), technology.leakage * np.float32(rows - count)
                gather_terms(technology, work, array.stored, first, columns, run, leaks)
                tile = Tile(
                    work.terms, 0, 0, rows, columns, run, lanes, True, leaks, technology.floor, neglected
                )
                if solve_tile(technology, work, tile):
                    _record(array, tile, band, first, currents)
                    break
            else:
                return False
    return True


@inlined
def _record(array: Array, tile: Tile, band: int, first: int, currents: Floats) -> None:
    """Adds a solved tile's currents, as its amplifiers report them, and its energy."""
    technology, sums, selected, joules = array.technology, array.work.sums, spread(0), 0.0
    for k in range(tile.run):
        selected = selected + load(array.work.inputs, (k,))
    count, (per_cell, per_volt, per_current) = total(selected), technology.gate_energy
    for j in range(tile.columns):
        current, shunt, end = sums[j, CURRENT], sums[j, LOAD], sums[j, END_VOLTAGE]
        source = current + shunt * end
        reading = current - sensed(technology.sense, LOSS, source, shunt)
        array.tile_currents[band, first + j] = reading
        currents[first + j] = currents[first + j] + reading if band else reading
        power = current if tile.gate_driven else sums[j, WEIGHTED]
        steady = technology.steady_energy * (power + sensed(technology.sense, POWER, source, shunt))
        # A sense line lies halfway between its end and LINE, which holds the bit line's drop as well.
        gates = per_cell * count + per_volt * (sums[j, WEIGHTED] + count * end) / 2 + per_current * current
        array.tile_energies[band, first + j, 0], array.tile_energies[band, first + j, 1] = steady, gates
        joules += steady + gates
    array.energy[0] += joules
