"""A run of several experiments: how each ended, and what it left."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from cosim.design import Design, Experiment
from cosim.errors import CosimError, InputError
from cosim.experiments.result import Result
from cosim.reports.findings import Finding
from cosim.reports.kinds import report_of
from cosim.reports.report import Report
from cosim.reports.saving import Contents, report_contents

LONGEST_PAGE_NAME = 100


@dataclass
class Outcome:
    """With neither a result nor an error, the run was stopped before this experiment ended."""

    experiment: Experiment
    result: Result | None = None
    error: CosimError | None = None
    folder: Path | None = None
    seconds: float | None = None
    warnings: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.experiment.name

    @cached_property
    def report(self) -> Report[Any] | None:
        return report_of(self.result) if self.result else None

    @cached_property
    def contents(self) -> Contents | None:
        return report_contents(self.report) if self.report else None

    @cached_property
    def findings(self) -> list[Finding]:
        return self.report.findings() if self.report else []

    @property
    def faults(self) -> list[str]:
        """What kept it, or some of its points, from giving a result."""
        if self.error:
            return [str(self.error)]
        return self.report.faults() if self.report else ["The run stopped before this experiment ended."]

    @property
    def state(self) -> str:
        if self.error or not self.result:
            return "error" if self.error else "not run"
        return "pass" if self.result.passed else "fail"

    @property
    def exit_status(self) -> int:
        return self.error.exit_status if self.error else self.result.exit_status if self.result else 1

    def document(self) -> dict[str, Any]:
        entry = self.contents.document if self.contents else {"checks": [], "measures": {}}
        error = {"passed": False, "error": str(self.error)} if self.error else {}
        return entry | error | {"folder": self.folder and str(self.folder)}


@dataclass(eq=False, repr=False)
class Review(Mapping[str, Result]):
    """The results of the experiments that finished, by name. `page` is where their report was saved."""

    design: Design
    outcomes: list[Outcome] = field(default_factory=list)
    page: Path | None = None

    def __getitem__(self, name: str) -> Result:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def _results(self) -> dict[str, Result]:
        return {each.name: each.result for each in self.outcomes if each.result}

    @property
    def errors(self) -> dict[str, CosimError]:
        return {each.name: each.error for each in self.outcomes if each.error}

    @property
    def exit_status(self) -> int:
        return max((each.exit_status for each in self.outcomes), default=0)

    @property
    def passed(self) -> bool:
        return not self.exit_status

    @property
    def has_news(self) -> bool:
        """Whether there is more to report than bad input."""
        return bool(self._results) or any(not isinstance(each, InputError) for each in self.errors.values())

    @property
    def names(self) -> Sequence[str]:
        """Of its experiments, or none if it has all of the design's."""
        names = [each.name for each in self.outcomes]
        return [] if set(names) == {each.name for each in self.design.experiments} else names

    @property
    def page_name(self) -> str:
        """A run of some experiments, such as of one point of a sweep, leaves the whole design's page."""
        stem = "-".join(["report", *self.names])
        if len(stem) > LONGEST_PAGE_NAME:
            stem = f"report-{self.names[0][:LONGEST_PAGE_NAME]}-and-{len(self.names) - 1}-more"
        return f"{stem}.html"

    def document(self) -> dict[str, Any]:
        experiments = {each.name: each.document() for each in self.outcomes}
        return {"passed": self.passed, "experiments": experiments, "report": self.page and str(self.page)}

    def __repr__(self) -> str:
        return f"<Review of {', '.join(f'{each.name}: {each.state}' for each in self.outcomes)}>"

    def _repr_html_(self) -> str:
        from cosim.reports.page import inline_review

        return inline_review(self)
