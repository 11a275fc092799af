"""Many reads of a row-driven tile whose cells stand still, by shooting.

A march is an exact solution of the tile, but for drivers and sense nodes that miss their voltages. The misses
correct the open ends, through one approximate Jacobian for the whole batch: each wire on its own, and a few
smooth modes through which the wires load each other. A passive network keeps each column's error below its
admittance times the range of the misses, and a vector is done when that bound is met. Its answer does not
depend on the other vectors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.batch.march import AMPS, VOLTS, WIRE, lay_out_march, marcher
from cosim.kernels.cells import Linearised
from cosim.kernels.compiler import call_at, inlined, kernel
from cosim.kernels.lanes import WIDTH, ZERO, Floats, larger, load, smaller, spread, store, zeros
from cosim.kernels.layout import FAINTEST, Technology
from cosim.kernels.sense import LOSS, POWER, VOLTAGE, is_ideal, sensed

MODES = 4  # along the rows, and as many along the columns
MOST_MARCHES = 20
ROUNDING = 2.0**-23  # of a voltage, in each segment
# Of a wire: the voltage at its open end, that which its other end should have, and by how much it misses.
START, GOAL, MISS = END = range(3)
# Of a vector: 1 until it is done, its bound on the error, and the power from its drivers.
MOVING, BOUND, DRIVE = VECTOR = range(3)


class Shooting(NamedTuple):
    """What a tile's reads share, and their working memory."""

    march: int  # its address
    rows: int
    terms: Floats  # [cell, term]
    direct: Floats  # [wire], the change at its open end for a unit change at the other
    admittance: Floats  # [wire], at that other end
    sensitivity: np.float32  # the most that a column's current changes with the range of the misses
    shapes: Floats  # [wire, MODES], of the modes of its own side
    coupling: Floats  # [wire, 2 * MODES], what each mode of the misses adds to its correction
    amplified: bool
    wires: Floats  # [wire, quantity, WIDTH]
    ends: Floats  # [wire, quantity, WIDTH]
    modes: Floats  # [2 * MODES, WIDTH]
    vectors: Floats  # [quantity, WIDTH]


def prepare(
    technology: Technology, cell: Linearised, stored: Floats, rows: NDArray, most_growth: float
) -> Shooting | None:
    """For the tile's columns of `stored`, and the `places` of its rows.

    None if the wires are too long to be marched in float32, or a voltage grows too much along one.
    """
    count = len(rows) + len(stored)
    if max(len(rows), len(stored)) * ROUNDING > technology.tolerance:
        return None
    shapes = np.vstack([_cosines(len(rows)), _cosines(len(stored))])
    modes = np.zeros((count, 2 * MODES), np.float32)
    modes[: len(rows), :MODES], modes[len(rows) :, MODES:] = np.split(shapes, [len(rows)])
    terms = np.empty((len(rows) * len(stored), len(cell.typical)), np.float32)
    wires, alone = zeros(count, len(WIRE)), np.zeros((count, len(WIRE)), np.float32)
    wires[:, VOLTS, : 2 * MODES], alone[:, VOLTS] = modes, 1
    lay_out_march(stored, rows, cell.typical, technology.wire, terms, wires, alone)
    if not alone[:, VOLTS].max() <= most_growth:
        return None
    direct, responses = np.reciprocal(alone[:, VOLTS]), wires[:, VOLTS, : 2 * MODES]
    admittance = alone[:, AMPS] * direct
    # With this coupling, the correction is exact for the misses that a mode causes.
    among_modes = modes.T @ responses + np.diag(~modes.any(axis=0))
    coupling = (modes - direct[:, np.newaxis] * responses) @ np.linalg.inv(among_modes)
    return Shooting(
        march=marcher(technology.selected),
        rows=len(rows),
        terms=terms,
        direct=direct,
        admittance=admittance,
        sensitivity=cell.steepness * admittance[len(rows) :].max(),
        shapes=shapes,
        coupling=coupling.astype(np.float32),
        amplified=not is_ideal(technology.sense),
        wires=wires,
        ends=zeros(count, len(END)),
        modes=zeros(2 * MODES),
        vectors=zeros(len(VECTOR)),
    )


def _cosines(count: int) -> Floats:
    """[wire, mode], with 0 for the modes that so few wires do not have."""
    mode = np.arange(MODES)
    return (np.cos(np.outer(np.arange(count) + 0.5, mode) * np.pi / count) * (mode < count)).astype(
        np.float32
    )


@kernel
def shoot(
    technology: Technology,
    tile: Shooting,
    inputs: Floats,
    top: int,
    currents: Floats,
    left: int,
    joules: NDArray[np.float64],
) -> None:
    """From inputs[vector, top:], adds to currents[vector, left:] and joules[vector]. NaN joules failed."""
    wires, ends, rows, sense = tile.wires, tile.ends, tile.rows, technology.sense
    resting, cell = sensed(sense, VOLTAGE, ZERO, ZERO), technology.selected
    for first in range(0, len(inputs), WIDTH):
        vectors = min(WIDTH, len(inputs) - first)
        for lane in range(WIDTH):
            vector = inputs[first + min(lane, vectors - 1), top:]
            for row in range(rows):
                ends[row, GOAL, lane] = vector[row]
        for wire in range(len(wires)):
            goal = load(ends, (wire, GOAL)) if wire < rows else spread(resting)
            store(ends, (wire, START), ZERO)
            store(ends, (wire, GOAL), goal)
            store(ends, (wire, MISS), ZERO - goal)
        store(tile.vectors, (MOVING,), 1)
        for _ in range(MOST_MARCHES):
            _correct(tile)
            call_at(
                tile.march,
                tile.terms,
                wires,
                rows,
                technology.wire,
                technology.lowest,
                cell.centre,
                cell.gain,
            )
            if _is_done(technology, tile):
                break
        for lane in range(vectors):
            power = np.float32(np.nan) if tile.vectors[MOVING, lane] else tile.vectors[DRIVE, lane]
            for wire in range(rows, len(wires)):
                shunt = tile.admittance[wire]
                current = wires[wire, AMPS, lane] + shunt * ends[wire, MISS, lane]
                if tile.amplified:
                    source = current + shunt * ends[wire, GOAL, lane]
                    current -= sensed(sense, LOSS, source, shunt)
                    power += sensed(sense, POWER, source, shunt)
                currents[first + lane, left + wire - rows] += current
            joules[first + lane] += technology.steady_energy * power


@inlined
def _correct(tile: Shooting) -> None:
    """Moves the open ends against the misses, and starts the wires there."""
    ends, modes, moving = tile.ends, tile.modes, load(tile.vectors, (MOVING,))
    for mode in range(2 * MODES):
        store(modes, (mode,), ZERO)
    for wire in range(len(ends)):
        miss, side = load(ends, (wire, MISS)), MODES * (wire >= tile.rows)
        for mode in range(MODES):
            store(modes, (side + mode,), load(modes, (side + mode,)) + miss * load(tile.shapes, (wire, mode)))
    for wire in range(len(ends)):
        step = load(ends, (wire, MISS)) * load(tile.direct, (wire,))
        for mode in range(2 * MODES):
            step = step + load(modes, (mode,)) * load(tile.coupling, (wire, mode))
        start = load(ends, (wire, START)) - step * moving
        store(ends, (wire, START), start)
        store(tile.wires, (wire, VOLTS), start)
        store(tile.wires, (wire, AMPS), ZERO)


@inlined
def _is_done(technology: Technology, tile: Shooting) -> bool:
    """Finds the misses, and stops each vector that is within the bound."""
    wires, ends = tile.wires, tile.ends
    if tile.amplified:
        for wire in range(tile.rows, len(wires)):
            shunt = tile.admittance[wire]
            for lane in range(WIDTH):
                source = wires[wire, AMPS, lane] + shunt * wires[wire, VOLTS, lane]
                ends[wire, GOAL, lane] = sensed(technology.sense, VOLTAGE, source, shunt)
    low = high = power = spread(0)
    largest = spread(technology.floor * FAINTEST)
    for wire in range(len(wires)):
        goal, current = load(ends, (wire, GOAL)), load(wires, (wire, AMPS))
        miss = load(wires, (wire, VOLTS)) - goal
        store(ends, (wire, MISS), miss)
        low, high = smaller(low, miss), larger(high, miss)
        if wire < tile.rows:
            power, largest = power + goal * current, larger(largest, goal * technology.floor)
        else:
            largest = larger(largest, larger(current, ZERO - current))
    store(tile.vectors, (DRIVE,), power)  # a NaN in any cell ends up here
    store(tile.vectors, (BOUND,), (high - low) * tile.sensitivity / largest)
    done = True
    for lane in range(WIDTH):
        within = tile.vectors[BOUND, lane] <= technology.tolerance
        tile.vectors[MOVING, lane], done = not within, done & within
    return done
