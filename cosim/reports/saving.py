"""The files of a result: what it found, and all that is needed to repeat it."""

import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from rich.console import RenderableType

from cosim.design import Design
from cosim.errors import SimulatorError
from cosim.experiments.result import Result
from cosim.language import write_design
from cosim.reports.exhibits import Data, Plot
from cosim.reports.kinds import report_of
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

    def files(self, design: Design | None = None) -> Files:
        record = json.dumps({**self.document, "versions": versions()}, indent=2, allow_nan=False)
        return {
            "results.json": record + "\n",
            **({"design.cosim": write_design(design)} if design else {}),
            **{f"{plot.name}.{kind}": image for plot in self.plots for kind, image in plot.images.items()},
            **{f"{name}.csv": table.csv() for name, table in self.tables.items()},
            **self.others,
        }


def report_contents(report: Report[Any]) -> Contents:
    name, plots, summary = report.result.experiment.name, list(report.plots()), list(report.summary())
    return Contents(name, report.document(), plots, report.tables(), report.files(), summary)


def contents_of(result: Any) -> Contents:
    if isinstance(result, Result):
        return report_contents(report_of(result))
    from cosim.calibration.crossbar import Calibration
    from cosim.experiments.read import ReadResult
    from cosim.reports.audit import audit_plots
    from cosim.reports.calibration import calibration_document, calibration_plots
    from cosim.reports.read import currents_csv, read_document
    from cosim.reports.writes import pulses_document, pulses_plot

    # A block's name holds no hyphen, so these never meet an experiment's folder.
    if isinstance(result, ReadResult):
        name, plots = f"read-{result.crossbar.name}", list(audit_plots(result.crossbar.name, result.audit))
        return Contents(name, read_document(result), plots, others={"currents.csv": currents_csv(result)})
    if isinstance(result, Calibration):
        name = f"calibration-{result.crossbar.name}"
        return Contents(name, calibration_document(result), list(calibration_plots(result)))
    return Contents(f"calibration-{result.name}", pulses_document(result), [pulses_plot("pulses", result)])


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
