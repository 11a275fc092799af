"""The current of a cell, from the polynomial that calibration fitted to ngspice.

Kernels count voltages in units of the read voltage and conductances in units of `g_max`. A cell of
conductance g, with v across it and its sense side at y, carries

    I = v * sum over m, n of  c[m, n](g) * y**m * w**n,    w = (v - centre) * gain

and each c is a polynomial in t, which is g, its square root or its fourth root, mapped onto [-1, 1].
The c change only when a cell is written, so an array stores them for each cell.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.compiler import inlined
from cosim.kernels.lanes import Floats, Lanes, larger, load, spread, square_root, store


class CellPolynomial(NamedTuple):
    table: Floats  # [term, power of t]. Powers of y, w and t all run from the highest down.
    counts: NDArray[np.int64]  # the number of terms that go with each power of y
    roots: int  # how many square roots lead from g to t
    state_centre: np.float32
    state_gain: np.float32
    centre: np.float32
    gain: np.float32


@inlined
def store_terms(cell: CellPolynomial, terms: Floats, j: int, k: int, g: Lanes, factor: Lanes) -> None:
    """terms[j, k, term, :] = factor * c[term](g)"""
    root = g
    for _ in range(cell.roots):
        root = square_root(root)
    t = (root - cell.state_centre) * cell.state_gain
    for term in range(cell.table.shape[0]):
        value = spread(cell.table[term, 0])
        for power in range(1, cell.table.shape[1]):
            value = value * t + cell.table[term, power]
        store(terms, (j, k, term), value * factor)


@inlined
def current_and_slope(
    cell: CellPolynomial, terms: Floats, j: int, k: int, v: Lanes, y: Lanes
) -> tuple[Lanes, Lanes]:
    """I, and the larger of dI/dv and I/v: with that slope, Newton's method cannot overshoot a knee."""
    w = (v - cell.centre) * cell.gain
    chord = derivative = spread(0)
    first = 0
    for count in cell.counts:
        value, change = load(terms, (j, k, first)), spread(0)
        for term in range(first + 1, first + count):
            change = change * w + value
            value = value * w + load(terms, (j, k, term))
        chord = chord * y + value
        derivative = derivative * y + change
        first += count
    return chord * v, larger(chord + larger(derivative * (v * cell.gain), 0), 0)
