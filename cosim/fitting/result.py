"""What a fit found."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cosim.fitting.statistics import noise_of, rms

DETERMINED = 0.15  # the largest standard error, as a share of the value


@dataclass(frozen=True)
class Estimate:
    """`uncertainty` is a standard error, or NaN for what is simply read from the data."""

    value: float
    unit: str
    uncertainty: float = math.nan
    determined: bool = True

    @classmethod
    def judged(cls, value: float, unit: str, uncertainty: float, small: float = 0.0) -> Estimate:
        """An uncertainty below `small` determines even a value of 0."""
        determined = uncertainty <= max(DETERMINED * abs(value), small)
        return cls(float(value), unit, float(uncertainty), bool(determined))

    @classmethod
    def root(cls, variance: float, unit: str, uncertainty: float, small: float) -> Estimate:
        """A deviation, from an estimate of its square that may be below 0."""
        variance = max(variance, 0.0)
        return cls.judged(variance**0.5, unit, (variance + uncertainty) ** 0.5 - variance**0.5, small)

    @classmethod
    def unknown(cls, value: float, unit: str) -> Estimate:
        return cls(float(value), unit, determined=False)


@dataclass(frozen=True)
class Points:
    """Each point's curve, its place along it, and its values. `predicted` is NaN unless it was held out.

    Errors are shares of `size`.
    """

    curves: np.ndarray
    along: np.ndarray
    measured: np.ndarray
    fitted: np.ndarray
    predicted: np.ndarray
    size: float

    @property
    def error(self) -> float:
        return rms((self.predicted - self.measured)[~np.isnan(self.predicted)]) / self.size

    @property
    def misfit(self) -> float:
        """What is left of the residuals once the noise is taken out."""
        residuals = self.fitted - self.measured
        return math.sqrt(max(rms(residuals) ** 2 - noise_of(residuals, self.curves) ** 2, 0)) / self.size


@dataclass(frozen=True, kw_only=True)
class Fit:
    """`keys` are the device's, and `extras` further params. `failure` says why there is no block."""

    kind: str
    estimates: Mapping[str, Estimate]
    points: Points
    error: float
    keys: Mapping[str, Any]
    misfit: float = math.nan
    extras: Mapping[str, str] = field(default_factory=dict)
    steps: Mapping[str, np.ndarray] | None = None  # the table, where that stands in for a formula
    name: str = ""
    files: tuple[Path, ...] = ()
    assumptions: tuple[str, ...] = ()
    audit_error: float = math.nan
    failure: str | None = None
    block: str | None = None
    folder: Path | None = None

    @property
    def parameters(self) -> dict[str, float | None]:
        """In SI units, with None for each that the data do not determine."""
        return {name: each.value if each.determined else None for name, each in self.estimates.items()}

    @property
    def undetermined(self) -> list[str]:
        return [name for name, each in self.estimates.items() if not each.determined]

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def path(self) -> Path | None:
        """Of the saved block."""
        return self.folder / f"{self.name}.cosim" if self.folder and self.block else None
