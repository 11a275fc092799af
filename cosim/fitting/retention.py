"""A device's `drift`, fitted to cells that were read over time.

In logarithms each cell is a straight line after `start`. Cells count by the square of their conductance, as
they do in the error of a column's current.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from cosim.design import format_quantity
from cosim.design.drift import PowerLaw
from cosim.errors import InputError
from cosim.fitting.block import checked_block, rounded
from cosim.fitting.columns import Columns
from cosim.fitting.histories import glitches, read_histories
from cosim.fitting.model import measured_window
from cosim.fitting.options import Options
from cosim.fitting.result import Estimate, Fit, Points
from cosim.fitting.statistics import held_out, noise_of, rms

STARTS = 40
SIGNIFICANT = 16  # a gain in chi-square: four deviations
SMALL_EXPONENT, SMALL_NOISE = 1e-3, 1e-3
LEAST_NOISE = 1e-4


@dataclass(frozen=True)
class Reads:
    cells: np.ndarray
    times: np.ndarray
    logs: np.ndarray  # of the conductances
    weights: np.ndarray  # of each cell

    def only(self, chosen: np.ndarray) -> Reads:
        return replace(self, cells=self.cells[chosen], times=self.times[chosen], logs=self.logs[chosen])


class Lines:
    """Each cell's own straight line, and the population of their slopes."""

    def __init__(self, reads: Reads, start: float) -> None:
        self.start, cells, weights = start, reads.cells, reads.weights
        ages, counts = self.age(reads.times), np.bincount(cells)
        self.mean_age, self.mean_log = (np.bincount(cells, each) / counts for each in (ages, reads.logs))
        ages, logs = ages - self.mean_age[cells], reads.logs - self.mean_log[cells]
        self.leverage = np.bincount(cells, ages**2)
        self.sloped = self.leverage > 1e-12
        self.exponents = -np.bincount(cells, ages * logs) / np.where(self.sloped, self.leverage, np.inf)
        self.misses = np.sqrt(weights[cells]) * (logs + self.exponents[cells] * ages)
        self.cost = self.misses @ self.misses
        spare = counts - 1 - self.sloped
        self.noise = self.cost / (weights @ spare) if spare.any() else 0.0  # a variance
        self.spare = (weights @ spare) ** 2 / (weights**2 @ spare) if spare.any() else 0.0
        # A cell that was watched only briefly tells little of the population.
        typical = np.quantile(self.leverage[self.sloped], 0.9) if self.sloped.any() else 1.0
        shares = weights * np.minimum(self.leverage / typical, 1) ** 2 * self.sloped
        self.shares = shares / (shares.sum() or 1)
        self.exponent = float(self.shares @ self.exponents)
        self.blur = self.noise * (self.shares / np.maximum(self.leverage, 1e-12)).sum()
        self.population = 1 / ((self.shares**2).sum() or 1)  # how many equal cells these are worth
        scatter = self.shares @ (self.exponents - self.exponent) ** 2
        self.scatter = (
            scatter * self.population / (self.population - 1) if self.population > 1.001 else self.blur
        )

    def age(self, times: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(times, self.start) / self.start)

    def predict(self, cells: np.ndarray, times: np.ndarray) -> np.ndarray:
        """With each exponent drawn towards the mean as far as the noise leaves it in doubt."""
        signal = max(self.scatter - self.blur, 0) * self.leverage
        exponents = self.exponent + (self.exponents - self.exponent) * signal / (signal + self.noise + 1e-30)
        return np.exp(self.mean_log[cells] - exponents[cells] * (self.age(times) - self.mean_age[cells]))


def fit_retention(files: Sequence[Columns], options: Options, notes: list[str]) -> Fit:
    cells, times, measured = read_histories(files)
    if not (np.diff(times)[np.diff(cells) == 0] > 0).any():
        raise InputError("No cell was read at two different times.", hint="Check --time and --cell.")
    if (spoilt := glitches(cells, measured)).any():
        notes.append(f"Single reads that lie far from their neighbours were left out: {spoilt.sum():,}.")
        cells, times, measured = cells[~spoilt], times[~spoilt], measured[~spoilt]
    reads = Reads(cells, times, np.log(measured), np.ones(cells.max() + 1))
    everyone = np.arange(len(reads.weights))
    firsts = Lines(reads, times[times > 0].min() / 2).predict(everyone, np.zeros(len(everyone)))
    reads = replace(reads, weights=(firsts / firsts.max()) ** 2)
    start, left_out = _start(reads), held_out(cells, options.seed)
    lines, rest = Lines(reads, start.value), reads.only(~left_out)
    predicted = np.where(left_out, Lines(rest, _start(rest).value).predict(cells, times), np.nan)
    points = Points(cells, times, measured, lines.predict(cells, times), predicted, rms(measured))
    estimates = _estimates(lines, start, cells)
    if not start.determined:
        notes.append(f"The drift is taken to start at {format_quantity(start.value, 's')}.")
    notes.append(
        f"Cells: {len(everyone):,}, read until {format_quantity(times.max(), 's')}. Later times extrapolate."
    )
    low, high = measured_window(firsts, notes)
    fit = Fit(
        kind="retention",
        estimates=estimates,
        points=points,
        error=points.error,
        misfit=points.misfit,
        keys={},
    )
    values: dict[str, Any] = {name: rounded(estimates[name].value) for name in PowerLaw.declared()}
    try:
        drift = PowerLaw(**values)
    except InputError as error:
        return replace(fit, failure=f"No drift can have these values: {error.message}.")
    keys = {"model": "resistor", "g_min": low, "g_max": high, "drift": drift}
    return checked_block(replace(fit, keys=keys | {"read_noise": estimates["read_noise"].value}), options)


def _start(reads: Reads) -> Estimate:
    """The time at which the lines bend. Where the reads show no bend, it is that of the first."""
    times = np.unique(reads.times)
    if not (later := times[times > 0]).size or (len(later) == 1 and times[0] == 0):
        return Estimate.unknown(min([1.0, *later / 10]), "s")

    def cost(log_start: float) -> float:
        return Lines(reads, math.exp(log_start)).cost

    grid = np.linspace(math.log(later[0] / (1 if times[0] else 1e3)), math.log(later[-1]), STARTS)[:-1]
    best, apart = grid[np.argmin([cost(each) for each in grid])], grid[1] - grid[0]
    best = minimize_scalar(cost, bounds=(max(best - apart, grid[0]), min(best + apart, grid[-1]))).x
    lines = Lines(reads, math.exp(best))
    unit = max(lines.cost, LEAST_NOISE**2 * reads.weights[reads.cells].sum()) / max(lines.spare, 1e-9)
    if times[0] and cost(grid[0]) - lines.cost < SIGNIFICANT * unit:
        return Estimate.unknown(later[0], "s")
    rise = min(cost(best - 0.3), cost(best + 0.3)) - lines.cost
    return Estimate.judged(lines.start, "s", lines.start * 0.3 * math.sqrt(unit / max(rise, 1e-12 * unit)))


def _estimates(lines: Lines, start: Estimate, cells: np.ndarray) -> dict[str, Estimate]:
    several, doubt = lines.population > 1.001, math.sqrt(lines.scatter / lines.population)
    exponent = Estimate(lines.exponent, "")
    if several or lines.spare:
        exponent = Estimate.judged(lines.exponent, "", doubt, SMALL_EXPONENT)
    spread, noise = Estimate.unknown(math.sqrt(lines.scatter) * several, ""), Estimate.unknown(0.0, "%")
    if lines.spare and several:  # Two reads of each cell cannot tell its own exponent from noise.
        doubt = lines.scatter * math.sqrt(2 / (lines.population - 1))
        spread = Estimate.root(lines.scatter - lines.blur, "", doubt, SMALL_EXPONENT)
    if lines.spare:
        # Residuals that follow each other are a bend that the law lacks, and no noise.
        rough = (noise_of(lines.misses, cells) / (rms(lines.misses) or 1)) ** 2
        variance = lines.noise * (rough if rough < 1 - math.sqrt(SIGNIFICANT / lines.spare) else 1)
        noise = Estimate.root(variance, "%", variance * math.sqrt(2 / lines.spare), SMALL_NOISE)
    return {"exponent": exponent, "spread": spread, "start": start, "read_noise": noise}
