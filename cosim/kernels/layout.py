"""How an array lies in memory.

The rows that a tile is solved for are cut into up to WIDTH runs of equal length, one run in each lane. Step k
along the runs is a *slot*. Lanes thus never share a row wire, and they are full whatever the number of
columns. Absent cells pad the start of the first run.

A row-driven array keeps each cell's polynomial in that order. A gate-driven one keeps its conductances row
by row, and each read lays out the rows that it selects.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.cells import POINT, CellPolynomial
from cosim.kernels.compiler import shared
from cosim.kernels.lanes import WIDTH, Floats, zeros
from cosim.kernels.sense import SenseTable

# What the solver knows of a cell. It carries about OFFSET + SLOPE * (ROW - LINE), which its column takes to
# be DRIVEN - SLOPE * LINE. LINE is the sense line's voltage, plus the bit line's drop if gate-driven.
# SOURCE and SHUNT are the Norton equivalent of all that lies behind it on its row.
SOURCE, SHUNT, LINE, ROW, OFFSET, DRIVEN, SLOPE = CELL = range(7)
# While columns are solved, SOURCE is the column's, and two fields are lent, so that tiles stay in the cache:
# the share of a current that gets past this cell, and the share of the current into its run that does.
SHARE, TRANSFER = SHUNT, LINE
# A run has a SOURCE, a SHUNT and a TRANSFER too. Its first node is at OPEN_VOLTAGE + RESISTANCE * INFLOW +
# TRANSFER * EXIT_VOLTAGE, and REACH is the share of a current into that node that is sensed.
OPEN_VOLTAGE, RESISTANCE, INFLOW, EXIT_VOLTAGE, REACH = PORT = range(3, 8)
# Of a column: its current, the sum of its cells' slopes, the sense node's voltage, and the sum of
# input * current or, if gate-driven, of input * LINE.
CURRENT, LOAD, END_VOLTAGE, WEIGHTED = SUMS = range(4)
FAINTEST = np.float32(1e-9)  # input for which the floor still falls


class Technology(NamedTuple):
    """All that a read depends on, but for the conductances and the inputs."""

    selected: CellPolynomial  # per unit of conductance
    leaking: CellPolynomial  # a cell whose word line is low
    evaluators: tuple[int, int]  # the addresses of their compiled forms
    leakage: np.float32  # the most that such a cell carries
    sense: SenseTable
    sense_resistance: np.float32  # the steepest slope of the sense node's voltage
    gate_driven: bool
    wire: np.float32
    lowest: np.float32  # no node is below this, or above 1
    floor: np.float32  # the least current that an error is measured against, if the largest input is 1
    tolerance: np.float32  # of the solver, as a share of the largest column current
    steady_energy: float  # joules, of one unit of power for the time of a read
    gate_energy: tuple[float, ...]  # a selected cell's joules, per 1, sense line's voltage and current


class Workspace(NamedTuple):
    """The solver's view of one tile."""

    inputs: Floats  # [slot, WIDTH]
    wires: Floats  # [slot, WIDTH], the column's resistance from a cell to the next
    cells: Floats  # [column, slot, field, WIDTH]
    points: Floats  # [slot, quantity, WIDTH], of the column that is being evaluated
    forecast: Floats  # [slot, WIDTH], where its row voltages are heading
    ports: Floats  # [column, field, WIDTH], what a run shows to its neighbours
    sums: Floats  # [column, sum]
    # The rest serves gate-driven arrays.
    chosen: NDArray[np.int32]  # the rows that are laid out, in order
    row_of: NDArray[np.int32]  # [slot, WIDTH]
    unselected: Floats  # [slot, WIDTH], 1 or 0
    terms: Floats  # [column, slot, term, WIDTH]
    leaking_terms: Floats


class Array(NamedTuple):
    technology: Technology
    reader: int  # the address of the compiled read
    row_of: NDArray[np.int32]  # [slot, WIDTH]
    present: Floats  # [slot, WIDTH], 1 or 0
    tile_rows: int
    tile_columns: int
    stored: Floats  # [column, slot, term, WIDTH]. If gate-driven, the one term is the conductance.
    tile_currents: Floats  # [row of tiles, column], from the last read
    tile_energies: NDArray[np.float64]  # [row of tiles, column, 2]: its steady and its gates' joules
    energy: NDArray[np.float64]  # [1], joules of all reads
    work: Workspace


class Tile(NamedTuple):
    terms: Floats  # [column, slot, term, WIDTH]
    first_column: int  # where it starts in `terms`
    first_slot: int
    rows: int
    columns: int
    run: int
    lanes: int
    gate_driven: bool  # a constant, for which the compiler leaves out the other drive's code
    leaks: bool  # whether unselected cells are laid out
    floor: np.float32  # for these inputs
    neglected: np.float32  # the most that a column's other cells could carry


@shared
def runs(rows: int) -> tuple[int, int]:
    """The length of the runs for this many rows, and their number."""
    run = -(-rows // WIDTH)
    return run, -(-rows // run)


def lay_out(technology: Technology, shape: tuple[int, int], tile: tuple[int, int]) -> Array:
    """An array of `shape`, cut into tiles, with nothing written yet and no reader."""
    (rows, columns), (height, width) = shape, map(min, shape, tile, strict=True)
    bands = np.split(np.arange(rows, dtype=np.int32), range(height, rows, height))
    if technology.gate_driven:
        index = np.pad(np.concatenate(bands), (0, -rows % WIDTH), constant_values=-1).reshape(-1, WIDTH)
    else:
        index = np.ascontiguousarray(np.concatenate([_in_runs(band) for band in bands]))
    present = zeros(len(index))
    present[:] = index >= 0
    return Array(
        technology=technology._replace(floor=technology.floor / np.float32(len(bands))),  # errors add up
        reader=0,
        row_of=np.maximum(index, 0),
        present=present,
        tile_rows=height,
        tile_columns=width,
        stored=zeros(columns, len(index), 1 if technology.gate_driven else len(technology.selected.table)),
        tile_currents=np.zeros((len(bands), columns), np.float32),
        tile_energies=np.zeros((len(bands), columns, 2)),
        energy=np.zeros(1),
        work=_workspace(technology, height, width),
    )


def _in_runs(rows: NDArray[np.int32]) -> NDArray[np.int32]:
    run, lanes = runs(len(rows))
    padding = lanes * run - len(rows), (WIDTH - lanes) * run
    return np.pad(rows, padding, constant_values=-1).reshape(WIDTH, run).T


def with_own_workspace(array: Array) -> Array:
    return array._replace(
        tile_currents=np.zeros_like(array.tile_currents),
        tile_energies=np.zeros_like(array.tile_energies),
        energy=np.zeros(1),
        work=_workspace(array.technology, array.tile_rows, array.tile_columns),
    )


def _workspace(technology: Technology, rows: int, columns: int) -> Workspace:
    slots, gates = runs(rows)[0], technology.gate_driven
    wires = zeros(slots)
    wires[:] = technology.wire
    return Workspace(
        inputs=zeros(slots),
        wires=wires,
        cells=zeros(columns, slots, len(CELL)),
        points=zeros(slots, len(POINT)),
        forecast=zeros(slots),
        ports=zeros(columns, PORT.stop),
        sums=np.zeros((columns, len(SUMS)), np.float32),
        chosen=np.zeros(rows + 1, np.int32),
        row_of=np.zeros((slots, WIDTH), np.int32),
        unselected=zeros(slots),
        terms=zeros(columns, slots, len(technology.selected.table) * gates),
        leaking_terms=zeros(columns, slots, len(technology.leaking.table) * gates),
    )


def last_cell_currents(array: Array) -> Floats:
    """[row, column] of each cell's current in the last read of a row-driven array that is one tile."""
    field = array.work.cells.transpose(2, 3, 1, 0)
    return (field[OFFSET] + field[SLOPE] * (field[ROW] - field[LINE]))[array.present.T > 0]


def places(array: Array, band: int) -> NDArray[np.int64]:
    """[row, 2] of the slot and the lane of each row in one row of tiles, if the array is row-driven."""
    run = runs(array.tile_rows)[0]
    lanes, slots = np.nonzero(array.present[band * run : (band + 1) * run].T)
    return np.column_stack([slots + band * run, lanes])
