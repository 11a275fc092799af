"""The smallest polynomial, in the form that `cosim.kernels.cells` evaluates, that matches measured currents."""

from dataclasses import dataclass

import numpy as np

from cosim.kernels.cells import CellPolynomial

MOST_VOLTAGE_TERMS, MOST_SENSE_POWERS, MOST_STATE_TERMS, MOST_TERMS = 17, 9, 13, 90


@dataclass(frozen=True)
class Samples:
    """Currents[point, state] at voltages (v, y)[point] and conductances g[state], in the kernels' units.

    They are fitted as `factor[state]` times the polynomial, with errors relative to `scale[point, state]`.
    """

    v: np.ndarray
    y: np.ndarray
    g: np.ndarray
    factor: np.ndarray
    currents: np.ndarray
    scale: np.ndarray


def fit(samples: Samples, target: float) -> CellPolynomial:
    """A polynomial whose worst error is below `target` or, if none is, the best that was found."""
    centre, gain = _centred(samples.v)
    counts, coefficients = _fit_voltages(samples, centre, gain, 0.8 * target)
    candidates = []
    for cost in range(1, MOST_STATE_TERMS + 3):
        for roots in range(3):
            if 1 <= (terms := cost - roots) <= MOST_STATE_TERMS:
                state_centre, state_gain = _centred(root := samples.g ** (0.5**roots))
                powers = np.vander((root - state_centre) * state_gain, terms)
                table = np.linalg.lstsq(powers, coefficients.T)[0].T.astype(np.float32, order="C")
                cell = CellPolynomial(
                    table, np.array(counts[::-1]), roots, state_centre, state_gain, centre, gain
                )
                candidates.append((errors(cell, samples).max(), cell))
                if candidates[-1][0] <= target:
                    return cell
    least = min(error for error, _ in candidates)
    return next(cell for error, cell in candidates if error <= 1.05 * least)


def predict(cell: CellPolynomial, samples: Samples) -> np.ndarray:
    t = (samples.g ** (0.5**cell.roots) - cell.state_centre) * cell.state_gain
    terms = _terms(samples, list(cell.counts[::-1]), cell.centre, cell.gain)
    return terms @ cell.table @ np.vander(t, cell.table.shape[1]).T * samples.factor


def errors(cell: CellPolynomial, samples: Samples) -> np.ndarray:
    return np.abs(predict(cell, samples) - samples.currents) / samples.scale


def _centred(values: np.ndarray) -> tuple[np.float32, np.float32]:
    """The centre and gain that map these values onto [-1, 1]."""
    return np.float32((values.max() + values.min()) / 2), np.float32(2 / np.ptp(values))


def _terms(samples: Samples, counts: list[int], centre: np.float32, gain: np.float32) -> np.ndarray:
    """[point, term], where counts[m] terms go with y**m."""
    w = (samples.v - centre) * gain
    groups = [
        np.vander(w, count) * (samples.v * samples.y**m)[:, np.newaxis] for m, count in enumerate(counts)
    ]
    return np.hstack(groups[::-1])


def _fit_voltages(
    samples: Samples, centre: np.float32, gain: np.float32, target: float
) -> tuple[list[int], np.ndarray]:
    """Adds the most useful terms until the target is met. Returns the counts and coefficients[term, state]."""
    wanted, scale = samples.currents / samples.factor, samples.scale / samples.factor
    weights = 1 / scale.min(axis=1, keepdims=True)

    def attempt(counts: list[int]) -> tuple[list[int], np.ndarray, np.ndarray]:
        terms = _terms(samples, counts, centre, gain)
        coefficients = np.linalg.lstsq(terms * weights, wanted * weights, rcond=1e-9)[0]
        return counts, coefficients, (terms @ coefficients - wanted) / scale

    counts, coefficients, misfit = attempt([1])
    while np.abs(misfit).max() > target and sum(counts) < MOST_TERMS:
        attempts = [attempt(grown) for grown in _grown(counts, np.ptp(samples.y) > 0)]
        gains = [
            np.log(_size(misfit) / _size(new)) / (sum(grown) - sum(counts)) for grown, _, new in attempts
        ]
        if not gains or max(gains) < 1e-3:
            break
        counts, coefficients, misfit = attempts[int(np.argmax(gains))]
    return counts, coefficients


def _size(misfit: np.ndarray) -> float:
    return float(np.linalg.norm(misfit)) + 1e-30


def _grown(counts: list[int], with_sense: bool) -> list[list[int]]:
    """Each way to add a term, or two: a symmetric device gains nothing from the next power alone."""
    padded = counts + [0] * (with_sense and len(counts) < MOST_SENSE_POWERS)
    return [
        [total for at, count in enumerate(padded) if (total := count + extra * (at == m))]
        for m in range(len(padded))
        for extra in (1, 2)
        if padded[m] + extra <= MOST_VOLTAGE_TERMS
    ]
