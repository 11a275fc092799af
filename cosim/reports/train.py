"""A training run: its learning curve, weights and audit."""

import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from rich.console import RenderableType
from rich.text import Text

from cosim.experiments.train import TrainResult
from cosim.imported.npz_weights import saved_network
from cosim.reports.audit import audit_document, audit_plots
from cosim.reports.calibration import calibration_document, calibration_plots
from cosim.reports.exhibits import Data, Plot
from cosim.reports.plotting import label_axis, panels
from cosim.reports.report import Files, Report
from cosim.reports.writes import pulses_document, pulses_plot, write_audit_document, write_audit_plots

MOST_WEIGHT_MAPS = 30


class TrainReport(Report[TrainResult]):
    hides_nan = True

    def document(self) -> dict[str, Any]:
        result, block = self.result, self.result.experiment
        calibration = {"calibration": calibration_document(result.calibration)} if result.calibration else {}
        writes = write_audit_document(result.write_audit)
        if result.pulse_calibrations:
            writes["pulses"] = {use: pulses_document(each) for use, each in result.pulse_calibrations.items()}
        settings = {"fidelity": block.fidelity, "dataset": str(block.dataset)}
        return super().document() | settings | calibration | audit_document(result.audit) | writes

    def summary(self) -> Iterator[RenderableType]:
        block = self.result.experiment
        sizes = "-".join(map(str, block.network.sizes))
        yield Text(f"{block.network.name} ({sizes}) on {block.dataset}, {block.fidelity}, seed {block.seed}")
        yield from super().summary()

    def plots(self) -> Iterator[Plot]:
        result, name = self.result, self.result.experiment.name
        yield Plot("learning_curve", self._curve_plot, "Accuracy on the test set along the run.", "learning")
        yield Plot(
            "weights", self._weight_plot, "The trained weights of the first layer's neurons.", "learning"
        )
        yield from audit_plots(name, result.audit)
        yield from write_audit_plots(name, result.write_audit)
        yield from calibration_plots(result.calibration) if result.calibration else ()
        yield from (pulses_plot(f"{use}_pulses", each) for use, each in result.pulse_calibrations.items())

    def tables(self) -> dict[str, Data]:
        return {"learning_curve": Data(("samples", "accuracy"), self.result.curve)}

    def files(self) -> Files:
        files: Files = {"network.npz": saved_network(self.result.weights, self.result.experiment.network)}
        for name, layers in (("weights", self.result.weights), ("conductances", self.result.conductances)):
            for depth, matrix in enumerate(layers):
                np.save(buffer := io.BytesIO(), matrix)
                files[f"{name}_{depth}.npy" if len(layers) > 1 else f"{name}.npy"] = buffer.getvalue()
        return files

    def _curve_plot(self) -> Figure:
        block, (samples, accuracy) = self.result.experiment, self.result.curve.T
        figure, [plot] = panels(f"{block.name}: {block.dataset}, {block.fidelity}", 1)
        plot.plot(samples, accuracy, "o-" if len(samples) < 50 else "-", markersize=4, clip_on=False)
        limits = [check for check in block.checks if check.measure == "accuracy"]
        for check in limits:
            plot.axhline(check.limit, color="C3", linestyle="--", label=check.text)
        if limits:
            plot.legend(fontsize="small", loc="lower right")
        lowest = min(accuracy.min(), *(check.limit for check in limits), 1)
        plot.set(xlim=(0, samples[-1]), ylim=(max(0, lowest - 0.1), 1))
        plot.xaxis.set_major_formatter("{x:,.0f}")
        plot.locator_params("x", nbins=6, integer=True)
        label_axis(plot.xaxis, "Training samples")
        label_axis(plot.yaxis, "Test accuracy", "%")
        return figure

    def _weight_plot(self) -> Figure:
        """Each neuron of the first layer, as an image of its weights. One axes holds all, which is quick."""
        block, maps = self.result.experiment, self.result.weights[0][:-1].T[:MOST_WEIGHT_MAPS]
        names = [f"hidden {index}" for index in range(len(maps))]
        if len(self.result.weights) == 1:
            names = [f"class {label}" for label in block.classes or range(len(maps))]
        side, across = math.isqrt(maps.shape[1]), min(len(maps), 5 if len(maps) <= 15 else 10)
        side = side if side**2 == maps.shape[1] else 1  # Inputs that are no square image lie in one row.
        down, reach = math.ceil(len(maps) / across), float(np.abs(maps).max()) or 1
        figure, [plot] = panels(f"{block.name}: trained weights", 1)
        inches = min(1.8, 9 / across)
        figure.set_size_inches(max(4, across * inches + 1.4), 1.15 * down * inches + 0.6)
        for index, (name, weights) in enumerate(zip(names, maps, strict=False)):
            x, y = 1.05 * (index % across), 1.2 * (index // across)
            style = {"cmap": "RdBu_r", "interpolation": "none", "extent": (x, x + 1, y + 1, y)}
            image = plot.imshow(weights.reshape(side, -1), vmin=-reach, vmax=reach, **style)
            plot.text(x + 0.5, y - 0.03, name, ha="center", va="bottom", fontsize="small")
        plot.set(xlim=(0, 1.05 * across), ylim=(1.2 * down - 0.2, -0.2))
        plot.set_axis_off()
        figure.colorbar(image, ax=plot, label="Weight", pad=0.01)
        return figure
