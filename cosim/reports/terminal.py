"""Results on standard output."""

import io
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from cosim.reports.report import Report, verdict_text

LOG_WIDTH = 160
PLAIN_WIDTH = 110


def _console() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else LOG_WIDTH)


def show(parts: Iterable[RenderableType]) -> None:
    console = _console()
    for part in parts:
        console.print(part)


def plain_text(parts: Iterable[RenderableType]) -> str:
    console = Console(file=(text := io.StringIO()), width=PLAIN_WIDTH, force_jupyter=False, color_system=None)
    for part in parts:
        console.print(part)
    return text.getvalue().rstrip()


def result_parts(report: Report[Any]) -> Iterator[RenderableType]:
    experiment = report.result.experiment
    yield Text(f"{experiment.keyword} {experiment.name}: ", "bold") + verdict_text(report.result.passed)
    yield from report.summary()
