"""Many runs of experiments at once, keeping little of each."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from cosim.benches.plan import Panel
from cosim.design import Check, Design, Experiment
from cosim.errors import InputError, SimulatorError
from cosim.experiments.result import Verdict
from cosim.experiments.run import run_experiment
from cosim.session import Session

CURVE_POINTS = 200
MOST_RUNS_WITH_PANELS = 2000


@dataclass(frozen=True)
class Job:
    design: Design
    experiment: Experiment
    seed: int
    audit: bool = False


@dataclass(frozen=True)
class Run:
    """What is kept of a result. With an `error` there are no measures."""

    seed: int
    measures: Mapping[str, float] = field(default_factory=dict)
    audit: Sequence[Verdict] = ()
    curve: np.ndarray | None = None  # [scoring, 2]: samples and accuracy
    error: InputError | SimulatorError | None = None
    panels: Sequence[Panel] = ()  # of a bench without decks, since ngspice's waveforms are too large to keep

    @property
    def deck(self) -> Path | None:
        return self.error.deck if isinstance(self.error, SimulatorError) else None

    def value(self, experiment: Experiment, measure: str) -> float | None:
        """None for a measure that only an audited run has. Any other that is missing is NaN, which fails."""
        if measure in self.measures:
            return self.measures[measure]
        declared = experiment.measures().get(measure)
        return None if declared and declared.calibrated_only and not self.error else math.nan


def margin(check: Check, value: float) -> float:
    """How far a value is on the good side of the limit. The least is the worst."""
    if math.isnan(value):
        return -math.inf
    above = value - check.limit
    return {"<": -above, "<=": -above, "==": -abs(above), "!=": abs(above)}.get(check.operator, above)


def run_jobs(stage: str, jobs: Sequence[Job], session: Session) -> list[Run]:
    """A job that fails is recorded, and the rest go on."""
    stopped = Event()

    def stop_when_told(stage: str, done: int, total: int) -> None:
        if stopped.is_set():
            raise CancelledError

    inner = replace(session, jobs=max(1, session.jobs // max(1, len(jobs))), progress=stop_when_told)
    few = len(jobs) <= MOST_RUNS_WITH_PANELS
    try:
        return session.map(stage, lambda job: _run(job, replace(inner, audit=job.audit), few), jobs)
    finally:
        stopped.set()  # After Ctrl-C, a long run that is under way ends at its next report of progress.


def _run(job: Job, session: Session, keep_panels: bool) -> Run:
    seeded: dict[str, Any] = {"seed": job.seed}
    try:
        result = run_experiment(job.design, replace(job.experiment, **seeded), session)
    except (InputError, SimulatorError) as error:
        return Run(job.seed, error=type(error)(*error.args))  # A copy, without the frames and their arrays.
    if (curve := getattr(result, "curve", None)) is not None:
        curve = curve[np.linspace(0, len(curve) - 1, min(len(curve), CURVE_POINTS)).round().astype(int)]
    panels = getattr(result, "panels", ()) if keep_panels and not getattr(result, "decks", ()) else ()
    return Run(job.seed, dict(result.measures), result.audit_verdicts, curve, panels=panels)
