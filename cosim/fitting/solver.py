"""Solving a problem from afar, with weights that follow the noise, and how sure the answer is."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cosim.errors import InputError
from cosim.fitting.problem import Free, Prediction, Problem
from cosim.fitting.result import Estimate
from cosim.fitting.statistics import correlation_factor, held_out, rms

STARTS, DESCENTS, START_SPREAD = 24, 3, 2.0
SEARCH_POINTS, SEARCH_CURVES = 600, 24
LEAST_NOISE = 1e-3  # as a share of a value, however clean the data
NOISE_FLOORS = np.logspace(-5, 2, 22)  # where noise stops being a share of the value, over the data's size


@dataclass(frozen=True)
class Solution:
    """`predicted` holds what a fit to the other points gives for each held-out one, and else NaN."""

    problem: Problem
    coordinates: np.ndarray
    covariance: np.ndarray
    states: np.ndarray
    fitted: np.ndarray
    predicted: np.ndarray

    @property
    def parameters(self) -> dict[str, float]:
        return self.problem.parameters(self.coordinates)

    @property
    def estimates(self) -> dict[str, Estimate]:
        found, errors = {}, np.sqrt(np.diag(self.covariance))
        for free, at, error in zip(self.problem.free, self.coordinates, errors, strict=True):
            value = free.at(at)
            found[free.name] = Estimate.judged(
                value, free.unit, error * (free.step or abs(value)), free.step / 10
            )
        return found

    def derived(self, value_of: Callable[[Mapping[str, float], np.ndarray], float], unit: str) -> Estimate:
        """Something that follows from the parameters and the states."""

        def at(coordinates: np.ndarray) -> float:
            return value_of(self.problem.parameters(coordinates), self.problem.states(coordinates))

        steps = 1e-3 * np.eye(len(self.coordinates))
        slopes = (
            np.array([at(self.coordinates + step) - at(self.coordinates - step) for step in steps]) / 2e-3
        )
        return Estimate.judged(at(self.coordinates), unit, math.sqrt(abs(slopes @ self.covariance @ slopes)))


def solve(
    predict: Prediction,
    free: Sequence[Free],
    measured: np.ndarray,
    curves: np.ndarray,
    seed: int,
    held: float | None = None,
    centred: bool = False,
) -> Solution:
    """See `Problem`. The points of a curve are in the order of their measurement."""
    left_out, points = held_out(curves, seed), np.arange(len(curves))
    if (spare := len(curves) - left_out.sum() - len(free) - (curves.max() + 1) * (held is None)) < 0:
        raise InputError(f"{len(curves)} points are too few for this fit: it needs {1 - spare} more.")
    weights = np.full(len(curves), 100 / rms(measured))
    problem = Problem(predict, free, measured, curves, points, weights, held, centred)
    coordinates = _search(problem)
    for _ in range(2):
        fitted = problem.values(coordinates, problem.states(coordinates))
        if not np.isfinite(fitted).all():
            hint = "Start it nearer to the data, as in --model 'file(\"cell.va\", a = 1 mA)'."
            raise InputError("The model has no finite value at some of the points.", hint=hint)
        problem = replace(problem, weights=1 / _deviations(measured, fitted))
        coordinates = problem.descend(coordinates)[1]
    rest = problem.only(~left_out)
    blind = rest.descend(coordinates)[1]
    predicted = np.where(left_out, problem.values(blind, rest.states(blind)), np.nan)
    states = problem.states(coordinates)
    covariance = _covariance(problem, coordinates, states)
    return Solution(problem, coordinates, covariance, states, problem.values(coordinates, states), predicted)


def _search(problem: Problem) -> np.ndarray:
    """Descends on some of the points, from the model's own values and from the best of many others."""
    random = np.random.default_rng(0)
    some = problem.curves % (problem.curves.max() // SEARCH_CURVES + 1) == 0
    problem = problem.only(some & (random.random(len(some)) < SEARCH_POINTS / some.sum()))
    starts = problem.inside(START_SPREAD * random.standard_normal((STARTS, len(problem.free))))
    costs = [rms(problem.residuals(start, problem.states(start))) for start in starts if len(start)]
    chosen = [np.zeros(len(problem.free)), *starts[np.argsort(costs)[: DESCENTS - 1]]]
    return min((problem.descend(start, 1e-4) for start in chosen), key=lambda found: found[0])[1]


def _deviations(measured: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Each point's noise: the likeliest mix of a constant and a share of its value."""

    def scaled(floor: float) -> np.ndarray:
        shape = np.hypot(floor * rms(measured), fitted)
        return shape * max(rms((measured - fitted) / shape), LEAST_NOISE / math.hypot(floor, 1))

    return min(map(scaled, NOISE_FLOORS), key=lambda deviations: np.log(deviations).sum())


def _covariance(problem: Problem, coordinates: np.ndarray, states: np.ndarray) -> np.ndarray:
    """From the data alone. Residuals that follow each other count as fewer points."""
    if not problem.free:
        return np.zeros((0, 0))
    count = len(problem.points)
    _, sizes, directions = np.linalg.svd(problem.jacobian(coordinates, states)[:count], full_matrices=False)
    spare = count - len(problem.free) - len(states) * (problem.held is None)
    residuals = problem.residuals(coordinates, states)[:count]
    factor = correlation_factor(residuals, problem.curves) if rms(residuals) > 0.5 else 1.0
    return factor * count / max(spare, 1) * (directions.T / (sizes**2 + 1e-6)) @ directions
