"""Plots of what a spiking network was shown, and of what it learned."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from cosim.reports.plotting import label_axis, panels

if TYPE_CHECKING:
    from cosim.experiments.spiking import SpikingResult

MOST_MAPS, MOST_HISTORIES, MOST_LINES = 100, 4, 40
MOST_WRITTEN_LABELS = 12


def draw_confusion(plot: Any, shares: np.ndarray, names: list[str] | None = None) -> None:
    """shares[label, answer], whose last column is no answer."""
    plot.grid(False)
    plot.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    plot.set(xlabel="Answer (numbers are %)", ylabel="Shown")
    if len(shares) > MOST_WRITTEN_LABELS:
        return
    names = names or list(map(str, range(len(shares))))
    plot.set_xticks(range(len(names) + 1), [*names, "none"])
    plot.set_yticks(range(len(names)), names)
    for row, column in np.argwhere(shares >= 0.005):
        share = shares[row, column]
        colour = "white" if share > 0.6 else "black"
        plot.text(column, row, f"{100 * share:.0f}", ha="center", va="center", size="x-small", color=colour)


def confusion_plot(result: SpikingResult) -> Figure:
    figure, [plot] = panels(f"{result.experiment.name}: {100 * result.score.accuracy:.1f} % right", 1)
    draw_confusion(plot, result.confusion, result.task.names)
    return figure


def weights_plot(result: SpikingResult) -> Figure:
    """The first neurons, in the order of their labels."""
    shown = np.argsort(result.score.labels[:MOST_MAPS], kind="stable")
    (height, width), across = result.task.shape, min(len(shown), 5 if len(shown) <= 15 else 10)
    tiles = np.full((math.ceil(len(shown) / across) * across, height + 1, width + 1), np.nan)
    tiles[: len(shown), :-1, :-1] = result.weights.T[shown].reshape(-1, height, width)
    sheet = np.block([list(row) for row in tiles.reshape(-1, across, height + 1, width + 1)])[:-1, :-1]
    figure, [plot] = panels(f"{result.experiment.name}: learned synapses", 1)
    figure.set_size_inches(*((8, 7) if across == 10 else (7, 3.6)))
    image = plot.imshow(sheet, vmin=0, interpolation="nearest", aspect="equal" if height > 1 else "auto")
    plot.axis("off")
    label_axis(figure.colorbar(image, shrink=0.8).ax.yaxis, "G / g_max", "%")
    return figure


def input_plot(result: SpikingResult) -> Figure:
    figure, (spikes, detector) = panels(f"{result.experiment.name}: spikes and the detector", 2)
    slots, rows = np.nonzero(result.raster)
    chip, size = result.chip, 4 if result.chip.rows <= 64 else 0.7
    unit, scale = (
        ("A", abs(chip.calibration.reads.amperes))
        if chip.calibration
        else ("", 1 / chip.tables.detector_cell)
    )
    for kind, name in enumerate(("pattern", "noise")):
        here, currents = slots % 2 == kind, result.detected[..., kind] * scale
        spikes.plot(slots[here] * chip.block.slot, rows[here], "|", markersize=size, rasterized=True)
        images = np.arange(currents.size) / currents.shape[1]
        detector.plot(images, currents.ravel(), ".", markersize=2.5, label=name, rasterized=True)
    detector.axhline(chip.tables.reference * scale, color="C3", linestyle="--", label="I_REF")
    detector.legend(fontsize="small", loc="upper right", markerscale=3)
    detector.set(xlabel="Image")
    label_axis(detector.yaxis, "I_DET" if unit else "I_DET, in cell currents", unit)
    spikes.set(ylabel="Word line")
    spikes.locator_params(integer=False, nbins=6)
    label_axis(spikes.xaxis, "Time", "s")
    return figure


def history_plot(result: SpikingResult) -> Figure:
    """The thresholds, any scores along the run, and the synapses of the first few images' neurons."""
    chip, steps, snapshots = result.chip, list(result.snapshots), list(result.snapshots.values())
    labels = result.score.labels[: len(snapshots[0].synapses)]
    neurons = sorted(np.flatnonzero(labels >= 0), key=labels.__getitem__)[:MOST_HISTORIES]
    curves = len(result.curve) > 1
    figure, (thresholds, *axes) = panels(
        f"{result.experiment.name}: along the run", 1 + curves + len(neurons)
    )
    thresholds.plot(
        steps, chip.thresholds(np.array([each.devices[:MOST_LINES] for each in snapshots])), linewidth=1
    )
    thresholds.set(title="Thresholds", ylabel="Spikes through g_max", ylim=0)
    if curves:
        axes[-1].plot(*result.curve.T, "o-", markersize=3)
        axes[-1].set(title="Accuracy", ylim=(0, 1.02))
        label_axis(axes[-1].yaxis, "Accuracy", "%")
    weights = np.array([chip.weights(each) for each in snapshots])
    for plot, neuron in zip(axes, neurons, strict=False):
        lit = result.task.training.images[labels[neuron]] > chip.block.on_above
        for name, pixels, colour in (("pattern", lit, "C3"), ("background", ~lit, "C0")):
            if (courses := weights[:, pixels, neuron]).size:
                plot.plot(
                    steps,
                    courses[:, :: courses.shape[1] // MOST_LINES + 1],
                    color=colour,
                    alpha=0.1,
                    linewidth=0.7,
                )
                plot.plot(steps, courses.mean(axis=1), color=colour, linewidth=2.5, label=name)
        plot.set(title=f"Synapses of neuron {neuron}, which answers to {result.task.names[labels[neuron]]}")
        plot.legend(fontsize="small", loc="center right")
        label_axis(plot.yaxis, "G / g_max", "%")
    for plot in (thresholds, *axes):
        plot.set(xlabel="Training images")
        plot.locator_params("x", nbins=6)
    return figure


def intruder_plot(result: SpikingResult) -> Figure:
    assert result.intrusion
    figure, (fires, contour) = panels(f"{result.experiment.name}: intruders", 2)
    truths, answers, first = result.intrusion.labels, result.intrusion.answers, len(result.score.answers)
    near = np.abs(np.arange(len(answers)) - first) <= 250
    right = result.score.labels[answers] == truths
    kinds = {"right": (right, "C2"), "wrong": (~right, "C1")}
    kinds = {name: (where & (truths >= 0), colour) for name, (where, colour) in kinds.items()}
    for name, (where, colour) in (kinds | {"false fire": (truths < 0, "C3")}).items():
        shown = np.flatnonzero(where & near & (answers >= 0))
        fires.plot(shown, answers[shown], "|", color=colour, markersize=9, label=name)
    fires.axvline(first, color="grey", linestyle="--")
    fires.legend(fontsize="small", ncols=3, loc="upper center")
    fires.set(title="Intruders come after the dashed line", xlabel="Image", ylabel="Most active neuron")
    fires.set(ylim=(-0.5, len(result.score.labels) * 1.15))
    fires.locator_params("y", integer=True)

    chip, grid = result.chip, result.contour
    if chip.calibration:
        x = np.interp(
            grid.devices, np.linspace(0, 1, len(siemens := chip.calibration.neuron.conductances)), siemens
        )
        label_axis(contour.xaxis, "Conductance of every neuron's device", "S")
    else:
        x = grid.devices
        label_axis(contour.xaxis, "Every threshold's way from first to highest", "%")
    filled = contour.contourf(x, grid.densities, grid.chances, np.linspace(0, 1, 11))
    contour.set(title="Random patterns")
    contour.locator_params("x", nbins=5)
    label_axis(contour.yaxis, "Density", "%")
    label_axis(figure.colorbar(filled).ax.yaxis, "False fires", "%")
    return figure
