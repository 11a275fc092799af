"""Why a run's numbers can be trusted: its models' errors, and what ngspice checked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from cosim.design import Bench, Experiment
from cosim.design.ensemble import Ensemble
from cosim.reports.calibration import RANGE_NAMES, shown_ranges
from cosim.reports.findings import Finding
from cosim.reports.points import counted, shown
from cosim.reports.review import Outcome
from cosim.reports.saving import Contents

SOURCES = {
    "abstract": "Equations alone, with no circuit",
    "calibrated": "The fast model, calibrated in ngspice",
    "spice": "ngspice itself",
}
MOST_READS = 24  # audit.csv has all


class ModelRow(NamedTuple):
    experiment: str
    model: str
    error: float
    holds: str


@dataclass(frozen=True)
class AuditRow:
    name: str
    source: str
    covered: str
    findings: list[Finding]
    reads: list[dict[str, Any]]
    more_reads: int


def model_rows(contents: Iterable[Contents]) -> list[ModelRow]:
    units, rows = {name: unit for unit, name in RANGE_NAMES.items()}, []
    for each in contents:
        for model, entry in (each.document.get("calibration") or {}).get("models", {}).items():
            holds = shown_ranges({units[name]: ends for name, ends in entry["range"].items()})
            rows.append(ModelRow(each.name, model, entry["error"], holds))
        rows += (ModelRow(each.name, n, x, "") for n, x in each.document.get("table_errors", {}).items())
        for use, entry in each.document.get("pulses", {}).items():
            rows += (ModelRow(each.name, f"{use}: {n}", x, "every state") for n, x in entry["errors"].items())
    return rows


def audit_rows(outcomes: Iterable[Outcome]) -> list[AuditRow]:
    rows = []
    for each in outcomes:
        if each.report and each.contents:
            subjects = each.report.subjects()
            source = "; ".join(dict.fromkeys(text for block in subjects for text in _sources(block)))
            reads = (each.contents.document.get("audit") or {}).get("reads", [])
            findings = [finding for finding in each.findings if finding.is_audit]
            covered = ", ".join(_covered(each.report.result.measures))
            rows.append(
                AuditRow(each.name, source, covered, findings, reads[:MOST_READS], len(reads[MOST_READS:]))
            )
    return rows


def _sources(block: Experiment) -> Iterator[str]:
    if isinstance(block, Ensemble):
        yield from (text for member in block.of for text in _sources(member))
    elif isinstance(block, Bench):
        typed = block.of.keyword == "memory" and not getattr(block.of, "device", None)
        yield SOURCES["abstract" if typed else "spice"]
    elif fidelity := getattr(block, "fidelity", None):
        yield SOURCES[fidelity]


def _covered(measures: Any) -> Iterator[str]:
    for name, noun in (("audited_points", "run"), ("audit_reads", "read"), ("audit_pulses", "pulse")):
        if measures.get(name, 0) > 0:
            yield counted(int(measures[name]), noun)
    if "audit_coverage" in measures:
        yield f"{shown(measures['audit_coverage'], '%', 3)} of the cells"
