"""Figures without pyplot, which would change the backend and the state of the caller's own plots."""

import io
from typing import Any

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, NullFormatter

from cosim.design.units import UNITS

PANEL_INCHES = (5.2, 3.6)


def panels(title: str, count: int, columns: int = 2) -> tuple[Figure, list[Any]]:
    """A figure with `count` axes, in rows of up to `columns`."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows + 0.3), layout="constrained")
    figure.suptitle(title, fontweight="bold")
    axes = [figure.add_subplot(rows, columns, at + 1) for at in range(count)]
    for each in axes:
        each.grid(alpha=0.25)
    return figure, axes


def label_axis(axis: Axis, label: str, unit: str = "") -> None:
    """Ticks show the unit, for values in SI units and fractions. Set a log scale before this."""
    axis.set_label_text(label)
    if unit == "%":
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 12) + 0:g} %"))
    elif UNITS[unit].takes_prefix:
        axis.set_major_formatter(EngFormatter(unit.replace("ohm", "Ω")))
    elif unit:
        axis.set_label_text(f"{label} ({unit.replace('degC', '°C')})")
    if unit and axis.get_scale() == "log":
        axis.set_minor_formatter(NullFormatter())


def png(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()
