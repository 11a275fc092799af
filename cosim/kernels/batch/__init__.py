"""Many reads of a row-driven array whose cells stand still, tile by tile."""

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.batch.shooting import prepare, shoot
from cosim.kernels.batch.transfer import LEAST_RESISTANCE, MOST_WIRES, Transfers
from cosim.kernels.cells import Linearised
from cosim.kernels.lanes import Floats
from cosim.kernels.layout import Array, places
from cosim.kernels.sense import is_ideal

# Of a voltage along one wire. Rounding errors grow as much, and shooting fails more and more often.
MOST_GROWTH, MOST_GROWTH_IN_RESISTORS = 100, 10


def read_batch(
    array: Array,
    cell: Linearised,
    transfers: Transfers,
    inputs: Floats,
    currents: list[Floats],
    joules: NDArray[np.float64],
) -> None:
    """Adds to currents[row of tiles][vector, column] and joules[vector], which is NaN for those that fail."""
    technology, exact = array.technology, _has_exact_solution(array)
    for band, top in enumerate(range(0, inputs.shape[1], array.tile_rows)):
        rows = places(array, band)
        for left in range(0, len(array.stored), array.tile_columns):
            stored = array.stored[left : left + array.tile_columns]
            if tile := prepare(
                technology, cell, stored, rows, MOST_GROWTH_IN_RESISTORS if exact else MOST_GROWTH
            ):
                shoot(technology, tile, inputs, top, currents[band], left, joules)
            elif exact:
                conductances, volts = stored[:, rows[:, 0], 0, rows[:, 1]].T, inputs[:, top : top + len(rows)]
                drawn, sensed = transfers.of(conductances, float(technology.wire))
                currents[band][:, left : left + len(stored)] += volts @ sensed
                joules += technology.steady_energy * np.sum(volts @ drawn * volts, axis=1)
            else:
                joules[:] = np.nan
                return


def _has_exact_solution(array: Array) -> bool:
    technology = array.technology
    linear = len(technology.selected.table) == 1 and is_ideal(technology.sense)
    return (
        linear
        and bool(technology.wire > LEAST_RESISTANCE)
        and max(array.tile_rows, array.tile_columns) <= MOST_WIRES
    )
