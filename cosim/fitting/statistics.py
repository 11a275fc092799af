"""Small statistics over points that belong to curves, which are numbered from 0 and stand together."""

import math

import numpy as np

HELD_OUT_EVERY = 5
DEVIATION_PER_MEDIAN = 1.4826  # of the sizes of normal errors


def rms(values: np.ndarray) -> float:
    return math.sqrt(np.mean(np.square(values))) if np.size(values) else math.nan


def held_out(curves: np.ndarray, seed: int) -> np.ndarray:
    """A seeded fifth of each curve's points, and never its only one."""
    order = np.lexsort((np.random.default_rng(seed).random(len(curves)), curves))
    ranks = np.empty(len(curves), int)
    ranks[order] = np.arange(len(curves)) - np.searchsorted(curves[order], curves[order])
    return ((ranks + curves) % HELD_OUT_EVERY == 0) & (np.bincount(curves)[curves] > 1)


def noise_of(residuals: np.ndarray, curves: np.ndarray) -> float:
    """The part of the residuals that changes from one point to the next."""
    steps = np.diff(residuals)[np.diff(curves) == 0]
    return rms(steps) / math.sqrt(2) if len(steps) else 0.0


def correlation_factor(residuals: np.ndarray, curves: np.ndarray) -> float:
    """How many neighbouring points tell as much as one independent point."""
    apart = (noise_of(residuals, curves) / rms(residuals)) ** 2  # 1 less the correlation of neighbours
    return float(np.clip(2 / max(apart, 1e-9) - 1, 1, len(curves) / (curves.max() + 1)))


def numbered(*keys: np.ndarray) -> np.ndarray:
    """Numbers from 0, equal where all the keys are."""
    return np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()


def turns_of(values: np.ndarray, swing: float) -> list[int]:
    """The first index, each extreme that a swing back follows, and the last. Empty with no swing."""
    turns, way, ends = [0], 0, {1: 0, -1: 0}
    for at, value in enumerate(values):
        for side, end in ends.items():
            if side * (value - values[end]) > 0:
                ends[side] = at
        for side in (way,) if way else (1, -1):
            if side * (values[ends[side]] - value) > swing:
                turns += [ends[side]] * bool(way)
                way, ends = -side, {1: at, -1: at}
                break
    return [*turns, len(values) - 1] if way else []
