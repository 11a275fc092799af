"""Results on standard output."""

import sys
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from cosim.design import format_quantity
from cosim.reports.report import Report, table, verdict_text

if TYPE_CHECKING:
    from cosim.calibration.crossbar import Calibration
    from cosim.calibration.pulses import PulseCalibration

LOG_WIDTH = 160


def _console() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else LOG_WIDTH)


def show_result(report: Report[Any]) -> None:
    console, experiment = _console(), report.result.experiment
    heading = Text(f"{experiment.keyword} {experiment.name}: ", "bold")
    console.print(heading + verdict_text(report.result.passed))
    for part in report.summary():
        console.print(part)


def show_calibration(calibration: "Calibration | PulseCalibration") -> None:
    from cosim.calibration.pulses import TOLERANCE, PulseCalibration

    console, crossbar = _console(), calibration.crossbar
    if isinstance(calibration, PulseCalibration):
        console.print(Text(f"crossbar {crossbar.name}: writes to device {crossbar.device.name}", "bold"))
        rows = table("Model", "Worst held-out error", "Limit", "Holds for")
        for model, error in calibration.errors.items():
            rows.add_row(
                model, format_quantity(error, "%", 2), format_quantity(TOLERANCE, "%"), "every state"
            )
        console.print(rows)
        return
    console.print(Text(f"crossbar {crossbar.name}: calibration {calibration.key}", "bold"))
    rows = table("Model", "Worst held-out error", "Limit", "Holds for")
    limit = format_quantity(crossbar.audit_tolerance, "%")
    for model, error in calibration.errors.items():
        ranges = calibration.ranges[model].items()
        holds = ", ".join(" to ".join(format_quantity(end, unit, 3) for end in ends) for unit, ends in ranges)
        rows.add_row(model, format_quantity(error, "%", 2), limit, holds)
    console.print(rows)
    if assumed := crossbar.device.compile().assumed:
        console.print(Text(f"Assumed values of device {crossbar.device.name}: {', '.join(assumed)}"))
