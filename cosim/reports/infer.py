"""An inference run: accuracy and energy against time, the layers, the error budget and the audit."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from matplotlib.figure import Figure
from rich.console import RenderableType
from rich.text import Text

from cosim.design.effects import active
from cosim.design.infer_measures import BUDGET
from cosim.experiments.infer import InferResult
from cosim.reports.audit import audit_document, audit_plots
from cosim.reports.calibration import calibration_document, calibration_plots
from cosim.reports.exhibits import Data, Plot
from cosim.reports.plotting import label_axis, panels
from cosim.reports.report import Report, json_number, shown_value, table

SPANS = {"year": 31_557_600, "day": 86_400, "hour": 3600, "minute": 60}


def shown_time(seconds: float) -> str:
    for name, length in SPANS.items():
        if seconds >= length:
            count = float(f"{seconds / length:.3g}")
            return f"{count:g} {name}{'s' * (count != 1)}"
    return shown_value(float(f"{seconds:.3g}"), "s")


class InferReport(Report[InferResult]):
    hides_nan = True

    def document(self) -> dict[str, Any]:
        result, block = self.result, self.result.experiment
        calibration = {"calibration": calibration_document(result.calibration)} if result.calibration else {}
        settings = {"fidelity": block.fidelity, "dataset": str(block.dataset), "network": result.network}
        records = {
            name: [
                {key: json_number(x) if isinstance(x, float) else x for key, x in row.items()} for row in rows
            ]
            for name, rows in self._records().items()
        }
        return super().document() | settings | records | calibration | audit_document(result.audit)

    def summary(self) -> Iterator[RenderableType]:
        result, block = self.result, self.result.experiment
        age = f", after {shown_time(block.age)}" if block.age else ""
        yield Text(f"{result.network} on {block.dataset}, {block.fidelity}, seed {block.seed}{age}")
        yield Text(f"Non-idealities: {', '.join(self._effects()) or 'none'}")
        checked = {check.measure for check in block.checks}  # the budget has a table of its own
        shown = {name: x for name, x in result.measures.items() if name in checked or name not in BUDGET}
        yield from Report.summary(InferReport(replace(result, measures=shown)))
        if len(result.scores) > 1:
            has_energy = block.fidelity != "abstract"
            rows = table("Time", "Accuracy", "Agreement", *["Energy"] * has_energy)
            for score in result.scores:
                shares = (shown_value(share, "%") for share in (score.accuracy, score.agreement))
                rows.add_row(shown_time(score.time), *shares, *[shown_value(score.energy, "J")] * has_energy)
            yield from ("", rows)
        if result.budget:
            rows = table("Alone", "Accuracy", "Loss", "Predictions changed")
            for cost in result.budget:
                rows.add_row(
                    cost.effect, *(shown_value(x, "%") for x in (cost.accuracy, cost.loss, cost.changed))
                )
            yield from ("", rows)

    def plots(self) -> Iterator[Plot]:
        result = self.result
        if len(result.scores) > 1:
            yield Plot("ageing", self._ageing_plot, "Test accuracy against the time since programming.")
        if result.budget:
            yield Plot(
                "error_budget", self._budget_plot, "The accuracy that each non-ideality costs on its own."
            )
        yield from audit_plots(result.experiment.name, result.audit)
        yield from calibration_plots(result.calibration) if result.calibration else ()

    def tables(self) -> dict[str, Data]:
        result = self.result
        tables = {
            name: Data(list(rows[0]), (list(row.values()) for row in rows))
            for name, rows in self._records().items()
        }
        classes = {"label": result.labels, "software": result.ideal_predictions, "array": result.predictions}
        return tables | {"predictions": Data.of(classes)}

    def _records(self) -> dict[str, list[dict[str, Any]]]:
        result = self.result
        ageing = [
            {"time": each.time, "accuracy": each.accuracy, "agreement": each.agreement, "energy": each.energy}
            for each in result.scores
        ]
        budget = [
            {"effect": each.effect, "accuracy": each.accuracy, "loss": each.loss, "changed": each.changed}
            for each in result.budget
        ]
        records = {
            "ageing": ageing,
            "layers": [asdict(layer) for layer in result.layers],
            "error_budget": budget,
        }
        return {name: rows for name, rows in records.items() if rows}

    def _effects(self) -> Iterator[str]:
        block = self.result.experiment
        if block.fidelity != "abstract":
            yield "the circuit"
        if block.crossbar.drive == "gates" and not block.crossbar.input_bits:
            yield "inputs of one bit"
        drift = block.crossbar.device.drift
        begun = drift and block.age > drift.start
        yield from (effect for effect in active(block.crossbar) if effect != "drift" or begun)

    def _ageing_plot(self) -> Figure:
        result, block = self.result, self.result.experiment
        times, has_energy = [score.time for score in result.scores], block.fidelity != "abstract"
        figure, axes = panels(f"{block.name}: {block.dataset}, {block.fidelity}", 1 + has_energy)
        axes[0].plot(times, [score.accuracy for score in result.scores], "o-", label="on the array")
        axes[0].axhline(result.measures["ideal_accuracy"], color="grey", linestyle=":", label="in software")
        for check in (check for check in block.checks if check.measure == "accuracy"):
            axes[0].axhline(check.limit, color="C3", linestyle="--", label=check.text)
        axes[0].legend(fontsize="small")
        label_axis(axes[0].yaxis, "Test accuracy", "%")
        if has_energy:
            axes[1].plot(times, [score.energy for score in result.scores], "o-")
            axes[1].set_ylim(0, 1.1 * max(score.energy for score in result.scores))
            label_axis(axes[1].yaxis, "Energy per inference", "J")
        marks = [mark for mark in (1e-6, 1e-3, 1, *SPANS.values()) if times[0] <= mark <= times[-1]]
        marks = marks if len(marks) > 1 else [times[0], times[-1]]
        for plot in axes:
            plot.set(xscale="log", xlabel="Time since programming")
            plot.set_xticks(marks, map(shown_time, marks))
            plot.minorticks_off()
        return figure

    def _budget_plot(self) -> Figure:
        result = self.result
        figure, [plot] = panels(f"{result.experiment.name}: error budget", 1)
        losses = {cost.effect: cost.loss for cost in result.budget} | {
            "all together": result.measures["accuracy_loss"]
        }
        bars = plot.barh(list(losses), list(losses.values()), color=["C0"] * len(result.budget) + ["grey"])
        for bar, loss in zip(bars, losses.values(), strict=True):  # On the right, clear of the names.
            end = max(loss, 0), bar.get_center()[1]
            plot.annotate(
                shown_value(loss, "%"), end, (3, 0), textcoords="offset points", va="center", fontsize="small"
            )
        plot.use_sticky_edges = False
        plot.margins(x=0.2)
        plot.invert_yaxis()
        label_axis(plot.xaxis, "Loss of accuracy", "%")
        return figure
