"""The files of a result: what it found, and all that is needed to repeat it."""

import json
import platform
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from cosim.design import Design
from cosim.errors import SimulatorError
from cosim.experiments.result import Result
from cosim.language import write_design
from cosim.reports.report import Files
from cosim.spice import ngspice_version

PACKAGES = ("cosim", "numba", "numpy", "PySpice", "scipy")


def result_files(design: Design, result: Any) -> tuple[str, Files]:
    """The name of the result's folder, and its files."""
    name, document, files = _parts(result)
    record = json.dumps({**document, "versions": _versions()}, indent=2, allow_nan=False)
    return name, {"results.json": record + "\n", "design.cosim": write_design(design), **files()}


def document_of(result: Any) -> dict[str, Any]:
    return _parts(result)[1]


def _parts(result: Any) -> tuple[str, dict[str, Any], Callable[[], Files]]:
    if isinstance(result, Result):
        from cosim.reports.kinds import report_of

        report = report_of(result)
        return result.experiment.name, report.document(), report.files
    from cosim.calibration.crossbar import Calibration
    from cosim.experiments.read import ReadResult
    from cosim.reports.calibration import calibration_document, calibration_files
    from cosim.reports.read import read_document, read_files

    # A block's name holds no hyphen, so these never meet an experiment's folder.
    if isinstance(result, ReadResult):
        return f"read-{result.crossbar.name}", read_document(result), lambda: read_files(result)
    if isinstance(result, Calibration):
        return (
            f"calibration-{result.crossbar.name}",
            calibration_document(result),
            lambda: calibration_files(result),
        )
    from cosim.reports.writes import pulses_document, pulses_plot

    return f"calibration-{result.name}", pulses_document(result), lambda: {"pulses.png": pulses_plot(result)}


def _versions() -> dict[str, str | None]:
    try:
        ngspice = ngspice_version()
    except SimulatorError:  # an abstract run needs none
        ngspice = None
    return {
        **{name: version(name) for name in PACKAGES},
        "python": platform.python_version(),
        "ngspice": ngspice,
    }
