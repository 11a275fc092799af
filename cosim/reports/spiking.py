"""A spiking network's training run."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from cosim.circuits.deck import deck_files
from cosim.experiments.spiking import SpikingResult
from cosim.reports import spiking_circuit as circuit
from cosim.reports import spiking_plots as plots
from cosim.reports.audit import audit_document, audit_plots
from cosim.reports.calibration import calibration_document
from cosim.reports.exhibits import Data, Plot
from cosim.reports.rawfile import rawfile
from cosim.reports.report import Files, Report


class SpikingReport(Report[SpikingResult]):
    hides_nan = True

    def document(self) -> dict[str, Any]:
        result, block = self.result, self.result.experiment
        document = super().document() | {
            "fidelity": block.fidelity,
            "dataset": block.dataset and str(block.dataset),
        }
        if calibration := result.chip.calibration:
            document |= {
                "calibration": calibration_document(calibration.reads),
                "table_errors": {name: float(error) for name, error in calibration.errors.items()},
                "windows": circuit.comparison_document(result.comparisons),
            }
        return document | audit_document(result.audit)

    def summary(self) -> Iterator[RenderableType]:
        block, network = self.result.experiment, self.result.chip.block
        images = f"{block.images} images of {block.dataset}" if block.images else block.dataset or "a pattern"
        sizes = f"{self.result.chip.rows}-{network.neurons}"
        yield Text(f"{network.name} ({sizes}) on {images}, {block.fidelity}, seed {block.seed}")
        if self.result.task.few:
            yield Text("Accuracy is on the images that were learned, not on unseen ones.")
        yield from super().summary()

    def plots(self) -> Iterator[Plot]:
        result, name, slot = self.result, self.result.experiment.name, self.result.chip.block.slot
        learning = {
            "inputs": (
                plots.input_plot,
                "The first spikes, and the detector's current for the first images.",
            ),
            "weights": (plots.weights_plot, "Each neuron's synapses after training, as an image."),
            "history": (plots.history_plot, "Thresholds and synapses along the run. Bold lines are means."),
        }
        if len(result.task.names) > 1:
            learning["confusion"] = plots.confusion_plot, "The answers to each label's images."
        if result.intrusion:
            learning["intruders"] = (
                plots.intruder_plot,
                "Fires among intruders, and the chance of a false one.",
            )
        yield from (
            Plot(stem, partial(draw, result), caption, "learning")
            for stem, (draw, caption) in learning.items()
        )
        if result.experiment.fidelity == "spice":
            draw = partial(circuit.whole_run_plot, name, result.comparisons[0], slot)
            yield Plot(
                "cosimulation", draw, "The transient, and the fast model under the same spikes.", "waveforms"
            )
        elif result.comparisons:
            draw = partial(circuit.windows_plot, name, result.comparisons, slot)
            yield Plot(
                "fire_audit", draw, "The membranes and thresholds of the neurons nearest to firing.", "audit"
            )
        yield from audit_plots(name, result.audit)
        if calibration := result.chip.calibration:
            yield Plot("tables", partial(circuit.tables_plot, calibration), "What the kernels know.", "model")

    def tables(self) -> dict[str, Data]:
        result, names = self.result, self.result.task.names
        answers = [*names, "none"]
        counts = [
            (names[shown], answers[answer], count)
            for (shown, answer), count in np.ndenumerate(result.score.counts)
        ]
        neurons = {
            "neuron": range(len(result.score.labels)),
            "label": [names[label] if label >= 0 else None for label in result.score.labels],
            "threshold_spikes": result.chip.thresholds(result.state.devices),
        }
        return {
            "learning_curve": Data(("samples", "accuracy"), result.curve),
            "confusion": Data(("shown", "answer", "images"), counts),
            "neurons": Data.of(neurons),
        } | ({"fires": circuit.fire_table(result.comparisons)} if result.comparisons else {})

    def files(self) -> Files:
        result, crossbar = self.result, self.result.chip.block.crossbar
        matrices = {"weights": result.weights}
        if crossbar and result.chip.calibration:
            matrices["conductances"] = result.weights * crossbar.device.g_max
        files: Files = {}
        for name, matrix in matrices.items():
            np.save(buffer := io.BytesIO(), matrix)
            files[f"{name}.npy"] = buffer.getvalue()
        if result.experiment.fidelity == "spice":
            [run] = result.comparisons
            files |= deck_files([run.deck]) | {f"{run.deck.name}.raw": rawfile(run.deck, run.waves)}
        return files
