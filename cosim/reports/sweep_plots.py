"""A sweep's plots: measures against the varied keys, corners, histograms and overlaid curves."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from cosim.design import Check
from cosim.design.sweep import Axis
from cosim.reports.datasheet import Sheet
from cosim.reports.exhibits import Plot, Topic
from cosim.reports.histograms import histogram
from cosim.reports.overlays import COLOURS, LIMIT_STYLE, MOST_LINES, LearningCurves, overlays
from cosim.reports.plotting import label_axis, panels
from cosim.reports.points import place
from cosim.reports.series import Series

PANELS_PER_FIGURE = 8  # which fill a printed page
MOST_FIGURES = 8  # of one kind
FEWEST_FOR_HISTOGRAM = 10
MOST_CONFUSIONS = 6
MOST_KEYS = 8  # that an axis names, of those varied together
LONGEST_KEY = 55
MARKERS = "os^DvP*Xh<"


def sweep_plots(sheet: Sheet) -> Iterator[Plot]:
    sweep, grid = sheet.result.experiment, sheet.result.datasheet.grid
    series = [each for each in sheet.series if each.featured]
    axes = [axis for axis in sweep.axes if len(axis.rows) > 1]
    corners = [axis for axis in axes if any(target.endswith(".corner") for target in axis.targets)]
    for axis in axes:
        # A corner plot shows up to three supplies and temperatures by itself.
        if (
            axis in corners
            or not corners
            or len(axis.rows) > 3
            or len(grid) > MOST_LINES * len(corners[0].rows)
        ):
            name = "corners" if axis in corners[:1] else f"by_{axis.targets[0]}"
            caption = f"Measures against {', '.join(axis.targets)}."
            caption += " Marks are means, and bands and bars the range of the trials." * (sweep.trials > 1)
            yield from _plots(name, caption, "sweeps", sweep.name, series, partial(_against, sheet, axis))
    if sweep.trials >= FEWEST_FOR_HISTOGRAM:
        title, caption = f"{sweep.name}: {sweep.trials:,} trials", "How each measure spreads over the trials."
        yield from _plots("histograms", caption, "sweeps", title, series, partial(histogram, sheet))
    curves = list(overlays(sheet))
    title = sweep.name + ": mean and range of the trials" * any(each.shows_range for each in curves)
    topic: Topic = "learning" if all(isinstance(each, LearningCurves) for each in curves) else "waveforms"
    caption = "The curves of the conditions, on shared axes."
    yield from _plots("curves", caption, topic, title, curves, lambda plot, overlay: overlay.draw(plot))
    caption = "The answers to each label's images, as a mean over the trials."
    caption += f" These are the first {MOST_CONFUSIONS} conditions." * (len(grid) > MOST_CONFUSIONS)
    yield from _plots("confusion", caption, "learning", sweep.name, list(_confusions(sheet)), _confusion)


def _confusions(sheet: Sheet) -> Iterator[tuple[str, np.ndarray]]:
    """Of each spiking member at each condition: its title, and the mean over the trials."""
    for column, member in enumerate(sheet.result.experiment.of):
        for trials in sheet.result.datasheet.grid[:MOST_CONFUSIONS]:
            kept = (point.runs[column].arrays.get("confusion") for point in trials)
            if shares := [each for each in kept if each is not None]:
                title = ", ".join(filter(None, (member.name, sheet.where(trials[0], False))))
                yield title, np.mean(shares, axis=0)


def _confusion(plot: Any, titled: tuple[str, np.ndarray]) -> None:
    from cosim.reports.spiking_plots import draw_confusion

    draw_confusion(plot, titled[1])
    plot.set_title(titled[0], fontsize="medium", parse_math=False)


def log_scale_x(plot: Any, ratio: float) -> None:
    """For values that span this ratio. A narrow range gets ticks at 1, 2 and 5, which do not collide."""
    plot.set_xscale("log")
    if ratio < 100:
        plot.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        plot.xaxis.set_major_formatter("{x:g}")
        plot.xaxis.set_minor_formatter(NullFormatter())


def _wants_log(values: np.ndarray) -> bool:
    finite = values[np.isfinite(values)]
    return bool(finite.size and finite.min() > 0 and finite.max() >= 100 * finite.min())


def _plots[Item](
    name: str,
    caption: str,
    topic: Topic,
    title: str,
    items: Sequence[Item],
    draw: Callable[[Any, Item], None],
) -> Iterator[Plot]:
    most = MOST_FIGURES * PANELS_PER_FIGURE
    caption += f" The first {most} of {len(items):,} panels are drawn." * (len(items) > most)
    for number, first in enumerate(range(0, len(items), PANELS_PER_FIGURE)[:MOST_FIGURES]):
        figure = partial(_figure, title, items[first : first + PANELS_PER_FIGURE], draw)
        yield Plot(name + f"_{number + 1}" * bool(number), figure, caption, topic)


def _figure[Item](title: str, items: Sequence[Item], draw: Callable[[Any, Item], None]) -> Figure:
    """A panel for each item. Panels with the same legend share one."""
    figure, plots = panels(title, len(items))
    legends = []
    for plot, item in zip(plots, items, strict=True):
        draw(plot, item)
        handles, labels = plot.get_legend_handles_labels()
        legends.append({text.replace("$", r"\$"): line for text, line in zip(labels, handles, strict=True)})
    if len({frozenset(legend.keys() - {"limit"}) for legend in legends}) > 1:
        for plot, legend in zip(plots, legends, strict=True):
            if legend:
                plot.legend(legend.values(), legend.keys(), fontsize="x-small")
    elif shared := max(legends, key=len):
        across = max(1, min(5, int(figure.get_figwidth() / (0.7 + 0.07 * max(map(len, shared))))))
        figure.set_figheight(figure.get_figheight() + 0.2 * -(-len(shared) // across))
        figure.legend(
            shared.values(), shared.keys(), loc="outside lower center", ncols=across, fontsize="small"
        )
    return figure


def _against(sheet: Sheet, axis: Axis, plot: Any, series: Series) -> None:
    """A line for each combination of the other keys, through the mean of the trials and with their range."""
    axes = sheet.result.experiment.axes
    numeric = len(axis.targets) == 1 and all(value.is_number for (value,) in axis.rows)
    x = np.array([value.data for (value,) in axis.rows] if numeric else range(len(axis.rows)), float)
    order = np.argsort(x)

    def arranged(values: np.ndarray) -> np.ma.MaskedArray:
        """From [condition, ...] to [x, combination of the other keys, trial]."""
        moved = np.moveaxis(values.reshape(*(len(each.rows) for each in axes), -1), axes.index(axis), 0)
        return np.ma.masked_invalid(moved.reshape(len(x), -1, moved.shape[-1])[order])

    values, extent = arranged(series.values), arranged(series.extent)
    lines = list(islice(_lines(sheet, [each for each in axes if each != axis]), MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        values, extent = values.reshape(len(x), 1, -1), extent.reshape(len(x), 1, -1)
        lines = [{"label": "mean and range", "color": COLOURS[0], "marker": MARKERS[0]}]
    for at, style in enumerate(lines):
        summaries = values[:, at].mean(1), extent[:, at].min(1), extent[:, at].max(1)
        mean, low, high = (each.filled(np.nan) for each in summaries)
        if numeric:
            plot.plot(x[order], mean, markersize=4.5, markevery=-(-len(x) // 40), **style)
            plot.fill_between(x[order], low, high, color=style["color"], alpha=0.18, linewidth=0)
        else:
            shifted = x + 0.7 * ((at + 0.5) / len(lines) - 0.5)
            plot.plot(shifted, mean, linestyle="", markersize=5, **style)
            plot.vlines(shifted, low, high, color=style["color"])
    for check, limits in series.limits:
        _draw_limit(plot, check, x[order], arranged(limits)[:, :, 0])
    if _wants_log(np.concatenate([series.values.ravel(), *(limits for _, limits in series.limits)])):
        plot.set_yscale("log")
    plot.autoscale(axis="y")  # or a limit that is very near constant values would lie on them
    plot.set_title(series.member, fontsize="medium")
    label_axis(plot.yaxis, series.name.rpartition(".")[2], series.unit)
    _label_keys(plot, axis, x if numeric else None, sheet.moving)


def _lines(sheet: Sheet, others: Sequence[Axis]) -> Iterator[dict[str, Any]]:
    """With two other keys, the marker tells the first and the colour tells the second."""
    targets = [target for axis in others for target in axis.targets if target in sheet.moving]
    sizes = [len(axis.rows) for axis in others if len(axis.rows) > 1]
    for at, parts in enumerate(product(*(axis.settings() for axis in others))):
        marker, colour = divmod(at, sizes[-1]) if len(sizes) > 1 else (at, at)
        label = place({target: value for part in parts for target, value in part.items()}, targets)
        yield {"label": label, "color": COLOURS[colour % MOST_LINES], "marker": MARKERS[marker % MOST_LINES]}


def _draw_limit(plot: Any, check: Check, x: np.ndarray, limits: np.ma.MaskedArray) -> None:
    """Across the plot if it is the same at every x, or else a dash at each x where it applies."""
    marks = np.unique(
        np.column_stack([x[np.nonzero(~np.ma.getmaskarray(limits))[0]], limits.compressed()]), axis=0
    )
    if len(marks) == len(x) and len(set(marks[:, 1])) == 1:
        plot.axhline(marks[0, 1], label="limit", **LIMIT_STYLE)
        if check.where:
            style = {
                "color": LIMIT_STYLE["color"],
                "fontsize": "x-small",
                "va": "top" if "<" in check.operator else "bottom",
                "parse_math": False,
            }
            note = "where " + check.text.partition(" where ")[2][:70]
            plot.text(0.01, marks[0, 1], note, transform=plot.get_yaxis_transform(), **style)
    elif len(marks):
        plot.plot(
            *marks.T, "_", color=LIMIT_STYLE["color"], markersize=22, markeredgewidth=1.5, label="limit"
        )


def _label_keys(plot: Any, axis: Axis, x: np.ndarray | None, moving: Sequence[str]) -> None:
    if x is not None:
        steps = np.diff(np.sort(x))
        if x.min() > 0 and x.max() >= 10 * x.min() and steps[-1] > 3 * steps[0]:
            log_scale_x(plot, x.max() / x.min())
        else:
            plot.locator_params("x", nbins=6)
        label_axis(plot.xaxis, axis.targets[0], axis.rows[0][0].unit)
        return
    targets = [target for target in axis.targets if target in moving][:MOST_KEYS]
    labels = ["\n".join(row[target].label[:40] for target in targets) for row in axis.settings()]
    ticks = range(0, len(labels), -(-len(labels) // 20))
    crowded = len(ticks) * max(len(line) for label in labels for line in label.split("\n")) > 45
    turned = {"rotation": 25, "ha": "right"} if crowded else {}
    plot.set_xticks(ticks, [labels[at] for at in ticks], parse_math=False, **turned)
    plot.set_xlim(-0.5, len(labels) - 0.5)
    # A line for each key, in the order of the lines of each tick.
    names = (name if len(name) <= LONGEST_KEY else f"…{name[-LONGEST_KEY:]}" for name in targets)
    plot.set_xlabel("\n".join(names), fontsize="small" if targets[1:] else "medium")
    if plot.get_subplotspec().is_first_col():
        plot.figure.set_figheight(plot.figure.get_figheight() + 0.32 * (len(targets) - 1))
