"""The smallest polynomial, in the form of `cosim.kernels.cells`, that matches measured currents."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from cosim.kernels.cells import CellPolynomial, Linearised

MOST_VOLTAGE_TERMS, MOST_SENSE_POWERS, MOST_STATE_TERMS, MOST_TERMS = 17, 9, 13, 90
TYPICAL_VOLTAGE = 0.5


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
    candidates = []
    for cell in chain(_candidates(samples, target, folded=False), _candidates(samples, target, folded=True)):
        candidates.append((errors(cell, samples).max(), cell))
        if candidates[-1][0] <= target:
            return cell
    least = min(error for error, _ in candidates)
    return next(cell for error, cell in candidates if error <= 1.05 * least)


def _candidates(samples: Samples, target: float, folded: bool) -> Iterator[CellPolynomial]:
    """One fit over the voltages, with ever dearer fits of its coefficients over the conductance."""
    variable = _variable(samples.v, folded)
    centre, gain = _centred(variable)
    sides = [side for side in _sides(samples.v, folded) if side.any()]
    fits = [_fit_voltages(samples, side, (variable - centre) * gain, 0.8 * target) for side in sides]
    counts, coefficients = (np.concatenate(parts) for parts in zip(*fits, strict=True))
    for cost in range(1, MOST_STATE_TERMS + 3):
        for roots in range(3):
            if 1 <= (terms := cost - roots) <= MOST_STATE_TERMS:
                state_centre, state_gain = _centred(root := samples.g ** (0.5**roots))
                powers = np.vander((root - state_centre) * state_gain, terms)
                table = np.linalg.lstsq(powers, coefficients.T)[0].T.astype(np.float32, order="C")
                forward_groups = len(fits[0][0]) * folded
                yield CellPolynomial(
                    table, counts, forward_groups, roots, state_centre, state_gain, centre, gain
                )


def predict(cell: CellPolynomial, samples: Samples) -> np.ndarray:
    t = (samples.g ** (0.5**cell.roots) - cell.state_centre) * cell.state_gain
    return _basis(cell, samples.v, samples.y) @ _coefficients(cell, t) * samples.factor


def linearised(cell: CellPolynomial, lowest: float) -> Linearised:
    """Of a row-driven cell, with each side between `lowest` and 1."""
    typical = _basis(cell, np.array([TYPICAL_VOLTAGE]), np.zeros(1))[0] / TYPICAL_VOLTAGE
    coefficients, step = _coefficients(cell, np.linspace(-1, 1, 9)), 1e-4
    top, y = (side.ravel() for side in np.meshgrid(*[np.linspace(lowest, 1 - step, 17)] * 2))
    start = _basis(cell, top - y, y)
    moved = np.array([_basis(cell, top + step - y, y), _basis(cell, top - y - step, y + step)])
    ratios = (moved - start) @ coefficients / (step * typical @ coefficients)
    return Linearised(typical.astype(np.float32), np.float32(np.abs(ratios).max()))


def _coefficients(cell: CellPolynomial, t: np.ndarray) -> np.ndarray:
    """[term, state]"""
    return cell.table @ np.vander(t, cell.table.shape[1]).T


def _basis(cell: CellPolynomial, v: np.ndarray, y: np.ndarray) -> np.ndarray:
    """[point, term]"""
    folded = cell.forward_groups > 0
    w = (_variable(v, folded) - cell.centre) * cell.gain
    groups = np.split(cell.counts, [cell.forward_groups] if folded else [])
    sides = zip(groups, _sides(v, folded), strict=True)
    return np.hstack([_terms(v * side, y, w, counts) for counts, side in sides if len(counts)])


def errors(cell: CellPolynomial, samples: Samples) -> np.ndarray:
    return np.abs(predict(cell, samples) - samples.currents) / samples.scale


def _centred(values: np.ndarray) -> tuple[np.float32, np.float32]:
    """The centre and gain that map these values onto [-1, 1]."""
    return np.float32((values.max() + values.min()) / 2), np.float32(2 / np.ptp(values))


def _variable(v: np.ndarray, folded: bool) -> np.ndarray:
    return np.sqrt(np.abs(v)) if folded else v


def _sides(v: np.ndarray, folded: bool) -> list[np.ndarray]:
    return [v >= 0, v < 0] if folded else [np.ones(len(v), bool)]


def _terms(v: np.ndarray, y: np.ndarray, w: np.ndarray, counts: Iterable[int]) -> np.ndarray:
    """[point, term], in the kernels' order: the last of `counts` goes with y**0."""
    powers = enumerate(reversed(list(counts)))
    return np.hstack([np.vander(w, count) * (v * y**m)[:, np.newaxis] for m, count in powers][::-1])


def _fit_voltages(
    samples: Samples, side: np.ndarray, w: np.ndarray, target: float
) -> tuple[np.ndarray, np.ndarray]:
    """Adds the most useful terms until the target is met. Returns counts and coefficients[term, state]."""
    points, scale = (samples.v[side], samples.y[side], w[side]), samples.scale[side] / samples.factor
    weights = 1 / scale.min(axis=1, keepdims=True)
    wanted = samples.currents[side] / samples.factor * weights
    powers = MOST_SENSE_POWERS if np.ptp(samples.y) else 1
    every_term = _terms(*points, [MOST_VOLTAGE_TERMS] * powers) * weights
    # [m, n, point] and [point, state]. What the chosen terms explain is taken out of both as they are chosen.
    unused, misfit = every_term.T[::-1].reshape(powers, MOST_VOLTAGE_TERMS, -1).copy(), wanted.copy()
    counts, choice = [0] * powers, (0, 1)
    while True:
        m, extra = choice
        for direction in _orthonormal(unused[m, counts[m] : counts[m] + extra]):
            unused -= np.einsum("mnp,p->mn", unused, direction)[..., np.newaxis] * direction
            misfit -= np.outer(direction, direction @ misfit)
        counts[m] += extra
        gains = {
            (m, extra): np.sum((_orthonormal(unused[m, counts[m] : counts[m] + extra]) @ misfit) ** 2) / extra
            for m in range(min(powers, sum(map(bool, counts)) + 1))
            for extra in (1, 2)  # a symmetric device gains nothing from the next power alone
            if counts[m] + extra <= MOST_VOLTAGE_TERMS
        }
        if np.abs(misfit / weights / scale).max() <= target or sum(counts) >= MOST_TERMS or not gains:
            break
        if gains[choice := max(gains, key=gains.__getitem__)] < 1e-3 * np.sum(misfit**2):
            break
    used = np.array([count for count in counts if count][::-1], np.int64)
    return used, np.linalg.lstsq(_terms(*points, used) * weights, wanted, rcond=1e-9)[0]


def _orthonormal(rows: np.ndarray) -> np.ndarray:
    return np.linalg.qr(rows.T)[0].T
