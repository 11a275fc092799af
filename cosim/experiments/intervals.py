"""Confidence intervals that assume nothing about the shape of a distribution."""

from scipy.special import bdtr, betaincinv

from cosim.design.ensemble import CONFIDENCE

_TAIL = (1 - CONFIDENCE) / 2


def clopper_pearson(passed: int, trials: int) -> tuple[float, float]:
    """The exact two-sided interval of a share."""
    low = betaincinv(passed, trials - passed + 1, _TAIL) if passed else 0
    high = betaincinv(passed + 1, trials - passed, 1 - _TAIL) if passed < trials else 1
    return float(low), float(high)


def quantile_ranks(trials: int, share: float) -> tuple[int, int, float]:
    """Ranks from 0 of two sorted trials, and the chance that the quantile lies between them.

    `share` of the distribution is below the quantile. With too few trials, they are the first and the last.
    """
    below = bdtr(range(trials), trials, share)  # the chance that the trial of each rank is above the quantile
    low = max(0, int((below <= _TAIL).sum()) - 1)
    high = min(trials - 1, int((below < 1 - _TAIL).sum()))
    return low, high, float(below[high] - below[low])
