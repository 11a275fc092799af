"""Tables over the two states, [second, first, quantity], on even grids from 0 to 1."""

from collections.abc import Callable

import numpy as np
import scipy  # It loads each part at first use, and most runs need none.
from numpy.typing import ArrayLike

type Shape = tuple[int, int]


def grid_points(shape: Shape) -> np.ndarray:
    """[second, first, 2]: the first and the second state."""
    return np.stack(np.meshgrid(np.linspace(0, 1, shape[1]), np.linspace(0, 1, shape[0])), axis=-1)


def resampled(table: np.ndarray, shape: Shape) -> np.ndarray:
    """By cubic splines, or by lines and parabolas where an axis has too few points."""
    for axis, count in enumerate(shape):
        spline = scipy.interpolate.CubicSpline(np.linspace(0, 1, table.shape[axis]), table, axis)
        table = spline(np.linspace(0, 1, count))
    return np.ascontiguousarray(table)


def refined(
    measure: Callable[[Shape], np.ndarray], shape: Shape, largest: Shape, tolerance: float, least: ArrayLike
) -> tuple[np.ndarray, np.ndarray, float]:
    """Measures ever finer grids, until every other point is predicted from the rest or the grid is `largest`.

    Returns the table, those predictions and their worst error, over each quantity's largest size or `least`.
    """
    while True:
        table = measure(shape)
        scale = np.maximum(np.abs(table).max(axis=(0, 1)), least)
        halves = table[::2], table[:, ::2]
        misses = [(np.abs(resampled(half, shape) - table) / scale).max() > tolerance / 2 for half in halves]
        second, first = (
            min(2 * n - 1, most) if miss else n for n, most, miss in zip(shape, largest, misses, strict=True)
        )
        if (second, first) == shape:
            predicted = resampled(table[::2, ::2], shape)
            return table, predicted, (np.abs(predicted - table) / scale).max()
        shape = second, first


def drift(rates: np.ndarray, seconds: float) -> np.ndarray:
    """The change of both states in that time, from their rates: a very short step, doubled many times."""
    points, last = grid_points(rates.shape[:2]), np.array(rates.shape[1::-1]) - 1
    steepest = max(
        np.abs(np.diff(rates, axis=1)).max() * last[0], np.abs(np.diff(rates, axis=0)).max() * last[1]
    )
    doublings = int(np.ceil(np.log2(max(steepest * seconds * 1e4, 1))))
    change = rates * (seconds / 2.0**doublings)
    for _ in range(doublings):
        first, second = np.moveaxis(np.clip(points + change, 0, 1) * last, -1, 0)
        further = [
            scipy.ndimage.map_coordinates(change[..., state], [second, first], order=1) for state in range(2)
        ]
        change = change + np.stack(further, axis=-1)
    return change
