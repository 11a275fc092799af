"""Checks with their outcome in words, and the tidy tables that every experiment has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cosim.design.experiment import from_audit
from cosim.experiments.result import Result, Verdict
from cosim.reports.exhibits import Data
from cosim.reports.points import shown_beside

WORDS = {True: "pass", False: "fail", None: "skipped"}


@dataclass(frozen=True)
class Finding:
    """`at` is the worst point of a sweep, and `note` says what else decided the verdict."""

    verdict: Verdict
    unit: str
    at: str = ""
    note: str = ""

    @property
    def state(self) -> str:
        return WORDS[self.verdict.passed]

    @property
    def value(self) -> str:
        return shown_beside(self.verdict.value, self.verdict.check.limit, self.unit)

    @property
    def is_audit(self) -> bool:
        return from_audit(self.verdict.check.measure)

    def __str__(self) -> str:
        text = f"{self.verdict.check.text}: {self.value}" + f" at {self.at}" * bool(self.at)
        return text + f" ({self.note})" * bool(self.note)


def checks_table(findings: Sequence[Finding]) -> Data:
    rows = (
        (check.text, check.subject, each.verdict.value, check.limit, _si(each.unit), each.at, each.state)
        for each in findings
        for check in [each.verdict.check]
    )
    return Data(("check", "measure", "value", "limit", "unit", "at", "result"), rows)


def measures_table(result: Result) -> Data:
    declared = result.experiment.measures()
    units = {name: _si(measure.unit) for name, measure in declared.items()}
    return Data(("measure", "value", "unit"), ((n, x, units.get(n, "")) for n, x in result.measures.items()))


def audit_table(reads: Sequence[dict[str, Any]]) -> Data:
    """From the reads of `audit_document`."""
    header = (
        "moment",
        "layer",
        "first_row",
        "last_row",
        "first_column",
        "last_column",
        "error",
        "energy_error",
    )
    rows = (
        (r["moment"], r["layer"], *r["rows"], *r["columns"], r["error"], r["energy_error"]) for r in reads
    )
    return Data(header, rows)


def _si(unit: str) -> str:
    """A share is stored as a fraction, so it has no unit."""
    return "" if unit == "%" else unit
