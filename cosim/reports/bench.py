"""A bench's waveform plots, decks and rawfiles."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cosim.circuits.deck import deck_files
from cosim.design import Device
from cosim.experiments.bench import BenchResult
from cosim.reports.exhibits import Data, Plot
from cosim.reports.plotting import label_axis, panels
from cosim.reports.rawfile import rawfile
from cosim.reports.report import Files, Report

STYLES = {"line": "-", "dashed": "--", "points": "o"}


class BenchReport(Report[BenchResult]):
    def document(self) -> dict[str, Any]:
        """`assumed` has the parameters that the device's model marks so, and that the design leaves."""
        subject = self.result.experiment.of
        device = getattr(subject, "device", subject)
        assumed = {device.name: list(device.compile().assumed)} if isinstance(device, Device) else {}
        return super().document() | {"assumed": assumed}

    def plots(self) -> Iterator[Plot]:
        if self.result.panels:
            yield Plot(
                "waveforms", self._waveforms, "The curves that the measures were taken from.", "waveforms"
            )

    def tables(self) -> dict[str, Data]:
        """`x` and `y` are the quantities on the axes of each panel."""
        rows = (
            (panel.title, trace.label, x, y)
            for panel in self.result.panels
            for trace in panel.traces
            for x, y in zip(np.asarray(trace.x).tolist(), np.asarray(trace.y).tolist(), strict=True)
        )
        return {"waveforms": Data(("panel", "trace", "x", "y"), rows)} if self.result.panels else {}

    def files(self) -> Files:
        files: Files = {**deck_files(self.result.decks)}
        for deck, solution in zip(self.result.decks, self.result.solutions, strict=True):
            files[f"{deck.name}.raw"] = rawfile(deck, solution)
        return files

    def _waveforms(self) -> Figure:
        count = len(self.result.panels)
        figure, axes = panels(self.result.experiment.name, count, 3 if count == 3 else 2)
        for plot, panel in zip(axes, self.result.panels, strict=True):
            for trace in panel.traces:
                plot.plot(trace.x, trace.y, STYLES[trace.style], label=trace.label, markersize=3.5)
            plot.set(title=panel.title, xscale="log" if panel.x.log else "linear")
            plot.set(yscale="log" if panel.y.log else "linear")
            label_axis(plot.xaxis, panel.x.label, panel.x.unit)
            label_axis(plot.yaxis, panel.y.label, panel.y.unit)
            plot.locator_params("x", **{} if panel.x.log else {"nbins": 5})
            if len(panel.traces) > 1:
                plot.legend(fontsize="small")
        return figure
