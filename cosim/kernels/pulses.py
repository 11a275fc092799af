"""Weights on pairs of devices that whole pulses program, from tables of what ngspice found them to do.

A cell has two states, each scaled to [0, 1], and the first is turned so that the conductance rises with it.
Conductances are in units of g_max. Columns 2j and 2j + 1 hold output j. Each cell is one of a few variants of
the device, which stand for its spread.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.compiler import inlined, kernel
from cosim.kernels.lanes import Floats
from cosim.kernels.noise import Stream, fill_gaussian, next_keys, uniform

type Doubles = NDArray[np.float64]
FIRST, SECOND, ENERGY = range(3)
PULSES, JOULES, LOWEST, HIGHEST = range(4)


class PulseResponse(NamedTuple):
    """Tables are evenly spaced over the states: [variant, second state, first state, FIRST SECOND ENERGY]."""

    set: Doubles  # what one pulse changes, beyond what its time alone would, and its joules
    reset: Doubles
    wait: Doubles  # what one sample's time changes
    conductance: Doubles  # [variant, first state]
    floor: Doubles  # [variant], the conductance below which a cell is not reset
    step: float  # the change of conductance that one pulse is taken to make
    most_pulses: int  # in one sample
    g_min: float
    cycle_spread: float


class PulsedCells(NamedTuple):
    response: PulseResponse
    variants: NDArray[np.uint8]  # [column, row]
    states: Doubles  # [column, row, 2]
    conductances: Floats  # [column, row]
    pulses: NDArray[np.int32]  # [column, row], in the last sample: set pulses count up, reset pulses down
    totals: Doubles  # so far: the PULSES, their JOULES, and the LOWEST and HIGHEST conductance
    stream: Stream
    noise: Floats  # [row], with an even length


@inlined
def _place(state: float, points: int) -> tuple[int, float]:
    """The interval of a table that a state lies in, and how far along it."""
    position = state * (points - 1)
    index = min(max(int(position), 0), points - 2)
    return index, position - index


@inlined
def _look_up(table: Doubles, variant: int, first: float, second: float, quantity: int) -> float:
    (i, u), (k, v) = _place(first, table.shape[2]), _place(second, table.shape[1])
    low = table[variant, k, i, quantity] * (1 - u) + table[variant, k, i + 1, quantity] * u
    high = table[variant, k + 1, i, quantity] * (1 - u) + table[variant, k + 1, i + 1, quantity] * u
    return low + (high - low) * v


@inlined
def _moved(table: Doubles, variant: int, first: float, second: float) -> tuple[float, float]:
    return (
        min(max(first + _look_up(table, variant, first, second, FIRST), 0.0), 1.0),
        min(max(second + _look_up(table, variant, first, second, SECOND), 0.0), 1.0),
    )


@kernel
def request_pulses(cells: PulsedCells, inputs: Floats, steps: Floats) -> None:
    """The pulses for weights[j, i] -= steps[j] * inputs[i], rounded by chance so as to be right on average.

    They first lower the cell that opposes the change, as far as its floor, and then raise the other.
    """
    response = cells.response
    for j in range(len(steps)):
        key, _ = next_keys(cells.stream)
        raised, lowered = (2 * j + 1, 2 * j) if steps[j] > 0 else (2 * j, 2 * j + 1)
        size = abs(steps[j]) * (1 - response.g_min) / response.step
        for i in range(len(inputs)):
            wanted, resets, sets = int(size * inputs[i] + uniform(key, i)), 0, 0
            if wanted:
                above = cells.conductances[lowered, i] - response.floor[cells.variants[lowered, i]]
                below = 1 - cells.conductances[raised, i]
                resets = min(wanted, max(int(above / response.step + 0.5), 0))
                sets = min(wanted - resets, max(int(below / response.step + 0.5), 0))
            cells.pulses[lowered, i] = -min(resets, response.most_pulses)
            cells.pulses[raised, i] = min(sets, response.most_pulses)


@kernel
def scatter_steps(cells: PulsedCells) -> None:
    """Moves each cell by the random part of the steps that its pulses are about to make."""
    response = cells.response
    for j in range(len(cells.pulses) if response.cycle_spread else 0):
        fill_gaussian(cells.stream, cells.noise)
        for i in range(cells.pulses.shape[1]):
            count = cells.pulses[j, i]
            if count:
                first, second = cells.states[j, i, FIRST], cells.states[j, i, SECOND]
                table = response.set if count > 0 else response.reset
                step = _look_up(table, cells.variants[j, i], first, second, FIRST)
                first += step * response.cycle_spread * np.sqrt(abs(count)) * cells.noise[i]
                cells.states[j, i, FIRST] = min(max(first, 0.0), 1.0)


@kernel
def pass_sample(cells: PulsedCells) -> None:
    """Gives each cell its pulses, and lets one sample's time pass."""
    response, count, joules = cells.response, 0, 0.0
    for j in range(len(cells.pulses)):
        for i in range(cells.pulses.shape[1]):
            variant, first, second = (
                cells.variants[j, i],
                cells.states[j, i, FIRST],
                cells.states[j, i, SECOND],
            )
            for _ in range(abs(cells.pulses[j, i])):
                table = response.set if cells.pulses[j, i] > 0 else response.reset
                count, joules = count + 1, joules + _look_up(table, variant, first, second, ENERGY)
                first, second = _moved(table, variant, first, second)
            cells.states[j, i, FIRST], cells.states[j, i, SECOND] = _moved(
                response.wait, variant, first, second
            )
    cells.totals[PULSES] += count
    cells.totals[JOULES] += joules


@kernel
def sense_states(cells: PulsedCells, weights: Floats) -> None:
    """Brings the conductances and weights[output, input] up to date with the states."""
    table, lowest, highest = cells.response.conductance, cells.totals[LOWEST], cells.totals[HIGHEST]
    for j in range(len(cells.states)):
        for i in range(cells.states.shape[1]):
            at, share = _place(cells.states[j, i, FIRST], table.shape[1])
            variant = cells.variants[j, i]
            cells.conductances[j, i] = g = table[variant, at] * (1 - share) + table[variant, at + 1] * share
            lowest, highest = min(lowest, g), max(highest, g)
    cells.totals[LOWEST], cells.totals[HIGHEST] = lowest, highest
    scale = np.float32(1 / (1 - cells.response.g_min))
    for j in range(len(weights)):
        for i in range(weights.shape[1]):
            weights[j, i] = (cells.conductances[2 * j, i] - cells.conductances[2 * j + 1, i]) * scale
