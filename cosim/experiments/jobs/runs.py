"""One run of a sweep or a search: what is asked of a worker, and what is kept of its result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cosim.benches.plan import Panel
from cosim.design import Design, Experiment
from cosim.errors import InputError, SimulatorError
from cosim.experiments.result import Result, Verdict

CURVE_POINTS = 200
LARGEST_ARRAY = 100_000


@dataclass(frozen=True)
class Job:
    design: Design
    experiment: Experiment
    seed: int
    audit: bool = False


@dataclass(frozen=True)
class Task:
    """A job as it travels. A worker refuses it unless its own toolchain is this one."""

    experiment: Experiment
    seed: int
    audit: bool
    toolchain: Mapping[str, str]
    cores: int = 1


@dataclass(frozen=True)
class Run:
    """What is kept of a result. With an `error` there are no measures."""

    seed: int
    measures: Mapping[str, float] = field(default_factory=dict)
    audit: Sequence[Verdict] = ()
    curve: np.ndarray | None = None  # [scoring, 2]: samples and accuracy
    error: InputError | SimulatorError | None = None
    panels: Sequence[Panel] = ()  # of a bench without decks, since ngspice's waveforms are too large to keep
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)  # the result's `sweep_arrays`
    warnings: Sequence[str] = ()
    resumed: bool = False  # whether an earlier sweep or search had finished it

    @classmethod
    def of(cls, seed: int, result: Result) -> Run:
        if (curve := getattr(result, "curve", None)) is not None:
            curve = curve[np.linspace(0, len(curve) - 1, min(len(curve), CURVE_POINTS)).round().astype(int)]
        offered = getattr(result, "sweep_arrays", {})
        return cls(
            seed,
            {name: np.asarray(value).item() for name, value in result.measures.items()},
            result.audit_verdicts,
            curve,
            panels=() if getattr(result, "decks", ()) else getattr(result, "panels", ()),
            arrays={
                name: np.asarray(each) for name, each in offered.items() if np.size(each) <= LARGEST_ARRAY
            },
        )

    @classmethod
    def failed(cls, seed: int, error: InputError | SimulatorError) -> Run:
        return cls(seed, error=type(error)(*error.args))  # A copy, without the frames and their arrays.

    @property
    def deck(self) -> Path | None:
        return self.error.deck if isinstance(self.error, SimulatorError) else None

    def value(self, experiment: Experiment, measure: str) -> float | None:
        """None for a measure that only an audited run has. Any other that is missing is NaN, which fails."""
        if measure in self.measures:
            return self.measures[measure]
        declared = experiment.measures().get(measure)
        return None if declared and declared.calibrated_only and not self.error else math.nan
