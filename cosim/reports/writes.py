"""Programming by pulses: the tables, and the replays that audit them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from rich.console import RenderableType
from rich.text import Text

from cosim.calibration.pulses import TOLERANCE, PulseCalibration, StateTable
from cosim.calibration.write_audit import WRITE_CHECKS, WriteAudit
from cosim.kernels.pulses import ENERGY, FIRST
from cosim.reports.calibration import errors_table
from cosim.reports.exhibits import Plot
from cosim.reports.plotting import label_axis, panels

SHOWN_POINTS = 64


def write_audit_document(audit: WriteAudit | None) -> dict[str, Any]:
    if not audit:
        return {}
    replays = [
        {
            "window": replay.window.label,
            "pulses": int(np.abs(replay.window.pulses).sum()),
            "samples": int(replay.window.samples.sum()),
            "error": float(np.abs(replay.errors).max()),
            "energy_error": replay.energy_error,
        }
        for replay in audit.replays
    ]
    return {"write_audit": replays}


def write_audit_plots(name: str, audit: WriteAudit | None) -> Iterator[Plot]:
    if audit:
        caption = "The pulses that one cell took in the run, replayed in ngspice."
        yield Plot("write_audit", partial(_replays, name, audit), caption, "audit")


def _replays(name: str, audit: WriteAudit) -> Figure:
    figure, axes = panels(f"{name}: one cell's pulses and waits, replayed in ngspice", 2 * len(audit.replays))
    for replay, course, errors in zip(audit.replays, axes[::2], axes[1::2], strict=True):
        window, g_max = replay.window, replay.window.calibration.crossbar.device.g_max
        samples, marker = np.cumsum(window.samples), "o" if window.samples.max() > 1 else None
        course.plot(
            samples, replay.measured * g_max, linewidth=3.5, alpha=0.45, marker=marker, label="ngspice"
        )
        course.plot(samples, window.conductances * g_max, "k", linewidth=0.8, label="fast model")
        course.set_title(f"{window.label}: {np.abs(window.pulses).sum():,} pulses")
        errors.plot(samples, replay.errors, marker=marker)
        for sign, label in ((1, "tolerance"), (-1, None)):
            errors.axhline(sign * WRITE_CHECKS[0].limit, color="C3", linestyle="--", label=label)
        for plot in (course, errors):
            plot.set(xscale="log" if marker else "linear", xlabel="Samples")
            plot.legend(fontsize="small")
        label_axis(course.yaxis, "Conductance", "S")
        label_axis(errors.yaxis, "Error, of the window", "%")
    return figure


def pulses_document(calibration: PulseCalibration) -> dict[str, Any]:
    response, g_max = calibration.response, calibration.crossbar.device.g_max
    return {
        "errors": calibration.errors,
        "period": calibration.period,
        "step": response.step * g_max,
        "retention": calibration.retention,
        "levels": (calibration.levels * g_max).tolist(),
    }


def pulses_summary(calibration: PulseCalibration) -> Iterator[RenderableType]:
    crossbar = calibration.crossbar
    yield Text(f"crossbar {crossbar.name}: writes to device {crossbar.device.name}", "bold")
    yield errors_table(calibration.errors, TOLERANCE, lambda model: "every state")


def pulses_plot(name: str, calibration: PulseCalibration) -> Plot:
    caption = "What a pulse and a wait do. Lines are the tables, and dots are ngspice at held-out states."
    return Plot(name, partial(_pulse_tables, calibration), caption, "model")


def _pulse_tables(calibration: PulseCalibration) -> Figure:
    """With the second state at its lowest. Each variant of a device with spread has its own line."""
    device = calibration.crossbar.device
    figure, (steps, energies, decay) = panels(
        f"Device {device.name} in its cell: ngspice and the tables", 3, 3
    )
    for at, variant in enumerate(calibration.variants):
        for name, table, colour in (("set", variant.set, "C0"), ("reset", variant.reset, "C1")):
            _draw(steps, variant.conductance, table, FIRST, colour, None if at else name)
            _draw(energies, variant.conductance, table, ENERGY, colour, None if at else name)
        _draw(decay, variant.conductance, variant.rates, FIRST, "C2", None if at else "waiting")
    label_axis(steps.yaxis, "Step of the state, of its range", "%")
    label_axis(energies.yaxis, "Energy of a pulse", "J")
    label_axis(decay.yaxis, "Change of the state, in ranges a second")
    energies.set_ylim(0, 1.3 * energies.get_ylim()[1])
    for plot in (steps, energies, decay):
        label_axis(plot.xaxis, "Conductance", "S")
        plot.locator_params("x", nbins=5)
        plot.legend(fontsize="small")
    return figure


def _draw(
    plot: Any, curve: StateTable, table: StateTable, quantity: int, colour: str, name: str | None
) -> None:
    """Dots are ngspice's values at points that the line was not fitted to."""
    siemens, points = curve.measured[0, :, 0], table.measured.shape[1]
    x = np.interp(np.linspace(0, 1, points), np.linspace(0, 1, len(siemens)), siemens)
    held_out = slice(1, None, 2 * max(1, points // SHOWN_POINTS // 2))
    plot.plot(x, table.modelled[0, :, quantity], color=colour, linewidth=1, label=name)
    plot.plot(x[held_out], table.measured[0, held_out, quantity], ".", color=colour, markersize=4)
