"""Conductances of cells against time, from the columns of a file."""

from collections.abc import Sequence

import numpy as np

from cosim.fitting.columns import Columns
from cosim.fitting.readings import read_conductances
from cosim.fitting.statistics import numbered

LONGEST = 1e9  # s: 30 years. More is a date.


def read_histories(files: Sequence[Columns]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each read's cell, time and conductance, by cell and then by time."""
    parts = []
    for file, columns in enumerate(files):
        times = _times(columns)
        groups = columns.groups("cell", "cycle", "level", "target")
        if not columns.having("cell"):
            groups = numbered(groups, np.cumsum(np.diff(times, prepend=0) < 0))
        for column, values in read_conductances(columns, ragged=True).items():
            columns.require(column, values > 0, "and no power law starts or ends at 0")
            parts.append(
                np.broadcast_arrays(file, column, groups[: len(values)], times[: len(values)], values)
            )
    *keys, times, conductances = np.concatenate(parts, axis=1)
    order = np.lexsort((times, cells := numbered(*keys)))
    return cells[order], times[order], conductances[order]


def _times(columns: Columns) -> np.ndarray:
    columns.find_labels(counter="time" if not columns.having("time") else "other", keep=2)
    if (column := columns.single("time")) is None:
        if not (unknown := columns.having(None)):
            raise columns.error("no column holds the time.", "Name it with --time.")
        columns.roles[column := unknown[0]] = "time"
    times = columns.values(column, "time")
    columns.require(column, (times >= 0) & (times < LONGEST), "which is no time since programming")
    columns.describe([column], "time")
    return times
