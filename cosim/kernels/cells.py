"""The current of a cell, from the polynomial that calibration fitted to ngspice.

Kernels count voltages in units of the read voltage and conductances in units of `g_max`. A cell of
conductance g, with v across it and its sense side at y, carries

    I = v * sum over m, n of  c[m, n](g) * y**m * w**n,    w = (v - centre) * gain

and each c is a polynomial in t, which is g, its square root or its fourth root, mapped onto [-1, 1].
A device with a kink at 0 V takes the folded form, which has one sum for v > 0 and one for v < 0, both with
sqrt(|v|) in place of v in w. The c change only when a cell is written, so an array stores them for each cell.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.compiler import address_of, inlined, kernel
from cosim.kernels.lanes import Floats, Lanes, larger, load, smaller, spread, square_root, store, zeros

# Of a cell that is being evaluated: v, y, and the outcome.
ACROSS, BELOW, TRUE_CURRENT, TRUE_SLOPE = POINT = range(4)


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


def evaluator(cell: CellPolynomial) -> int:
    """The address of a kernel for polynomials of this form, whose loops over the terms are unrolled."""
    compiled = _evaluator(tuple(map(int, cell.counts)), int(cell.forward_groups))
    return address_of(compiled, zeros(1, 1), zeros(1, 1), cell.centre, cell.gain, False)


@cache
def _evaluator(counts: tuple[int, ...], forward_groups: int) -> object:
    folded = forward_groups > 0
    forward = counts[:forward_groups] if folded else counts
    reverse, first_reverse = counts[forward_groups:] or counts, sum(forward)
    two_sided = 0 < forward_groups < len(counts)  # with gates, v is never negative

    def evaluate(terms: Floats, points: Floats, centre: np.float32, gain: np.float32, add: bool) -> bool:
        """Stores or adds I, and the larger of dI/dv and I/v, with which Newton cannot overshoot a knee."""
        for k in range(len(terms)):
            v, y = load(points, (k, ACROSS)), load(points, (k, BELOW))
            variable = square_root(larger(v, 0 - v)) if folded else v
            w, stretch = variable * gain - centre * gain, variable * (gain / 2 if folded else gain)
            chord, derivative = _polynomial(terms, k, forward, 0, w, y)
            if two_sided:
                other, other_derivative = _polynomial(terms, k, reverse, first_reverse, w, y)
                negative = smaller(larger(v * -1e30, 0), 1)
                chord = chord + negative * (other - chord)
                derivative = derivative + negative * (other_derivative - derivative)
            current, slope = chord * v, larger(larger(chord + derivative * stretch, chord), 0)
            if add:
                current, slope = (
                    current + load(points, (k, TRUE_CURRENT)),
                    slope + load(points, (k, TRUE_SLOPE)),
                )
            store(points, (k, TRUE_CURRENT), current)
            store(points, (k, TRUE_SLOPE), slope)
        return True

    # Each form has its own name, and so its own files in the cache.
    evaluate.__qualname__ = "_".join(map(str, ("evaluate", forward_groups, *counts)))
    return kernel(evaluate)


@inlined
def _polynomial(
    terms: Floats, k: int, counts: tuple[int, ...], first: int, w: Lanes, y: Lanes
) -> tuple[Lanes, Lanes]:
    """Its value and its derivative by w, from the terms at `first` on."""
    result = derivative = spread(0)
    for group in range(len(counts)):
        value, change = load(terms, (k, first)), spread(0)
        for term in range(1, counts[group]):
            change = change * w + value if term > 1 else value
            value = value * w + load(terms, (k, first + term))
        result, derivative = (result * y + value, derivative * y + change) if group else (value, change)
        first += counts[group]
    return result, derivative
