"""Each model of a calibration against ngspice."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from cosim.calibration.cells import CellTable
from cosim.calibration.crossbar import Calibration
from cosim.calibration.sense import AmplifierTable
from cosim.design import format_quantity
from cosim.reports.exhibits import Plot
from cosim.reports.plotting import label_axis, panels
from cosim.reports.report import table

RANGE_NAMES = {"S": "conductance", "V": "voltage", "A": "current"}


def calibration_document(calibration: Calibration) -> dict[str, Any]:
    models = {
        model: {
            "error": error,
            "range": {RANGE_NAMES[unit]: ends for unit, ends in calibration.ranges[model].items()},
        }
        for model, error in calibration.errors.items()
    }
    assumed = calibration.crossbar.device.compile().assumed
    return {
        "key": calibration.key,
        "error": max(calibration.errors.values()),
        "models": models,
        "gate_energy_error": calibration.gates.error if calibration.gates else None,
        "assumed": assumed,
    }


def shown_ranges(ranges: Mapping[str, Sequence[float]]) -> str:
    """From the ends of each range, by its unit."""
    return ", ".join(" to ".join(format_quantity(x, unit, 3) for x in ends) for unit, ends in ranges.items())


def errors_table(errors: Mapping[str, float], limit: float, holds: Callable[[str], str]) -> Table:
    rows = table("Model", "Worst held-out error", "Limit", "Holds for")
    for model, error in errors.items():
        rows.add_row(model, format_quantity(error, "%", 2), format_quantity(limit, "%"), holds(model))
    return rows


def calibration_summary(calibration: Calibration) -> Iterator[RenderableType]:
    crossbar, ranges = calibration.crossbar, calibration.ranges
    yield Text(f"crossbar {crossbar.name}: calibration {calibration.key}", "bold")
    yield errors_table(
        calibration.errors, crossbar.audit_tolerance, lambda model: shown_ranges(ranges[model])
    )
    if assumed := crossbar.device.compile().assumed:
        yield Text(f"Assumed values of device {crossbar.device.name}: {', '.join(assumed)}")


def calibration_plots(calibration: Calibration) -> Iterator[Plot]:
    caption = "The device's conductance against its state."
    yield Plot("device_state", partial(_state_plot, calibration), caption, "model")
    for name, cell in (("selected", calibration.selected), ("unselected", calibration.leaking)):
        if cell:
            caption = f"The {name} cell's current, at points that its model was not fitted to."
            yield Plot(f"{name}_cell", partial(_cell_plot, calibration, name, cell), caption, "model")
    if amplifier := calibration.amplifier:
        caption = "The sense amplifier, at currents that its model was not fitted to."
        yield Plot("amplifier", partial(_amplifier_plot, calibration, amplifier), caption, "model")


def _amplifier_plot(calibration: Calibration, table: AmplifierTable) -> Figure:
    crossbar, current = calibration.crossbar, table.measured[0]
    figure, axes = panels(f"Crossbar {crossbar.name}: the amplifier, at held-out points", 3, 3)
    every = max(1, len(current) // 60)
    for plot, row, label, unit in (
        (axes[0], 2, "Output over -feedback", "A"),
        (axes[1], 1, "Sense node", "V"),
    ):
        plot.plot(table.modelled[0], table.modelled[row], label="fast model")
        plot.plot(current[::every], table.measured[row, ::every], "o", markersize=3, label="ngspice")
        plot.legend(fontsize="small")
        label_axis(plot.yaxis, label, unit)
    _error_plot(axes[2], current, table.errors, crossbar.audit_tolerance)
    for plot in axes:
        label_axis(plot.xaxis, "Column current", "A")
        plot.locator_params("x", nbins=5)
    return figure


def _error_plot(plot: Any, x: np.ndarray, errors: np.ndarray, tolerance: float, **style: Any) -> None:
    plot.scatter(x, errors, s=5, rasterized=True, **style)
    plot.axhline(tolerance, color="C3", linestyle="--", label="tolerance")
    plot.set(yscale="log", ylim=(tolerance / 1e4, tolerance * 5))
    plot.legend(fontsize="small", loc="upper right")
    label_axis(plot.yaxis, "Error", "%")


def _state_plot(calibration: Calibration) -> Figure:
    device, states = calibration.crossbar.device, calibration.states
    figure, [plot] = panels(f"Device {device.name}", 1)
    between = np.linspace(states.conductances[0], states.conductances[-1], 400)
    every = max(1, len(states.states) // 40)
    plot.plot(states(between), between, label="fast model")
    plot.plot(states.states[::every], states.conductances[::every], "o", markersize=3.5, label="ngspice")
    plot.axhspan(device.g_min, device.g_max, color="grey", alpha=0.12, label="g_min to g_max")
    label_axis(plot.xaxis, f"State '{device.compile().states[0].name}'")
    label_axis(plot.yaxis, "Conductance at 0.1 V", "S")
    plot.locator_params("x", nbins=6)
    plot.legend(fontsize="small")
    return figure


def _cell_plot(calibration: Calibration, name: str, cell: CellTable) -> Figure:
    crossbar = calibration.crossbar
    figure, (currents, errors) = panels(f"Crossbar {crossbar.name}: the {name} cell, at held-out points", 2)
    volts, conductances = np.broadcast_arrays(cell.volts[:, np.newaxis], cell.conductances)
    dots = currents.scatter(volts, cell.measured, s=14, c=conductances, label="ngspice", rasterized=True)
    currents.plot(volts.ravel(), cell.modelled.ravel(), ".", color="white", markersize=1.5, rasterized=True)
    currents.plot([], [], "o", color="white", markeredgecolor="grey", markersize=3, label="fast model")
    currents.legend(fontsize="small")
    _error_plot(errors, volts, cell.errors, crossbar.audit_tolerance, c=conductances)
    figure.colorbar(dots, ax=errors, label="Conductance", format=EngFormatter("S"))
    for plot in (currents, errors):
        label_axis(plot.xaxis, "Voltage across the cell", "V")
        plot.locator_params("x", nbins=5)
    label_axis(currents.yaxis, "Current", "A")
    return figure
