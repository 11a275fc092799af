"""The current of a cell, from the polynomial that calibration fitted to ngspice.

Kernels count voltages in units of the read voltage and conductances in units of `g_max`. A cell of
conductance g, with v across it and its sense side at y, carries

    I = v * sum over m, n of  c[m, n](g) * y**m * w**n,    w = (v - centre) * gain

and each c is a polynomial in t, which is g, its square root or its fourth root, mapped onto [-1, 1].
A device with a kink at 0 V takes the folded form, which has one sum for v > 0 and one for v < 0, both with
sqrt(|v|) in place of v in w. The c change only when a cell is written, so an array stores them for each cell.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.compiler import inlined
from cosim.kernels.lanes import Floats, Lanes, larger, load, smaller, spread, square_root, store


class CellPolynomial(NamedTuple):
    table: Floats  # [term, power of t]. Powers of y, w and t all run from the highest down.
    counts: NDArray[np.int64]  # the number of terms that go with each power of y
    forward_groups: int  # in the folded form, how many of `counts` belong to v > 0; otherwise 0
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
    if cell.forward_groups:
        root = square_root(larger(v, 0 - v))
        w, stretch = (root - cell.centre) * cell.gain, root * (cell.gain / 2)
        chord, derivative, first = _polynomial(terms, j, k, cell.counts[: cell.forward_groups], 0, w, y)
        other, other_derivative, _ = _polynomial(terms, j, k, cell.counts[cell.forward_groups :], first, w, y)
        reverse = smaller(larger(v * -1e30, 0), 1)
        chord = chord + reverse * (other - chord)
        derivative = derivative + reverse * (other_derivative - derivative)
    else:
        w, stretch = (v - cell.centre) * cell.gain, v * cell.gain
        chord, derivative, _ = _polynomial(terms, j, k, cell.counts, 0, w, y)
    return chord * v, larger(chord + larger(derivative * stretch, 0), 0)


@inlined
def _polynomial(
    terms: Floats, j: int, k: int, counts: NDArray[np.int64], first: int, w: Lanes, y: Lanes
) -> tuple[Lanes, Lanes, int]:
    """Its value and its derivative by w, from the terms at `first` on, and where those terms end."""
    result = derivative = spread(0)
    for count in counts:
        value, change = load(terms, (j, k, first)), spread(0)
        for term in range(first + 1, first + count):
            change = change * w + value
            value = value * w + load(terms, (j, k, term))
        result = result * y + value
        derivative = derivative * y + change
        first += count
    return result, derivative, first
