"""How an array lies in memory.

Each tile's rows are cut into up to WIDTH runs of equal length, one run in each lane. Step k along the runs
is a *slot*. Lanes thus never share a row wire, and they are full whatever the number of columns.
Absent cells pad the start of the first run.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.cells import CellPolynomial
from cosim.kernels.lanes import WIDTH, Floats, zeros
from cosim.kernels.sense import SenseTable


class Technology(NamedTuple):
    """All that a read depends on, but for the conductances and the inputs."""

    selected: CellPolynomial  # per unit of conductance
    leaking: CellPolynomial  # a cell whose word line is low
    sense: SenseTable
    sense_resistance: np.float32  # the steepest slope of the sense node's voltage
    gate_driven: bool
    wire: np.float32
    lowest: np.float32  # no node is below this, or above 1
    floor: np.float32  # the least current that an error is measured against
    tolerance: np.float32  # of the solver, as a share of the largest column current
    steady_energy: float  # joules, of one unit of power for the time of a read
    gate_energy: NDArray[np.float64]  # a selected cell's joules, per [1, sense line's voltage, current]


class Workspace(NamedTuple):
    """The solver's view of one tile. Shapes are [column, slot, WIDTH] unless stated."""

    inputs: Floats  # [slot, WIDTH]
    row_voltage: Floats
    row_forecast: Floats  # where the row voltage is heading
    line_voltage: Floats  # of the sense line, plus the bit line's drop in a gate-driven array
    end_voltage: Floats  # [column], of the sense node
    offset: Floats  # a cell carries about offset + slope * v
    slope: Floats
    cell_current: Floats  # as the sense line last took it to be
    source: Floats  # with `shunt`, the Norton equivalent of all that lies behind a node
    shunt: Floats
    transfer: Floats  # the share of the current into a run that reaches a node
    ports: Floats  # [column, 4, WIDTH], what a run shows to its neighbours
    currents: Floats  # [column]
    loads: Floats  # [column], the sum of its cells' slopes
    weighted: Floats  # [column], the sum of input * current, or if gate-driven of input * line voltage


class Array(NamedTuple):
    technology: Technology
    row_of: NDArray[np.int32]  # [slot, WIDTH]
    present: Floats  # [slot, WIDTH], 1 or 0
    bands: NDArray[np.int64]  # [row of tiles, 3]: first slot, slots, lanes in use
    tile_columns: int
    selected_terms: Floats  # [column, slot, term, WIDTH]
    leaking_terms: Floats
    tile_currents: Floats  # [row of tiles, column], from the last read
    tile_energies: NDArray[np.float64]  # [row of tiles, column, 2]: its steady and gates' joules
    energy: NDArray[np.float64]  # [1], joules of all reads
    work: Workspace


def lay_out(technology: Technology, shape: tuple[int, int], tile: tuple[int, int]) -> Array:
    """An array of `shape`, cut into tiles, with nothing written yet."""
    rows, columns = shape
    row_of, bands, slots = [], [], 0
    for first in range(0, rows, tile[0]):
        height = min(tile[0], rows - first)
        run = -(-height // WIDTH)
        lanes = -(-height // run)
        order = np.full(WIDTH * run, -1, np.int32)
        order[lanes * run - height : lanes * run] = np.arange(first, first + height)
        row_of.append(order.reshape(WIDTH, run).T)
        bands.append((slots, run, lanes))
        slots += run
    index = np.ascontiguousarray(np.concatenate(row_of))
    present = zeros(slots)
    present[:] = index >= 0
    tile_columns = min(tile[1], columns)
    return Array(
        technology,
        np.maximum(index, 0),
        present,
        np.array(bands, np.int64),
        tile_columns,
        zeros(columns, slots, len(technology.selected.table)),
        zeros(columns, slots, len(technology.leaking.table) * technology.gate_driven),
        np.zeros((len(bands), columns), np.float32),
        np.zeros((len(bands), columns, 2)),
        np.zeros(1),
        _workspace(tile_columns, bands[0][1]),
    )


def with_own_workspace(array: Array) -> Array:
    work = _workspace(array.tile_columns, int(array.bands[0, 1]))
    records = {
        name: np.zeros_like(getattr(array, name)) for name in ("tile_currents", "tile_energies", "energy")
    }
    return array._replace(work=work, **records)


def _workspace(columns: int, run: int) -> Workspace:
    slots = (run + 1) | 1  # an odd stride keeps neighbouring columns out of one cache set
    special = {
        "inputs": zeros(slots),
        "ports": zeros(columns, 4),
        "end_voltage": np.zeros(columns, np.float32),
        "currents": np.zeros(columns, np.float32),
        "weighted": np.zeros(columns, np.float32),
        "loads": np.zeros(columns, np.float32),
    }
    return Workspace(
        *(special[name] if name in special else zeros(columns, slots) for name in Workspace._fields)
    )


def last_cell_currents(array: Array) -> Floats:
    """[row, column] of each cell's current in the last read of an array that is one tile."""
    slots = len(array.row_of)
    by_lane = array.work.cell_current[:, :slots].transpose(2, 1, 0)
    return by_lane[array.present.T > 0]
