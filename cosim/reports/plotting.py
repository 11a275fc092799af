"""Figures without pyplot, which would change the backend and the state of the caller's own plots."""

import io
from typing import Any

from matplotlib import rc_context
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, NullFormatter, ScalarFormatter

from cosim.design.units import UNITS

PANEL_INCHES = (5.2, 3.3)
WIDEST_INCHES = 12.5  # so that its text can be read on a printed page
DOTS_PER_INCH = 110
NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def panels(title: str, count: int, columns: int = 2) -> tuple[Figure, list[Any]]:
    """A figure with `count` axes, in rows of up to `columns`."""
    columns = min(columns, count)
    rows = -(-count // columns)
    width = min(PANEL_INCHES[0] * columns, WIDEST_INCHES)
    figure = Figure((width, PANEL_INCHES[1] * rows + 0.3), layout="constrained")
    figure.get_layout_engine().set(h_pad=0.08, w_pad=0.06)  # type: ignore[union-attr, call-arg]
    figure.suptitle(title, fontweight="bold")
    axes = [figure.add_subplot(rows, columns, at + 1) for at in range(count)]
    for each in axes:
        each.grid(alpha=0.25)
    return figure, axes


def label_axis(axis: Axis, label: str, unit: str = "") -> None:
    """Ticks show the unit, for values in SI units and fractions. Set a log scale before this."""
    axis.set_label_text(label)
    if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
        formatter.set_useOffset(False)
    if unit == "%":
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 12) + 0:g} %"))
    elif UNITS[unit].takes_prefix:
        axis.set_major_formatter(EngFormatter(unit.replace("ohm", "Ω")))
    elif unit:
        axis.set_label_text(f"{label} ({unit.replace('degC', '°C')})")
    if unit and axis.get_scale() == "log":
        axis.set_minor_formatter(NullFormatter())


def images(figure: Figure) -> dict[str, bytes]:
    """The figure as PNG and as SVG. Laying it out is most of the work, so that is done once."""
    figure.set_dpi(DOTS_PER_INCH)
    canvas = FigureCanvasAgg(figure)
    canvas.print_png(png := io.BytesIO(), pil_kwargs={"compress_level": 3})
    figure.set_layout_engine("none")
    with rc_context({"svg.hashsalt": "cosim"}):  # The same figure gives the same bytes.
        FigureCanvasSVG(figure).print_svg(svg := io.BytesIO(), metadata=NO_METADATA)
    return {"png": png.getvalue(), "svg": svg.getvalue()}
