"""What is shown and saved for any experiment. Each kind of experiment adds to it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from cosim.design import Experiment, format_quantity
from cosim.design.block import Block
from cosim.design.effects import unapplied
from cosim.design.links import links
from cosim.experiments.result import Result
from cosim.reports.exhibits import Data, Plot
from cosim.reports.findings import Finding, audit_table, checks_table, measures_table

type Files = dict[str, bytes | str]


VERDICTS = {True: ("pass", "green"), False: ("FAIL", "bold red"), None: ("skipped", "yellow")}


def verdict_text(passed: bool | None) -> Text:
    return Text(*VERDICTS[passed])


def shown_value(value: float, unit: str) -> str:
    """To four digits, or to more for a share so near 100 % that those would hide what it lacks."""
    return format_quantity(value, unit, 7 if unit == "%" and 0.999 < value < 1 else 4)


def table(*headers: str) -> Table:
    """Cells wrap and are never cut short. Give users' text as `Text`, so that it is not read as markup."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        result.add_column(Text(header), overflow="fold")
    return result


def json_number(value: float | None) -> float | None:
    """JSON has no NaN or infinity."""
    return value if value is not None and math.isfinite(value) else None


def json_measures(measures: Mapping[str, float]) -> dict[str, float | None]:
    return {name: json_number(value) for name, value in measures.items()}


def unapplied_document(block: Block) -> dict[str, Any]:
    return {"not_applied": reasons} if (reasons := unapplied(block)) else {}


def unapplied_lines(block: Block) -> list[str]:
    """The non-idealities that are set, and that this experiment or a read of this crossbar leaves out."""
    return [f"Not applied: {key} ({reason})" for key, reason in unapplied(block).items()]


@dataclass(frozen=True)
class Report[Kind: Result]:
    result: Kind
    hides_nan: ClassVar[bool] = False  # whether a measure that was not taken is shown only if it is checked

    def document(self) -> dict[str, Any]:
        """The experiment's entry in the JSON output."""
        checks = [
            {
                "check": verdict.check.text,
                "measure": verdict.check.measure,
                "operator": verdict.check.operator,
                "limit": verdict.check.limit,
                "value": json_number(verdict.value),
                "passed": verdict.passed,
            }
            for verdict in self.result.checks
        ]
        seed, measures = getattr(self.result.experiment, "seed", None), json_measures(self.result.measures)
        document = {"passed": self.result.passed, "checks": checks, "measures": measures, "seed": seed}
        return document | unapplied_document(self.result.experiment)

    def summary(self) -> Iterator[RenderableType]:
        """What the terminal and the page show under the experiment's heading."""
        result, rows = self.result, table("Measure", "Value", "Limit", "")
        for name, measure in result.experiment.measures().items():
            value = result.measures.get(name)
            shown = "not measured" if value is None or math.isnan(value) else shown_value(value, measure.unit)
            verdicts = [verdict for verdict in result.checks if verdict.check.measure == name]
            for verdict in verdicts:
                limit = verdict.check.text.removeprefix(name).strip()
                rows.add_row(name, shown, Text(limit), verdict_text(verdict.passed))
            if value is not None and not verdicts and not (math.isnan(value) and self.hides_nan):
                rows.add_row(name, shown)
        yield rows
        yield from map(Text, unapplied_lines(result.experiment))

    def headline(self) -> str:
        """What the experiment is, in a few words."""
        block = self.result.experiment
        subjects = [part.name for key, part in links(block) if key in ("of", "network", "weights")]
        test = getattr(getattr(block, "test", None), "keyword", None)
        details = map(str, filter(None, (getattr(block, key, None) for key in ("dataset", "fidelity"))))
        return f"{block.keyword}: " + f"{test} on " * bool(test) + ", ".join([*subjects, *details])

    def findings(self) -> list[Finding]:
        units = {name: measure.unit for name, measure in self.result.experiment.measures().items()}
        # A search does not declare its audit's errors.
        return [Finding(each, units.get(each.check.measure, "%")) for each in self.result.checks]

    def faults(self) -> list[str]:
        """Why any part of it gave no result."""
        return []

    def subjects(self) -> list[Experiment]:
        """The experiment, and any variants of its members that rest on other blocks or files."""
        return [self.result.experiment]

    def all_tables(self) -> dict[str, Data]:
        tables = {"measures": measures_table(self.result), "checks": checks_table(self.findings())}
        if self.result.audit and (reads := self.document().get("audit", {}).get("reads")):
            tables["audit"] = audit_table(reads)
        return tables | self.tables()

    def plots(self) -> Iterator[Plot]:
        """Each is saved as PNG and SVG, and shown in the page and in notebooks."""
        yield from ()

    def tables(self) -> dict[str, Data]:
        """Each is saved as NAME.csv, and is `result.tables[NAME]` in Python."""
        return {}

    def files(self) -> Files:
        """Any other files for the experiment's folder, by their paths in it."""
        return {}
