"""A result as a script or a notebook sees it."""

from cosim.experiments.result import Result
from cosim.reports.exhibits import Data, Plot
from cosim.reports.kinds import report_of
from cosim.reports.terminal import plain_text, result_parts


class View:
    def __init__(self, result: Result) -> None:
        self.report = report_of(result)

    def tables(self) -> dict[str, Data]:
        return self.report.all_tables()

    def plots(self) -> dict[str, Plot]:
        return {plot.name: plot for plot in self.report.plots()}

    def text(self) -> str:
        return plain_text(result_parts(self.report))

    def html(self) -> str:
        from cosim.reports.page import inline_result
        from cosim.reports.review import Outcome

        return inline_result(Outcome(self.report.result.experiment, self.report.result))
