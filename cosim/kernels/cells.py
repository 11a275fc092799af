"""The current of a cell, from the polynomial that calibration fitted to ngspice.

Kernels count voltages in units of the read voltage and conductances in units of `g_max`. A cell of
conductance g, with v across it and its sense side at y, carries

    I = v * sum over m, n of  c[m, n](g) * y**m * w**n,    w = (v - centre) * gain

and each c is a polynomial in t, which is g, its square root or its fourth root, mapped onto [-1, 1].
A device with a kink at 0 V takes the folded form, which has one sum for v > 0 and one for v < 0, both with
sqrt(|v|) in place of v in w. The c change only when a cell is written, so an array stores them for each cell.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.compiler import address_of, addressed, inlined
from cosim.kernels.horner import polynomial
from cosim.kernels.lanes import (
    ZERO,
    Floats,
    Lanes,
    larger,
    load,
    square_root,
    store,
    zeros,
)

# Of a cell that is being evaluated: v, y, and the outcome.
ACROSS, BELOW, TRUE_CURRENT, TRUE_SLOPE = POINT = range(4)

type Maker = Callable[[str, bool], Any]


class CellPolynomial(NamedTuple):
    table: Floats  # [term, power of t]. Powers of y, w and t all run from the highest down.
    counts: NDArray[np.int64]  # the number of terms that go with each power of y
    forward_groups: int  # in the folded form, how many of `counts` belong to v > 0; otherwise 0
    roots: int  # how many square roots lead from g to t
    state_centre: np.float32
    state_gain: np.float32
    centre: np.float32
    gain: np.float32


class Linearised(NamedTuple):
    typical: Floats  # [term], whose product with a cell's terms is a typical slope of its current
    steepness: np.float32  # no slope, by either side's voltage, is more than this times the typical one


@inlined
def store_terms(cell: CellPolynomial, terms: Floats, j: int, k: int, g: Lanes, factor: Lanes) -> None:
    """terms[j, k, term, :] = factor * c[term](g)"""
    root = g
    for _ in range(cell.roots):
        root = square_root(root)
    t = (root - cell.state_centre) * cell.state_gain
    # The usual number of powers, as a constant, lets the compiler unroll their loop.
    if cell.table.shape[1] == 3:
        _store_values(cell.table, 3, terms, j, k, t, factor)
    else:
        _store_values(cell.table, cell.table.shape[1], terms, j, k, t, factor)


@inlined
def _store_values(table: Floats, powers: int, terms: Floats, j: int, k: int, t: Lanes, factor: Lanes) -> None:
    for term in range(len(table)):
        value = load(table, (term, 0))
        for power in range(1, powers):
            value = value * t + load(table, (term, power))
        store(terms, (j, k, term), value * factor)


@cache
def _compiled(make: Maker, form: str, folded: bool) -> Any:
    function = make(form, folded)
    function.__qualname__ = re.sub(r"\W+", "_", f"{function.__name__}{form}{folded}")  # names its cache file
    return addressed(function)


def compiled_for(cell: CellPolynomial, make: Maker, *arguments: object) -> int:
    """The address of the kernel `make(form, folded)`, which passes these two on to `slopes`."""
    sides = [side.tolist() for side in np.split(cell.counts, [cell.forward_groups]) if len(side)]
    return address_of(_compiled(make, json.dumps(sides), bool(cell.forward_groups)), *arguments)


def evaluator(cell: CellPolynomial) -> int:
    return compiled_for(cell, _evaluator, zeros(1, 1), zeros(1, 1), cell.centre, cell.gain, False)


def _evaluator(form: str, folded: bool) -> Any:
    def evaluate(terms: Floats, points: Floats, centre: np.float32, gain: np.float32, add: bool) -> bool:
        """Stores or adds I, and the larger of dI/dv and I/v, with which Newton cannot overshoot a knee."""
        for k in range(len(terms)):
            v, y = load(points, (k, ACROSS)), load(points, (k, BELOW))
            chord, tangent = slopes(form, folded, terms, k, v, y, centre, gain)
            current, slope = chord * v, larger(larger(tangent, chord), ZERO)
            if add:
                current = current + load(points, (k, TRUE_CURRENT))
                slope = slope + load(points, (k, TRUE_SLOPE))
            store(points, (k, TRUE_CURRENT), current)
            store(points, (k, TRUE_SLOPE), slope)
        return True

    return evaluate


@inlined
def slopes(
    form: str, folded: bool, terms: Floats, k: int, v: Lanes, y: Lanes, centre: np.float32, gain: np.float32
) -> tuple[Lanes, Lanes]:
    """I/v and dI/dv, from terms[k]."""
    variable = square_root(larger(v, ZERO - v)) if folded else v
    chord, derivative = polynomial(form, terms, k, v, variable * gain - centre * gain, y)
    return chord, chord + derivative * (variable * (gain / 2 if folded else gain))
