"""The files of a result: what it found, and all that is needed to repeat it."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from cosim.design import Design, Sweep
from cosim.errors import SimulatorError
from cosim.language import write_design
from cosim.reports.exhibits import Data, Plot
from cosim.reports.report import Files, Report
from cosim.spice import ngspice_version

PACKAGES = ("cosim", "numba", "numpy", "PySpice", "scipy")


@dataclass(frozen=True)
class Contents:
    """What goes into the folder of a result, a read, a calibration or a fit."""

    name: str
    document: dict[str, Any]
    plots: Sequence[Plot] = ()
    tables: Mapping[str, Data] = field(default_factory=dict)
    others: Files = field(default_factory=dict)
    summary: Sequence[RenderableType] = ()
    meanings: Mapping[str, str] = field(default_factory=dict)  # of the measures in the summary

    def files(self, design: Design | None = None, page: bool = True) -> Files:
        """An experiment has no `page` here, since it is in that of its run."""
        from cosim.reports.page import contents_page

        record = json.dumps({**self.document, "versions": versions()}, indent=2, allow_nan=False)
        return {
            "results.json": record + "\n",
            **({"design.cosim": write_design(design)} if design else {}),
            **({"report.html": contents_page(self)} if page else {}),
            **{f"{plot.name}.{kind}": image for plot in self.plots for kind, image in plot.images.items()},
            **{f"{name}.csv": table.csv() for name, table in self.tables.items()},
            **self.others,
        }


def report_contents(report: Report[Any]) -> Contents:
    block, plots, summary = report.result.experiment, list(report.plots()), list(report.summary())
    measures = {} if isinstance(block, Sweep) else block.measures()
    meanings = {name: measure.meaning.replace("`", "") for name, measure in measures.items()}
    return Contents(
        block.name, report.document(), plots, report.all_tables(), report.files(), summary, meanings
    )


def contents_of(result: Any) -> Contents:
    """Of a read or a calibration. No block's name holds a hyphen, so no experiment shares its folder."""
    from cosim.calibration.crossbar import Calibration
    from cosim.experiments.read import ReadResult
    from cosim.reports.audit import audit_plots
    from cosim.reports.calibration import calibration_document, calibration_plots, calibration_summary
    from cosim.reports.read import currents_csv, read_document, read_summary
    from cosim.reports.writes import pulses_document, pulses_plot, pulses_summary

    if isinstance(result, ReadResult):
        name, plots = f"read-{result.crossbar.name}", list(audit_plots(result.crossbar.name, result.audit))
        currents: Files = {"currents.csv": "".join(currents_csv(result))}
        summary = [Text(read_summary(result) + " The audit FAILED." * (not result.passed))]
        return Contents(name, read_document(result), plots, others=currents, summary=summary)
    if isinstance(result, Calibration):
        name, plots = f"calibration-{result.crossbar.name}", list(calibration_plots(result))
        return Contents(name, calibration_document(result), plots, summary=list(calibration_summary(result)))
    name, plots = f"calibration-{result.name}", [pulses_plot("pulses", result)]
    return Contents(name, pulses_document(result), plots, summary=list(pulses_summary(result)))


@cache
def versions() -> dict[str, str | None]:
    try:
        ngspice = ngspice_version()
    except SimulatorError:  # an abstract run needs none
        ngspice = None
    return {
        **{name: version(name) for name in PACKAGES},
        "python": platform.python_version(),
        "ngspice": ngspice,
    }
