"""Least squares for a few shared parameters and one state for each curve.

The states are eliminated (variable projection), so the time grows with the points and not with the curves.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.optimize import least_squares

REACH = 30.0  # of a logarithmic coordinate
PULL = 0.1  # of a coordinate towards 0, in deviations of one point. It settles only what the data leave open.
CENTRING = 4.0  # the like, of the mean state towards the middle
STATE_GRID, STATE_STEPS, STATE_ACCURACY = 9, 25, 1e-7
NO_VALUE = 1e30  # the residual of a point at which the model has none

# From the values of the parameters to a function of (each point's state, the points' indices).
type Response = Callable[[np.ndarray, np.ndarray], np.ndarray]
type Prediction = Callable[[Mapping[str, float]], Response]


@dataclass(frozen=True)
class Free:
    """A parameter. Its coordinate counts `step`s from `start`, or factors of e if `step` is 0."""

    name: str
    start: float
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    step: float = 0.0

    def at(self, coordinate: float) -> float:
        return self.start + coordinate * self.step if self.step else self.start * math.exp(coordinate)

    @property
    def bounds(self) -> list[float]:
        """Of the coordinate, just inside the range."""
        if self.step:
            return [(self.low - self.start) / self.step + 1e-5, (self.high - self.start) / self.step - 1e-5]
        low, high = sorted(math.log(max(end / self.start, 1e-300)) for end in (self.low, self.high))
        return [max(low, -REACH) + 1e-5, min(high, REACH) - 1e-5]


@dataclass(frozen=True)
class Problem:
    """`curves` numbers each point's curve from 0. States lie in [0, 1], or are all `held`."""

    predict: Prediction
    free: Sequence[Free]
    measured: np.ndarray
    curves: np.ndarray
    points: np.ndarray
    weights: np.ndarray
    held: float | None = None
    centred: bool = False

    def only(self, chosen: np.ndarray) -> Problem:
        parts = {name: getattr(self, name)[chosen] for name in ("measured", "points", "weights")}
        return replace(self, curves=np.unique(self.curves[chosen], return_inverse=True)[1], **parts)

    def parameters(self, coordinates: np.ndarray) -> dict[str, float]:
        return {free.name: free.at(at) for free, at in zip(self.free, coordinates, strict=True)}

    def values(self, coordinates: np.ndarray, states: np.ndarray) -> np.ndarray:
        return self.predict(self.parameters(coordinates))(states[self.curves], self.points)

    def states(self, coordinates: np.ndarray) -> np.ndarray:
        """Each curve's best: from a grid, and then by Gauss-Newton steps that are halved where they fail."""
        count, response = self.curves.max() + 1, self.predict(self.parameters(coordinates))
        if self.held is not None:
            return np.full(count, self.held)
        grid = np.linspace(0, 1, STATE_GRID)
        costs = [self._sums(self._misses(response, np.full(count, state)) ** 2) for state in grid]
        states, reach = grid[np.argmin(costs, axis=0)], np.full(count, grid[1])
        misses = self._misses(response, states)
        for _ in range(STATE_STEPS):
            slopes = self._state_slopes(response, states, misses)
            steps = -self._sums(slopes * misses) / (self._sums(slopes**2) + 1e-300)
            tried = np.clip(states + np.clip(steps, -reach, reach), 0, 1)
            moves, after = np.abs(tried - states), self._misses(response, tried)
            better = self._sums(after**2) <= self._sums(misses**2)
            states, reach = np.where(better, tried, states), np.where(better, reach, moves / 2)
            misses = np.where(better[self.curves], after, misses)
            if moves.max() < STATE_ACCURACY:
                break
        return states

    def residuals(self, coordinates: np.ndarray, states: np.ndarray) -> np.ndarray:
        misses = self._misses(self.predict(self.parameters(coordinates)), states)
        return np.r_[misses, PULL * coordinates, CENTRING * self.centred * (states.mean() - 0.5)]

    def jacobian(self, coordinates: np.ndarray, states: np.ndarray) -> np.ndarray:
        """Of the residuals, with the states following the parameters."""
        response, columns = self.predict(self.parameters(coordinates)), []
        by_state = self._state_slopes(response, states, self._misses(response, states))
        follows = (self.held is None) * (states > 0) * (states < 1) / (self._sums(by_state**2) + 1e-300)
        for unit in np.eye(len(coordinates)):
            up, down = (self.predict(self.parameters(coordinates + h * unit)) for h in (1e-5, -1e-5))
            slopes = (self._misses(up, states) - self._misses(down, states)) / 2e-5
            moves = -self._sums(slopes * by_state) * follows
            slopes += by_state * moves[self.curves]
            columns.append(np.r_[slopes, PULL * unit, CENTRING * self.centred * moves.mean()])
        return np.transpose(columns)

    def descend(self, start: np.ndarray, accuracy: float = 1e-6) -> tuple[float, np.ndarray]:
        """The nearest least cost, and its coordinates."""
        if not self.free:
            return 0.0, start
        states = lru_cache(1)(lambda *coordinates: self.states(np.array(coordinates)))
        found = least_squares(
            lambda at: self.residuals(at, states(*at)),
            self.inside(start),
            lambda at: self.jacobian(at, states(*at)),
            np.transpose([free.bounds for free in self.free]),
            ftol=accuracy,
            max_nfev=100,
        )
        return found.cost, found.x

    def inside(self, coordinates: np.ndarray) -> np.ndarray:
        low, high = np.reshape([free.bounds for free in self.free], (-1, 2)).T
        return np.clip(coordinates, low, high)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.curves, values)

    def _misses(self, response: Response, states: np.ndarray) -> np.ndarray:
        misses = self.weights * (response(states[self.curves], self.points) - self.measured)
        return np.fmax(np.fmin(misses, NO_VALUE), -NO_VALUE)

    def _state_slopes(self, response: Response, states: np.ndarray, misses: np.ndarray) -> np.ndarray:
        steps = np.where(states < 0.5, 1e-7, -1e-7)
        return (self._misses(response, states + steps) - misses) / steps[self.curves]
