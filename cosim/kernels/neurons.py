"""Synapses and integrate-and-fire neurons, from tables.

A state lies in [0, 1], and a table is a function of it on an even grid. Currents are in units of
read * g_max, and charges in units of that current for one read.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from cosim.kernels.array import read, write_slot
from cosim.kernels.compiler import compiled_as, inlined, routine
from cosim.kernels.lanes import WIDTH, Floats, gather, larger, load, peak, spread, store, total
from cosim.kernels.spikes import Integers

F, U = np.float32, np.uint64
NOBODY, UNSOLVED = -1, -2
SET, RESET = 0, 1
# The rows of `Tables.synapse`. Those of a pulse are at its number.
STEP, PULSE_ENERGY, DRIVE, CONDUCTANCE = 0, 2, 4, 5
# The rows of `Tables.neuron`.
RISE, FALL, THRESHOLD, FIRE_ENERGY, FALL_ENERGY, POWER = range(6)
# The entries of `Model.totals`.
COLUMN_CHARGE, DETECTOR_CHARGE, PULSE_JOULES, NEURON_JOULES, READS_SINCE_DISCHARGE = range(5)


class Tables(NamedTuple):
    synapse: Floats  # [row, state]. A step is a change of state, and DRIVE a selected cell's current.
    neuron: Floats  # [row, state]. THRESHOLD is the charge that makes a fire, and POWER is in watts.
    loading: Floats  # [1, current / `full_scale`]: the share of a column's current that its integrator takes
    full_scale: np.float32  # 0 where it takes all
    detector_cell: np.float32
    reference: np.float32


class Wired(NamedTuple):
    """Arrays whose wires make the cells of a column depend on each other."""

    synapses: Any
    detector: Any
    inputs: Floats  # [row]
    column: Floats  # [row], scratch space


class Model(NamedTuple):
    """Neuron j is at [j // WIDTH, j % WIDTH] where there are lanes. Spare lanes never fire."""

    tables: Tables
    wired: Any  # a Wired, or None
    synapses: Floats  # [neuron, row], states
    drives: Floats  # [block, row, lane], each synapse's DRIVE
    devices: NDArray[np.float64]  # [neuron], the state of each threshold's device
    thresholds: Floats  # [block, lane]
    charges: Floats  # [block, lane]
    currents: Floats  # [block, lane], of the last read
    flat_currents: Floats  # [neuron], a view of those
    totals: NDArray[np.float64]


@inlined
def _at(table: Floats, row: int, state: np.float32) -> np.float32:
    last = table.shape[1] - 1
    place = min(max(state, F(0)), F(1)) * F(last)
    cell = U(min(np.int32(place), last - 1))
    return table[row, cell] + (place - F(cell)) * (table[row, cell + U(1)] - table[row, cell])


def _detect(wired: Any, tables: Tables, rows: Integers) -> np.float32:
    """The detector's current, or NaN if it was not found."""
    raise NotImplementedError


def _read_columns(wired: Any, model: Model, rows: Integers) -> bool:
    """Fills the currents. It follows `_detect`, and is False if they were not found."""
    raise NotImplementedError


def _write_column(wired: Any, model: Model, neuron: int) -> None:
    raise NotImplementedError


@compiled_as(_detect)
def _compiled_detect(wired: Any, tables: Any, rows: Any) -> Any:
    def solved(wired: Wired, tables: Tables, rows: Integers) -> np.float32:
        wired.inputs[:] = 0
        for row in rows:
            wired.inputs[row] = 1
        return wired.column[0] if read(wired.detector, wired.inputs, wired.column[:1]) else F(np.nan)

    def counted(wired: None, tables: Tables, rows: Integers) -> np.float32:
        return F(len(rows)) * tables.detector_cell

    return counted if wired == types.none else solved


@compiled_as(_read_columns)
def _compiled_read_columns(wired: Any, model: Any, rows: Any) -> Any:
    def solved(wired: Wired, model: Model, rows: Integers) -> bool:
        return read(wired.synapses, wired.inputs, model.flat_currents)

    def summed(wired: None, model: Model, rows: Integers) -> bool:
        drives, whole = model.drives, len(rows) & ~3
        for block in range(len(drives)):
            a = b = c = d = spread(0)
            for at in range(0, whole, 4):
                a, b = a + load(drives, (block, rows[U(at)])), b + load(drives, (block, rows[U(at + 1)]))
                c, d = c + load(drives, (block, rows[U(at + 2)])), d + load(drives, (block, rows[U(at + 3)]))
            for at in range(whole, len(rows)):
                a = a + load(drives, (block, rows[U(at)]))
            store(model.currents, (block,), (a + b) + (c + d))
        return True

    return summed if wired == types.none else solved


@compiled_as(_write_column)
def _compiled_write_column(wired: Any, model: Any, neuron: Any) -> Any:
    def solved(wired: Wired, model: Model, neuron: int) -> None:
        for row in range(len(wired.column)):
            wired.column[row] = _at(model.tables.synapse, CONDUCTANCE, model.synapses[neuron, row])
        for slot in range(len(wired.synapses.row_of)):
            write_slot(wired.synapses, neuron, slot, gather(wired.column, wired.synapses.row_of[slot]))

    return (lambda wired, model, neuron: None) if wired == types.none else solved


@routine
def listen(model: Model, rows: Integers, held: bool, rising: float) -> tuple[int, np.float32, np.float32]:
    """Each charge grows steadily through a read, and the first to reach its threshold wins."""
    tables, charges, currents, totals = model.tables, model.charges, model.currents, model.totals
    detected = _detect(model.wired, tables, rows)
    totals[DETECTOR_CHARGE] += detected
    if held:
        for block in range(len(charges)):
            store(charges, (block,), spread(0))
        totals[READS_SINCE_DISCHARGE] = 0
    if held or not detected > tables.reference:
        return UNSOLVED if np.isnan(detected) else NOBODY, F(0), detected
    if not _read_columns(model.wired, model, rows):
        return UNSOLVED, F(0), detected
    for j in range(len(model.devices) if tables.full_scale else 0):
        model.flat_currents[j] *= _at(tables.loading, 0, model.flat_currents[j] / tables.full_scale)
    drawn, excess = spread(0), spread(-1)
    for block in range(len(charges)):
        current = load(currents, (block,))
        store(charges, (block,), load(charges, (block,)) + current)
        drawn, excess = (
            drawn + current,
            larger(excess, load(charges, (block,)) - load(model.thresholds, (block,))),
        )
    winner, crossing = _earliest(model) if peak(excess) > 0 else (NOBODY, F(1))
    totals[COLUMN_CHARGE] += total(drawn) * crossing
    totals[READS_SINCE_DISCHARGE] += crossing
    if winner != NOBODY:
        _pulse_device(model, winner, RISE, FIRE_ENERGY, crossing < rising)
    return winner, crossing, detected


@inlined
def _earliest(model: Model) -> tuple[int, np.float32]:
    """The neuron that has been above its threshold for longest, and when in the read it got there."""
    winner, longest = NOBODY, F(0)
    for block in range(len(model.charges)):
        excess = load(model.charges, (block,)) - load(model.thresholds, (block,))
        if peak(excess / larger(load(model.currents, (block,)), F(1e-20))) > longest:
            for lane in range(WIDTH):
                above = model.charges[block, lane] - model.thresholds[block, lane]
                since = above / max(model.currents[block, lane], F(1e-20))
                if since > longest:
                    winner, longest = block * WIDTH + lane, since
    return winner, max(F(1) - longest, F(0))


@inlined
def _pulse_device(model: Model, neuron: int, step: int, energy: int, moves: bool | np.bool_) -> None:
    table, state = model.tables.neuron, F(model.devices[neuron])
    model.totals[NEURON_JOULES] += _at(table, energy, state)
    if moves:
        model.devices[neuron] += _at(table, step, state)
        model.thresholds[neuron // WIDTH, neuron % WIDTH] = _at(table, THRESHOLD, F(model.devices[neuron]))


@routine
def program(model: Model, neuron: int, rows: Integers, pulse: int) -> None:
    table, states, drives = model.tables.synapse, model.synapses[neuron], model.drives[neuron // WIDTH]
    lane, joules = U(neuron % WIDTH), F(0)
    for row in rows:
        state = states[U(row)]
        joules += _at(table, PULSE_ENERGY + pulse, state)
        states[U(row)] = state = state + _at(table, STEP + pulse, state)
        drives[U(row), lane] = _at(table, DRIVE, state)
    model.totals[PULSE_JOULES] += joules
    _write_column(model.wired, model, neuron)


@routine
def weaken(model: Model) -> None:
    for neuron in range(len(model.devices)):
        _pulse_device(model, neuron, FALL, FALL_ENERGY, True)
