"""What every experiment returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cosim.design import Check, Design, Experiment

if TYPE_CHECKING:
    from cosim.calibration.audit import Audit
    from cosim.reports.exhibits import Data, Plot
    from cosim.reports.views import View


@dataclass(frozen=True)
class Verdict:
    """`value` and `passed` are None where this fidelity does not give the measure."""

    check: Check
    value: float | None
    passed: bool | None

    @classmethod
    def of(cls, check: Check, measures: Mapping[str, float]) -> Verdict:
        value = measures.get(check.measure)
        return cls(check, value, None if value is None else check.holds(value))


@dataclass(frozen=True, kw_only=True)
class Result:
    """Measures are in SI units, with fractions for percentages."""

    experiment: Experiment
    measures: Mapping[str, float]
    audit: Audit | None = None
    design: Design | None = field(default=None, compare=False, repr=False)  # that the interface ran it in

    @property
    def audit_verdicts(self) -> list[Verdict]:
        """What the audit found. No sweep can waive these."""
        return [Verdict.of(check, self.measures) for check in self.audit.checks] if self.audit else []

    @property
    def checks(self) -> list[Verdict]:
        """The design's own checks, then the audit's."""
        return [
            Verdict.of(check, self.measures) for check in self.experiment.all_checks
        ] + self.audit_verdicts

    @property
    def passed(self) -> bool:
        return all(verdict.passed is not False for verdict in self.checks)

    @property
    def exit_status(self) -> int:
        return 0 if self.passed else 1

    @property
    def tables(self) -> dict[str, Data]:
        """Tidy tables by name, as they are saved in CSV files."""
        return self._view().tables()

    @property
    def plots(self) -> dict[str, Plot]:
        """By name. A notebook shows one as it is, and `draw()` gives its Matplotlib figure."""
        return self._view().plots()

    def __str__(self) -> str:
        return self._view().text()

    def _repr_html_(self) -> str:
        return self._view().html()

    def __repr__(self) -> str:
        return f"<Result of {self.experiment.title}: {'pass' if self.passed else 'fail'}>"

    def __init_subclass__(cls) -> None:
        # Or `dataclass` would give it one that prints every point and array, which a notebook then stores.
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def _view(self) -> View:
        from cosim.reports.views import View  # The one import against the flow of data.

        return View(self)
