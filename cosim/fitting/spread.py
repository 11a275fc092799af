"""Programming error, read noise and stuck cells, from many cells at one level or more.

Deviations are shares of the conductance. Levels count by the square of theirs, as they do in the error of a
column's current.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import median
from scipy.special import ndtri

from cosim.design import format_quantity
from cosim.errors import InputError
from cosim.fitting.block import checked_block
from cosim.fitting.columns import Columns
from cosim.fitting.levels import Levels, read_levels
from cosim.fitting.model import measured_window
from cosim.fitting.options import Options
from cosim.fitting.result import Estimate, Fit, Points
from cosim.fitting.statistics import DEVIATION_PER_MEDIAN, held_out, numbered, rms

FEWEST_WRITES = 10
OUTLYING = 5  # deviations
FEWEST_AT_LEVEL = 20  # for a level to have a deviation of its own
BROKEN = 2.0  # a factor beyond an end of the window
LEAST_OFFSET = 0.25  # deviations. Less adds under 3 % to one.
SMALL_SHARE, SMALL_STUCK = 1e-3, 0.05


def fit_spread(files: Sequence[Columns], options: Options, notes: list[str]) -> Fit:
    data = read_levels(files)
    if (count := data.writes.max() + 1) < FEWEST_WRITES:
        raise InputError(f"A spread needs at least {FEWEST_WRITES} programmed cells, and there are {count}.")
    if not data.aims.any():
        raise InputError("Most of the cells have a conductance of 0.")
    data = _without_offset(data, notes)
    levels = numbered(data.aims)
    if not data.targeted and 2 * (levels.max() + 1) > count:
        raise InputError("Most levels have a single cell.", hint="If they are conductances, use --target.")
    notes.append(f"Cells: {data.cells.max() + 1:,}. Writes: {count:,}. Levels: {levels.max() + 1:,}.")
    low, high = measured_window(data.aims, notes, margin=0)
    (stuck_low, at_low), (stuck_high, at_high) = (_stuck(data, levels, way, notes) for way in (-1, 1))
    sound = ~(at_low | at_high)
    noise = _read_noise(data, sound, notes)
    error = _programming_error(data, sound, noise.value)
    estimates = {
        "programming_error": error,
        "read_noise": noise,
        "stuck_low": stuck_low,
        "stuck_high": stuck_high,
    }
    _note_unlike_levels(data, levels, sound, notes)
    points = _quantiles(data, levels, sound, options.seed)
    keys = {"model": "resistor", "g_min": low, "g_max": high}
    keys |= {name: each.value for name, each in estimates.items()}
    estimates |= {"g_min": Estimate(low, "S", determined=low in data.aims), "g_max": Estimate(high, "S")}
    fit = Fit(
        kind="spread", estimates=estimates, points=points, error=points.error, misfit=points.misfit, keys=keys
    )
    if points.misfit > options.max_misfit:
        return checked_block(fit, options, "One normal spread does not describe these cells. See the plot.")
    return checked_block(fit, options, "Give the other end of the window too." * (not levels.any()))


def _without_offset(data: Levels, notes: list[str]) -> Levels:
    """A share by which all cells miss their targets is no random error."""
    if not data.targeted:
        return data
    gain = float(np.median(ratios := data.conductances / data.aims))
    scatter = DEVIATION_PER_MEDIAN * np.median(np.abs(ratios - gain))
    least = scatter * max(LEAST_OFFSET, OUTLYING / math.sqrt(data.writes.max() + 1))
    if not gain or abs(gain - 1) <= least:
        return data
    side = "above" if gain > 1 else "below"
    notes.append(
        f"Cells lie {format_quantity(abs(gain - 1), '%', 3)} {side} their targets. "
        "That moves g_min and g_max, and is no part of programming_error."
    )
    return replace(data, aims=gain * data.aims)


def _stuck(data: Levels, levels: np.ndarray, way: int, notes: list[str]) -> tuple[Estimate, np.ndarray]:
    """The share of cells that lay at one end whenever they were written far from it, and their reads."""
    end = data.aims.max() if way > 0 else data.aims.min() * (levels.max() > 0)
    misses, counts = np.abs(data.conductances - data.aims), np.bincount(levels)
    own = np.asarray(median(misses, levels, np.arange(len(counts))))[levels]
    shared = np.median(misses / np.maximum(data.aims, 1e-30)) * data.aims
    far = OUTLYING * DEVIATION_PER_MEDIAN * np.where(counts[levels] < FEWEST_AT_LEVEL, shared, own)
    telling = np.abs(end - data.aims) > far
    # A short or an open shows even where the cell was written to that end.
    outside = (way * (data.conductances - end * BROKEN**way) > 0) & (misses > 2 * far)
    broken = np.bincount(data.cells, outside) == np.bincount(data.cells)
    if broken.any():
        fault, key = ("shorted", "g_max") if way > 0 else ("open", "g_min")
        notes.append(
            f"Cells that seem {fault}: {broken.sum():,}. They count as stuck, which is at {key} in a design."
        )
    # An end that is only a few deviations away tells nothing. A cell is there once it is 3/4 of the way.
    there = telling & (way * (data.conductances - end) > -np.abs(end - data.aims) / 4)
    tries, failures = (np.bincount(data.cells, each) for each in (telling, there))
    stuck = (tries > 0) & (failures == tries) | broken
    if not (tested := np.count_nonzero(tries)):
        return Estimate.unknown(broken.mean(), "%"), stuck[data.cells]
    share = min(broken.mean() + (stuck & ~broken).sum() / tested, 1)
    doubt = math.sqrt(max(share * (1 - share), 1 / tested) / tested)
    return Estimate.judged(share, "%", doubt, SMALL_STUCK), stuck[data.cells]


def _read_noise(data: Levels, sound: np.ndarray, notes: list[str]) -> Estimate:
    counts = np.bincount(data.writes)[data.writes]
    if not (repeated := sound & (counts > 1)).any():
        return Estimate.unknown(0.0, "%")
    notes.append("Rows of one cell at one level are taken as reads. If it was written again, give --cycle.")
    means = np.bincount(data.writes, data.conductances)[data.writes] / counts
    squares = (data.conductances - means) ** 2 * counts / np.maximum(counts - 1, 1)
    return _share(squares[repeated], means[repeated])


def _programming_error(data: Levels, sound: np.ndarray, noise: float) -> Estimate:
    first = np.zeros(len(sound), bool)
    first[np.unique(data.writes, return_index=True)[1]] = True
    counts = np.bincount(data.writes)[data.writes]
    means = np.bincount(data.writes, data.conductances)[data.writes] / counts
    squares = (means - data.aims) ** 2 - (noise * means) ** 2 / counts
    return _share(squares[first & sound], data.aims[first & sound])


def _note_unlike_levels(data: Levels, levels: np.ndarray, sound: np.ndarray, notes: list[str]) -> None:
    ends = [sound & (levels == level) for level in (0, levels.max())]
    if min(own.sum() for own in ends) < FEWEST_AT_LEVEL or not data.aims.all():
        return
    shares = {data.aims[own][0]: rms(data.conductances[own] / data.aims[own] - 1) for own in ends}
    if max(shares.values()) > 2 * min(shares.values()):
        found = (f"{format_quantity(x, '%', 3)} at {format_quantity(g, 'S', 3)}" for g, x in shares.items())
        notes.append(f"Cells deviate by {' and '.join(found)}. One share keeps only their total variance.")


def _share(squares: np.ndarray, sizes: np.ndarray) -> Estimate:
    """The root of the squared deviations over that of the squared sizes."""
    if not (total := (sizes**2).sum()):
        return Estimate.unknown(0.0, "%")
    variance = squares.sum() / total
    return Estimate.root(variance, "%", np.linalg.norm(squares - variance * sizes**2) / total, SMALL_SHARE)


def _quantiles(data: Levels, levels: np.ndarray, sound: np.ndarray, seed: int) -> Points:
    """Each read against the value that a normal spread gives to its rank among those of its level."""
    aims, measured, levels = data.aims[sound], data.conductances[sound], numbered(levels[sound])
    if len(aims) < FEWEST_AT_LEVEL * (levels.max() + 1):  # Too few to rank alone, so all are ranked together.
        levels = np.zeros_like(levels)
    order = np.lexsort(((measured - aims) / np.maximum(aims, 1e-30), levels))
    aims, measured, levels = aims[order], measured[order], levels[order]
    scores = ndtri(
        (np.arange(len(levels)) - np.searchsorted(levels, levels) + 0.5) / np.bincount(levels)[levels]
    )
    left_out = held_out(levels, seed)
    fitted, blind = (
        aims * (1 + scores * _share((measured - aims)[used] ** 2, aims[used]).value)
        for used in (slice(None), ~left_out)
    )
    return Points(levels, scores, measured, fitted, np.where(left_out, blind, np.nan), rms(aims))
