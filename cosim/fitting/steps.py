"""The measured step of a pulse against the conductance, as the table of the model `step_table`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression, nnls

from cosim.fitting.ramps import Ramp
from cosim.fitting.result import Estimate, Points

INTERVALS = 16
SAMPLES = 256  # of each ramp
SMOOTHING = 0.02
MOST_SPREAD = 10  # that a memory takes
LAG, BATCHES = 6, 16  # of reads, for the random part of a step
LEAST_STEP = 1e-3  # of the mean step, so that no cell is ever trapped


def table_ends(low: float, high: float) -> dict[str, float]:
    """Steps fade to nothing in the outer intervals, so those lie beyond the data where they can."""
    margin = (high - low) / (INTERVALS - 2)
    return {"g_off": max(low - margin, low / 2), "g_on": high + margin}


def step_table(ramps: Sequence[Ramp], ends: dict[str, float]) -> dict[str, float]:
    """The model's parameters. A way with no ramp mirrors the other."""
    steps = {
        way: _steps(own, ends) for way in (1, -1) if (own := [ramp for ramp in ramps if ramp.way == way])
    }
    up, down = (steps.get(way, steps.get(-way, ())) for way in (1, -1))
    return (
        ends
        | {f"up{at}": step for at, step in enumerate(up)}
        | {f"down{INTERVALS - at}": step for at, step in reversed(list(enumerate(down)))}
    )


def trend(ramp: Ramp) -> tuple[np.ndarray, np.ndarray]:
    """Pulses and conductances of a curve that moves one way only, through the middles of noisy stretches."""
    pooled = isotonic_regression(ramp.conductances, increasing=ramp.way > 0)
    starts = pooled.blocks[:-1]
    return np.add.reduceat(ramp.pulses, starts) / np.diff(pooled.blocks), pooled.x[starts]


def _steps(ramps: Sequence[Ramp], ends: dict[str, float]) -> np.ndarray:
    """As shares of the range, at each knot from the end that these ramps leave. At the last one it is 0."""
    normal, moment = np.zeros((INTERVALS, INTERVALS)), np.zeros(INTERVALS)
    for ramp in ramps:
        pulses, conductances = trend(ramp)
        shares = (conductances - ends["g_off"]) / (ends["g_on"] - ends["g_off"])
        even, apart = np.linspace(pulses[0], pulses[-1], SAMPLES + 1, retstep=True)
        path = np.interp(even, pulses, shares if ramp.way > 0 else 1 - shares)
        knots = INTERVALS * (path[1:] + path[:-1])[:, np.newaxis] / 2
        hats = np.maximum(1 - np.abs(knots - np.arange(INTERVALS)), 0)
        normal, moment = normal + apart * hats.T @ hats, moment + hats.T @ np.diff(path)
    # Neighbours are tied lightly, which also carries the steps on to where no ramp went.
    ties = np.diff(np.eye(INTERVALS), axis=0)
    normal += SMOOTHING * np.median(np.diag(normal)[np.diag(normal) > 0]) * ties.T @ ties
    factor = np.linalg.cholesky(normal)
    steps = nnls(factor.T, np.linalg.solve(factor, moment))[0]
    return np.maximum(steps, LEAST_STEP * steps.mean())


def cycle_spread(points: Points) -> Estimate:
    """The random part of a step, over the step. It adds up along a ramp, unlike the noise of reads."""
    if not (early := _growth(points, 1, LAG)):
        return Estimate.unknown(0.0, "%")
    found = Estimate.root(early[0], "%", early[1], small=0.02)
    # A cell that wanders and comes back seems at first to take random steps.
    late = _growth(points, LAG, LAG**2)
    comes_back = late and late[0] + 2 * late[1] < early[0] / 2
    return replace(found, determined=False) if comes_back or found.value > MOST_SPREAD else found


def _growth(points: Points, near: int, far: int) -> tuple[float, float] | None:
    """How much the residuals spread between these lags, over the squared steps, and its standard error."""
    misses = points.measured - points.fitted
    at = np.flatnonzero(points.curves[far:] == points.curves[:-far])
    if len(at) < BATCHES * far:
        return None
    growth = (misses[at + far] - misses[at]) ** 2 - (misses[at + near] - misses[at]) ** 2
    squares = np.diff(points.fitted) ** 2 / np.maximum(np.diff(points.along), 1)
    expected = np.mean(sum(squares[at + later] for later in range(near, far))) + 1e-300
    variances = np.array([batch.mean() for batch in np.array_split(growth, BATCHES)]) / expected
    return variances.mean(), variances.std(ddof=1) / BATCHES**0.5
