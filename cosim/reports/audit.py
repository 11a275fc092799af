"""The audit: what it covered, and the fast model against ngspice."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from cosim.calibration.audit import Audit
from cosim.reports.exhibits import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def audit_document(audit: Audit | None) -> dict[str, Any]:
    """Each audited read. Rows and columns are [first, last], from 0."""
    if not audit:
        return {}
    reads = [
        {
            "moment": read.label,
            "layer": read.layer,
            "rows": [read.rows.start, read.rows.stop - 1],
            "columns": [read.columns.start, read.columns.stop - 1],
            "error": read.error,
            "energy_error": read.energy_error,
        }
        for read in audit.reads
    ]
    return {"audit": {"tolerance": audit.tolerance, "reads": reads}}


def audit_plots(name: str, audit: Audit | None) -> Iterator[Plot]:
    if audit:
        caption = "Reads from the run itself, solved again by ngspice. Each dot is one column's current."
        yield Plot("audit", partial(_figure, name, audit), caption, "audit")


def _figure(name: str, audit: Audit) -> Figure:
    from cosim.reports.plotting import label_axis, panels  # A read that is not saved needs no Matplotlib.

    figure, (currents, errors) = panels(f"{name}: the fast model against ngspice", 2)
    colours = {label: f"C{at}" for at, label in enumerate(dict.fromkeys(read.label for read in audit.reads))}
    lines = {}
    for read in audit.reads:
        style = {"color": colours[read.label], "markersize": 4, "alpha": 0.7}
        [lines[read.label]] = currents.plot(read.measured, read.modelled, "o", **style)
        errors.plot(read.measured, read.column_errors, "o", **style)
    first = audit.reads[0].measured[0]
    currents.axline((first, first), slope=1, color="grey", linewidth=0.8, zorder=0)
    if len(lines) <= 10:
        currents.legend(lines.values(), lines, fontsize="small")
    for sign in (-1, 1):
        limit = errors.axhline(sign * audit.tolerance, color="C3", linestyle="--")
    errors.legend([limit], ["tolerance"], fontsize="small", loc="center right", bbox_to_anchor=(1, 0.85))
    for plot in (currents, errors):
        label_axis(plot.xaxis, "Column current in ngspice", "A")
        plot.locator_params("x", nbins=6)
    label_axis(currents.yaxis, "Column current in the fast model", "A")
    label_axis(errors.yaxis, "Error, of the read's largest current", "%")
    return figure
