"""Marches through a row-driven tile from its wires' open ends, with one input vector in each lane.

The voltages at the open ends decide all the others. Each cell adds its current to its two wires, and these
move on by one segment: the row towards its driver, and the column towards its sense node. So a march keeps
two numbers for each wire and none for a cell. Cells are taken diagonal by diagonal, because those of one
diagonal share no wire and the processor can overlap them.

wires[wire, quantity, WIDTH] holds the rows and then the columns.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.cells import CellPolynomial, compiled_for, slopes
from cosim.kernels.compiler import inlined, kernel
from cosim.kernels.lanes import ONE, Floats, Lanes, larger, load, smaller, store, zeros

VOLTS, AMPS = WIRE = range(2)


def marcher(cell: CellPolynomial) -> int:
    """The address of the march for cells of this form."""
    return compiled_for(cell, _marcher, zeros(1), zeros(1, 1), 0, ONE, ONE, ONE, ONE)


def _marcher(form: str, folded: bool) -> Any:
    def march(
        terms: Floats,
        wires: Floats,
        rows: int,
        r: np.float32,
        lowest: np.float32,
        centre: np.float32,
        gain: np.float32,
    ) -> bool:
        """With terms[cell, term] in the order of the march."""
        cell = 0
        for diagonal in range(len(wires) - 1):
            first, stop, offset = _crossings(diagonal, rows, len(wires))
            for row in range(first, stop):
                top, y = load(wires, (row, VOLTS)), load(wires, (row + offset, VOLTS))
                # A poor guess leaves the calibrated range, and a cell then keeps the I/v of its edge.
                inside = smaller(larger(y, lowest), ONE)
                across = smaller(larger(top, lowest), ONE) - inside
                chord, _ = slopes(form, folded, terms, cell, across, inside, centre, gain)
                _pass_cell(wires, row, row + offset, top, y, chord, r)
                cell += 1
        return True

    return march


@kernel
def lay_out_march(
    stored: Floats,
    places: NDArray[np.int64],
    typical: Floats,
    r: np.float32,
    terms: Floats,
    wires: Floats,
    alone: Floats,
) -> None:
    """Fills terms[cell, term] from the tile's columns of `stored`, in which row i starts at places[i].

    On the way it marches `wires` through cells of the typical slope. alone[wire, quantity] is marched through
    them as if all other wires were at 0 V.
    """
    rows, cell = len(places), 0
    for diagonal in range(len(wires) - 1):
        first, stop, offset = _crossings(diagonal, rows, len(wires))
        for row in range(first, stop):
            column, slope = row + offset, np.float32(0)
            for term in range(len(typical)):
                terms[cell, term] = value = stored[column - rows, places[row, 0], term, places[row, 1]]
                slope += value * typical[term]
            _pass_cell(wires, row, column, load(wires, (row, VOLTS)), load(wires, (column, VOLTS)), slope, r)
            for wire in (row, column):
                alone[wire, AMPS] += slope * alone[wire, VOLTS]
                alone[wire, VOLTS] += r * alone[wire, AMPS]
            cell += 1


@inlined
def _crossings(diagonal: int, rows: int, wires: int) -> tuple[int, int, int]:
    """The range of the rows that have a cell on this diagonal, and how far on in `wires` its column is."""
    offset = wires - 1 - diagonal
    return max(rows - offset, 0), min(diagonal + 1, rows), offset


@inlined
def _pass_cell(
    wires: Floats, row: int, column: int, top: Lanes, y: Lanes, chord: Lanes, r: np.float32
) -> None:
    current = chord * (top - y)
    drawn, delivered = load(wires, (row, AMPS)) + current, load(wires, (column, AMPS)) + current
    store(wires, (row, VOLTS), top + r * drawn)
    store(wires, (row, AMPS), drawn)
    store(wires, (column, VOLTS), y - r * delivered)
    store(wires, (column, AMPS), delivered)
