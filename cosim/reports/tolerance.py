"""A search for a limit: its finding, trials and plot."""

import math
from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure
from rich.console import RenderableType
from rich.text import Text

from cosim.design import format_quantity
from cosim.design.ensemble import CONFIDENCE
from cosim.experiments.tolerance import Probe, ToleranceResult
from cosim.reports.exhibits import Data, Plot
from cosim.reports.overlays import LIMIT_STYLE
from cosim.reports.plotting import label_axis, panels
from cosim.reports.points import counted, shown
from cosim.reports.report import Report, json_measures
from cosim.reports.rerun import Rerun, Reruns, rerun_command
from cosim.reports.sweep_plots import PANELS_PER_FIGURE, log_scale_x


class ToleranceReport(Report[ToleranceResult]):
    def document(self) -> dict[str, Any]:
        block = self.result.experiment
        points = [
            {
                "set": {block.find: probe.value.data},
                "seed": probe.runs[0].seed,
                "measures": json_measures(self._measures(probe)),
                "passed": probe.passed,
            }
            for probe in self.result.probes
        ]
        return super().document() | {
            "find": block.find,
            "finding": " ".join(self._finding()),
            "resumed": self.result.resumed,
            "points": points,
        }

    def summary(self) -> Iterator[RenderableType]:
        result, block = self.result, self.result.experiment
        criteria = " and ".join(check.text for check in block.criteria(block.of))
        yield Text("\n".join([f"Requires {criteria}.", *self._finding()]))
        yield from ("", *super().summary())
        for verdict in result.audit_verdicts:
            words = "passed" if verdict.passed else "FAILED"
            yield Text(f"The audit {words}: {shown(verdict.value, '%')}, against {verdict.check.text}.")
        if result.resumed:
            yield Text(f"{counted(result.resumed, 'run')} resumed from an earlier search.")
        if probe := next((each for each in result.probes if each.value.data == result.finding.limit), None):
            commands = (
                rerun_command(result.variants, {block.find: probe.value}, [member.name], run.seed)
                for member, run in zip(block.of, probe.runs, strict=True)
            )
            yield Reruns("To rerun the first trial at the limit:", [Rerun("", each) for each in commands])

    def headline(self) -> str:
        return f"{super().headline()}, {self._outcome()}"

    def _outcome(self) -> str:
        block, finding = self.result.experiment, self.result.finding
        return f"{block.find} = {shown(finding.limit, block.unit)}" if finding.found else "no limit in range"

    def plots(self) -> Iterator[Plot]:
        yield Plot(
            "tolerance", self._plot, "Each requirement's measure, at every value that was tried.", "sweeps"
        )

    def tables(self) -> dict[str, Data]:
        probes, find = self.result.probes, self.result.experiment.find
        measures = [self._measures(probe) for probe in probes]
        names = list(dict.fromkeys(name for each in measures for name in each))
        rows = (
            [
                probe.value,
                probe.trial + 1,
                probe.runs[0].seed,
                *map(each.get, names),
                "pass" if probe.passed else "fail",
            ]
            for probe, each in zip(probes, measures, strict=True)
        )
        return {"points": Data([find, "trial", "seed", *names, "result"], rows)}

    def _measures(self, probe: Probe) -> dict[str, float]:
        return self.result.experiment.gathered(run.measures for run in probe.runs)

    def _finding(self) -> Iterator[str]:
        block, finding = self.result.experiment, self.result.finding
        (low, high), trials = block.between, counted(block.trials, "trial")
        if not finding.found:
            word = "pass" if finding.ends_pass[0] else "fail"
            yield f"No limit was found: both ends {word}. Change 'between'."
            passes = f"{finding.passes[0]} passed at {low.label} and {finding.passes[1]} at {high.label}"
            yield f"Of {trials}, {passes}. An end needs {finding.needed}."
        else:
            furthest = "largest" if finding.ends_pass[0] else "smallest"
            enough = f" in at least {finding.needed} of {trials}" * (block.trials > 1)
            yield f"The {furthest} {block.find} that passes{enough} is {shown(finding.limit, block.unit)}."
            yield from self._interval()
        if block.overridden:
            yield f"The search sets {block.find} itself, so its --set does not apply here."

    def _interval(self) -> Iterator[str]:
        block, finding = self.result.experiment, self.result.finding
        low, high = (
            f"beyond {end.label}" if math.isnan(value) else shown(value, block.unit)
            for value, end in zip((finding.low, finding.high), block.between, strict=True)
        )
        if block.trials == 1:
            yield f"The last bracket is {low} to {high}. One trial says nothing of other seeds."
            return
        level = format_quantity(math.floor(finding.confidence * 1000 + 1e-6) / 1000, "%")
        yield f"{level} interval: {low} to {high}." + " More trials would raise its level." * (
            finding.confidence < CONFIDENCE
        )

    def _plot(self) -> Figure:
        result, block, finding = self.result, self.result.experiment, self.result.finding
        criteria = block.criteria(block.of)[:PANELS_PER_FIGURE]
        figure, plots = panels(f"{block.name}: {self._outcome()}", len(criteria))
        for at, (plot, check) in enumerate(zip(plots, criteria, strict=True)):
            for passed, label, style in ((True, "trial passes", "C0o"), (False, "trial fails", "C1x")):
                probes = [probe for probe in result.probes if probe.passed == passed]
                x, y = [probe.value.data for probe in probes], [probe.verdicts[at].value for probe in probes]
                plot.plot(x, y, style, markersize=4, alpha=0.7, label=label)
            plot.axhline(check.limit, label="required", **LIMIT_STYLE)
            if finding.found:
                low = result.scale.low if math.isnan(finding.low) else finding.low
                high = result.scale.high if math.isnan(finding.high) else finding.high
                plot.axvspan(low, high, color="C2", alpha=0.2, linewidth=0, label="interval")
                plot.axvline(finding.limit, color="C2", linewidth=1.2, label="limit")
            if result.scale.log and result.scale.low > 0:
                log_scale_x(plot, result.scale.high / result.scale.low)
            else:
                plot.locator_params("x", nbins=6)
            label_axis(plot.xaxis, block.find, block.unit)
            label_axis(plot.yaxis, check.measure, block.measure(check.measure, word="require").unit)
        plots[0].legend(fontsize="small")
        return figure
