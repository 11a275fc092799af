"""What is shown and saved for a fit."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from cosim.design import format_quantity
from cosim.fitting.result import Fit
from cosim.reports.exhibits import Data, Plot
from cosim.reports.fit_plots import AXES, fit_figure
from cosim.reports.report import json_number, table, verdict_text
from cosim.reports.saving import Contents
from cosim.reports.terminal import show


def fit_document(fit: Fit) -> dict[str, Any]:
    steps = {"steps": {name: values.tolist() for name, values in fit.steps.items()}} if fit.steps else {}
    return {
        "parameters": fit.parameters,
        "error": json_number(fit.error),
        "passed": fit.passed,
        "failure": fit.failure,
        "uncertainties": {name: json_number(each.uncertainty) for name, each in fit.estimates.items()},
        "undetermined": fit.undetermined,
        "misfit": json_number(fit.misfit),
        "audit_error": json_number(fit.audit_error),
        "points": len(fit.points.measured),
        "assumptions": list(fit.assumptions),
        **steps,
    }


def fit_contents(fit: Fit) -> Contents:
    points, (along, _, quantity, _) = fit.points, AXES[fit.kind]
    columns = {
        "curve": points.curves,
        along.lower().replace(" ", "_"): points.along,
        quantity.lower(): points.measured,
        "fitted": points.fitted,
        "predicted_when_held_out": points.predicted,
    }
    tables = {"points": Data.of(columns)} | ({"steps": Data.of(fit.steps)} if fit.steps else {})
    plot = Plot("fit", partial(fit_figure, fit), "The data, the fit and its residuals.")
    block: dict[str, bytes | str] = {f"{fit.name}.cosim": fit.block} if fit.block else {}
    return Contents(f"fit-{fit.name}", fit_document(fit), [plot], tables, block, list(_summary(fit)))


def show_fit(fit: Fit) -> None:
    show(_summary(fit))


def _summary(fit: Fit) -> Iterator[RenderableType]:
    yield Text(f"fit {fit.kind}: ", "bold") + verdict_text(fit.passed)
    rows = table("Parameter", "Value", "Standard error")
    for name, each in fit.estimates.items():
        if not each.determined:
            rows.add_row(Text(name), Text("not determined by the data", "yellow"))
            continue
        doubt = "" if math.isnan(each.uncertainty) else format_quantity(each.uncertainty, each.unit, 2)
        rows.add_row(Text(name), format_quantity(each.value, each.unit), doubt)
    yield rows
    yield ""
    count = np.count_nonzero(~np.isnan(fit.points.predicted))
    for words, share in (
        (f"Error on {count:,} held-out points of {len(fit.points.measured):,}", fit.error),
        ("Misfit beyond the noise", fit.misfit),
        ("The block in ngspice, against the fit", fit.audit_error),
    ):
        if not math.isnan(share):
            yield Text(f"{words}: {format_quantity(share, '%', 3)}")
    yield Text("Assumed:", "bold")
    yield from (Text(f"  {note}") for note in fit.assumptions)
    if fit.failure:
        yield Text(f"{fit.failure} No block was written.", "red")
