"""Puts measured rows into the tables of docs/performance.md."""

import platform
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numba
from llvmlite.binding import get_host_cpu_name

from cosim.session import available_cores
from cosim.spice import ngspice_version

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"

Name = tuple[str, str]  # a row's first two cells


@cache
def machine() -> str:
    return (
        f"Measured on {available_cores()} {platform.machine()} cores ({get_host_cpu_name()}) under "
        f"{platform.system()}, with Python {platform.python_version()}, Numba {numba.__version__} and "
        f"ngspice {ngspice_version()}."
    )


def record(
    table: str,
    heading: Sequence[str],
    order: Sequence[Name],
    name: Name,
    cells: Sequence[str],
    page: Path = PAGE,
) -> None:
    """Replaces one row. The others stay if they were measured on the same kind of machine."""
    before, old, after = re.split(f"<!-- /?{table} -->", page.read_text())
    kept = old.splitlines() if machine() in old else []
    lines = {tuple(line[2:].split(" | ")[:2]): line for line in [*kept, _line([*name, *cells])]}
    rows = [_line(heading), _line(["---"] * len(heading)), *(lines[each] for each in order if each in lines)]
    page.write_text(
        "\n".join([f"{before}<!-- {table} -->", machine(), "", *rows, "", f"<!-- /{table} -->{after}"])
    )


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
