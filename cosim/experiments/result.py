"""What every experiment returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cosim.design import Check, Experiment

if TYPE_CHECKING:
    from cosim.calibration.audit import Audit


@dataclass(frozen=True)
class Verdict:
    """`value` and `passed` are None where this fidelity does not give the measure."""

    check: Check
    value: float | None
    passed: bool | None

    @classmethod
    def of(cls, check: Check, measures: Mapping[str, float]) -> "Verdict":
        value = measures.get(check.measure)
        return cls(check, value, None if value is None else check.holds(value))


@dataclass(frozen=True, kw_only=True)
class Result:
    """Measures are in SI units, with fractions for percentages."""

    experiment: Experiment
    measures: Mapping[str, float]
    audit: "Audit | None" = None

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
