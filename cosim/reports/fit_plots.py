"""The plot of a fit: the data with the fitted curves, and the residuals."""

from typing import TYPE_CHECKING

import numpy as np

from cosim.fitting.result import Fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AXES = {
    "iv": ("Voltage", "V", "Current", "A"),
    "pulses": ("Pulses", "", "Conductance", "S"),
    "retention": ("Time", "s", "Conductance", "S"),
    "spread": ("Normal score", "", "Conductance", "S"),
}
MOST_CURVES, MOST_DOTS = 40, 20_000


def fit_figure(fit: Fit) -> Figure:
    from cosim.reports.plotting import label_axis, panels

    points, (along, along_unit, quantity, unit) = fit.points, AXES[fit.kind]
    figure, (curves, residuals, *steps) = panels(f"fit {fit.kind}: {fit.name}", 3 if fit.steps else 2, 3)
    count = points.curves.max() + 1
    shown = np.unique(np.linspace(0, count - 1, MOST_CURVES).round())
    thinned = np.arange(len(points.curves)) % (len(points.curves) // MOST_DOTS + 1) == 0
    dots, held = np.isin(points.curves, shown) & thinned, ~np.isnan(points.predicted)
    style = {"linestyle": "", "marker": ".", "markersize": 3, "rasterized": True}
    curves.plot(points.along[dots], points.measured[dots], label="Measured", **style)
    for number in shown:
        own = np.flatnonzero(points.curves == number)
        own = own[np.argsort(points.along[own], kind="stable")]
        label = "Fitted" if number == shown[0] else None
        curves.plot(points.along[own], points.fitted[own], color="C1", linewidth=0.9, label=label)
    curves.set_title(f"{len(shown)} of {count:,} curves" if len(shown) < count else "Data and fit")
    for chosen, values, label, color in (
        (thinned & ~held, points.fitted, "Fitted", "C0"),
        (thinned & held, points.predicted, "Held out", "C3"),
    ):
        residuals.plot(
            points.along[chosen], (points.measured - values)[chosen], label=label, color=color, **style
        )
    residuals.axhline(0, color="black", linewidth=0.6)
    residuals.set_title("Residuals")
    for axes, name in ((curves, quantity), (residuals, "Measured less fitted")):
        if fit.kind == "retention" and points.along.min() > 0:
            axes.set_xscale("log")
        elif fit.kind == "retention":
            axes.set_xscale("symlog", linthresh=points.along[points.along > 0].min())
            axes.xaxis.get_major_locator().set_params(numticks=5)
            axes.set_xlim(-points.along[points.along > 0].min() / 2, 2 * points.along.max())
        else:
            axes.locator_params("x", nbins=5)
        label_axis(axes.xaxis, along, along_unit)
        label_axis(axes.yaxis, name, unit)
    for axes in steps:
        assert fit.steps
        for name in ("set", "reset"):
            axes.plot(fit.steps["conductance"], fit.steps[f"{name}_step"], marker=".", label=name.title())
        axes.set_title("The table")
        axes.locator_params("x", nbins=5)
        label_axis(axes.xaxis, "Conductance", "S")
        label_axis(axes.yaxis, "Step of one pulse", "S")
    for axes in (curves, residuals, *steps):
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, frameon=False, markerscale=2)
    return figure
