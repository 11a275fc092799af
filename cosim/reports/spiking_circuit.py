"""A spiking network's fast model against ngspice: its tables, and runs under the same spikes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cosim.calibration.spiking import GRID, SpikingCalibration
from cosim.kernels.neurons import FALL, RESET, RISE, SET, THRESHOLD
from cosim.networks.spiking_comparison import TOLERANCE, Comparison, comparison_measures
from cosim.reports.exhibits import Data
from cosim.reports.plotting import label_axis, panels

MOST_NEURONS, MOST_SYNAPSES = 4, 64


def comparison_document(comparisons: Sequence[Comparison]) -> list[dict[str, Any]]:
    return [{"window": each.label, **comparison_measures([each])} for each in comparisons]


def fire_table(comparisons: Sequence[Comparison]) -> Data:
    rows = [
        (each.label, side, winner, time)
        for each in comparisons
        for side, course in (("ngspice", each.measured), ("calibrated", each.modelled))
        for winner, time in zip(course.winners, course.times, strict=True)
    ]
    return Data(("window", "model", "neuron", "time"), rows)


def tables_plot(calibration: SpikingCalibration) -> Figure:
    figure, axes = panels(f"{calibration.block.name}: the tables (lines) and ngspice (dots)", 4)
    synapse, neuron = calibration.synapse, calibration.neuron
    contents = (
        ("A synapse's pulses", synapse, {"set": SET, "reset": RESET}, "Change of state", "%"),
        ("The neuron's pulses", neuron, {"fire": RISE, "partial reset": FALL}, "Change of state", "%"),
        ("The threshold", neuron, {"threshold": THRESHOLD}, "Charge to fire, over the capacitance", "V"),
    )
    for plot, (title, curves, rows, label, unit) in zip(axes, contents, strict=False):
        scale = 1 / calibration.block.hardware[1].capacitance if unit == "V" else 1
        for name, row in rows.items():
            [line] = plot.plot(curves.conductances, curves.fitted[row] * scale, label=name)
            siemens = np.interp(curves.states, GRID, curves.conductances)
            plot.plot(siemens, curves.measured[row] * scale, "o", color=line.get_color(), markersize=3)
        plot.set(title=title)
        plot.legend(fontsize="small")
        label_axis(plot.xaxis, "Conductance", "S")
        label_axis(plot.yaxis, label, unit)
    tables = calibration.tables
    axes[-1].plot(GRID * tables.full_scale * abs(calibration.reads.amperes), tables.loading[0])
    axes[-1].set(title="The integrator under load")
    label_axis(axes[-1].xaxis, "Column current into an ideal ground", "A")
    label_axis(axes[-1].yaxis, "Share that it takes", "%")
    for plot in axes:
        plot.locator_params("x", nbins=6)
    return figure


def whole_run_plot(name: str, comparison: Comparison, slot: float) -> Figure:
    figure, (race, start, synapses, errors) = panels(f"{name}: calibrated (dashed) over ngspice (solid)", 4)
    for plot in (race, start):
        _draw_race(plot, comparison, slot)
    race.set(title="Membranes and thresholds")
    fires = comparison.measured.times
    start.set(title="The first fires", xlim=(0, fires[:5].max(initial=slot) + 2 * slot))
    for course, style in ((comparison.measured, {"alpha": 0.5}), (comparison.modelled, _DASHED)):
        weights = course.weights.reshape(len(course.weights), -1)[:, :MOST_SYNAPSES]
        synapses.step(np.arange(1, len(weights) + 1) * slot, weights, where="post", **style)
    synapses.set(title="Synapses")
    label_axis(synapses.yaxis, "G / g_max", "%")
    errors.plot(fires[: len(comparison.fire_errors)], comparison.fire_errors, "o", markersize=4)
    for sign in (-1, 1):
        errors.axhline(sign * TOLERANCE, color="C3", linestyle=":")
    errors.set(title="Fire times")
    label_axis(errors.yaxis, "Error, of the time to the fire", "%")
    for plot in (synapses, errors):
        plot.locator_params("x", nbins=6)
        label_axis(plot.xaxis, "Time", "s")
    return figure


def windows_plot(name: str, comparisons: Sequence[Comparison], slot: float) -> Figure:
    shown = comparisons[:6]
    figure, axes = panels(f"{name}: replayed fires, calibrated (dashed) over ngspice (solid)", len(shown), 3)
    for plot, comparison in zip(axes, shown, strict=True):
        _draw_race(plot, comparison, slot)
        plot.set(title=comparison.label, xlim=(0, slot))
    return figure


_DASHED: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.8}


def _draw_race(plot: Any, comparison: Comparison, slot: float) -> None:
    """The thresholds are read at each slot's start, since they collapse during their pulses."""
    waves, (times, *membranes) = comparison.waves, comparison.membranes.T
    starts = np.arange(1, round(waves.scale[-1] / slot) + 1) * slot
    for j, membrane in enumerate(membranes[:MOST_NEURONS]):
        plot.plot(waves.scale - slot, waves[f"v(xneuron{j}.membrane)"], color=f"C{j}", linewidth=2, alpha=0.6)
        levels = np.interp(starts, waves.scale, waves[f"v(xneuron{j}.threshold)"])
        plot.step(starts - slot, levels, where="post", color=f"C{j}", linewidth=1)
        plot.plot(times, membrane, **_DASHED)
    plot.locator_params("x", nbins=6)
    label_axis(plot.xaxis, "Time", "s")
    label_axis(plot.yaxis, "Voltage", "V")
