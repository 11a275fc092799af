"""How a measure spreads over the trials of a sweep."""

from typing import Any

import numpy as np

from cosim.reports.datasheet import Sheet
from cosim.reports.overlays import COLOURS, LIMIT_STYLE, MOST_LINES
from cosim.reports.plotting import label_axis
from cosim.reports.points import shown
from cosim.reports.series import Series

NEAR = 2  # A limit within this many widths of the distribution is drawn. A further one is named at the edge.


def histogram(sheet: Sheet, plot: Any, series: Series) -> None:
    grid, finite = sheet.result.datasheet.grid, series.values[np.isfinite(series.values)]
    limits = sorted(
        {x for check, each in series.limits if not check.statistic for x in each[~np.isnan(each)]}
    )
    title = [series.member] * bool(series.member)
    if finite.size and np.ptp(finite) > 1e-9 * np.abs(finite).max():
        _bars(sheet, plot, series, _edges(finite, series.values.shape[1], limits))
        low, high = finite.min() - NEAR * np.ptp(finite), finite.max() + NEAR * np.ptp(finite)
        _name_at_edge(plot, [x for x in limits if x < low][-1:], series.unit, "← limit {}", 0.01, "left")
        _name_at_edge(plot, [x for x in limits if x > high][:1], series.unit, "limit {} →", 0.99, "right")
        limits = [x for x in limits if low <= x <= high]
    elif finite.size:  # A bar would claim a spread, and might reach past a limit.
        plot.plot([finite[0]] * 2, [0, finite.size], color=COLOURS[0], linewidth=4, solid_capstyle="butt")
        title.append(f"all {finite.size:,} at {shown(finite[0], series.unit)}")
    for limit in limits:
        plot.axvline(limit, label="limit", **LIMIT_STYLE)
    plot.autoscale()
    plot.set_title(": ".join(title), fontsize="medium")
    plot.set_ylim(0, 1.12 * plot.get_ylim()[1])
    plot.locator_params("x", nbins=4)
    plot.locator_params("y", integer=True)
    label_axis(plot.xaxis, series.name.rpartition(".")[2], series.unit)
    label_axis(plot.yaxis, "Trials" if len(grid) <= MOST_LINES else "Points, at all conditions")


def _edges(values: np.ndarray, trials: int, limits: list[float]) -> np.ndarray:
    """No bar lies across a limit."""
    edges = np.linspace(values.min(), values.max(), int(np.clip(2 * np.sqrt(trials), 8, 50)) + 1)
    if inside := [x for x in limits if edges[0] < x < edges[-1]]:
        width = edges[1] - edges[0]
        first = inside[0] - width * np.ceil((inside[0] - edges[0]) / width)
        edges = first + width * np.arange(len(edges) + 1)
        edges[0] = min(edges[1], values.min())  # so that no bar starts below the values
        edges[-1] = max(edges[-1], values.max())
    return edges


def _bars(sheet: Sheet, plot: Any, series: Series, edges: np.ndarray) -> None:
    grid = sheet.result.datasheet.grid
    apart = 1 < len(grid) <= MOST_LINES
    groups = series.values if apart else series.values.reshape(1, -1)
    for trials, values, colour in zip(grid, groups, COLOURS, strict=False):
        counts, _ = np.histogram(values[np.isfinite(values)], edges)
        label = sheet.where(trials[0], False) if apart else None
        plot.stairs(counts, edges, fill=True, color=colour, alpha=0.5 if apart else 0.85, label=label)
    plot.use_sticky_edges = False


def _name_at_edge(plot: Any, limits: list[float], unit: str, text: str, x: float, side: str) -> None:
    style = {"color": LIMIT_STYLE["color"], "fontsize": "small", "ha": side, "va": "top"}
    for limit in limits:
        plot.text(x, 0.98, text.format(shown(limit, unit)), transform=plot.transAxes, **style)
