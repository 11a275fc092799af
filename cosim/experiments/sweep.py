"""The `sweep` experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from cosim.design import Design, Sweep
from cosim.errors import InputError
from cosim.experiments.datasheet import Datasheet, Row
from cosim.experiments.points import Point, run_points
from cosim.experiments.result import Result, Verdict
from cosim.language.validation import validate_variants
from cosim.language.variants import Variants
from cosim.session import Session


@dataclass(frozen=True, kw_only=True)
class SweepResult(Result):
    experiment: Sweep
    variants: Variants
    datasheet: Datasheet
    rows: Sequence[Row]

    @property
    def points(self) -> Sequence[Point]:
        """Every trial of the first condition, then of the next."""
        return self.datasheet.points

    @property
    def resumed(self) -> int:
        """How many points an earlier run had finished."""
        return sum(all(run.resumed for run in point.runs) for point in self.points)

    @property
    def checks(self) -> list[Verdict]:
        return list(self.rows)

    @property
    def passed(self) -> bool:
        return super().passed and not self.measures["failed_points"]

    @property
    def exit_status(self) -> int:
        errors = (run.error for point in self.points for run in point.runs if run.error)
        return max((error.exit_status for error in errors), default=super().exit_status)

    def measures_at(self, point: Point) -> dict[str, float]:
        """Those of all members, by their plain names where these are unambiguous."""
        return self.experiment.gathered(run.measures for run in point.runs)

    def settings_at(self, point: Point) -> list[str]:
        """The `--set` texts that, with a run's seed, give that run alone."""
        return self.variants.arguments(point.condition)


def run_sweep(design: Design, block: Sweep, session: Session) -> SweepResult:
    started, variants = perf_counter(), Variants(design, block)
    validate_variants(variants)
    sheet = Datasheet(block, run_points(variants, block, session))
    runs = {id(run): run for point in sheet.points for run in point.runs}.values()
    if all(isinstance(run.error, InputError) for run in runs):
        raise next(run.error for run in runs if run.error)  # such as a missing dataset: no point is to blame
    measures = {
        **sheet.yields(),
        "points": len(sheet.points),
        "failed_points": sum(point.failed for point in sheet.points),
        "audited_points": sum(bool(run.audit) for run in runs),
        "sweep_seconds": perf_counter() - started,
    }
    if errors := [run.measures["audit_error"] for run in runs if run.audit]:
        measures["audit_error"] = float(np.max(errors))
    return SweepResult(
        experiment=block, measures=measures, variants=variants, datasheet=sheet, rows=sheet.rows(measures)
    )
