"""Conductances of cells against time, from the columns of a file."""

import re
from collections.abc import Sequence

import numpy as np

from cosim.fitting.columns import Columns
from cosim.fitting.readings import read_conductances
from cosim.fitting.statistics import numbered

LONGEST = 1e9  # s: 30 years. More is a date.
FEWEST_FOR_A_GLITCH = 5  # reads of a cell
RARE = 0.02  # of the steps between reads. All the others are usual.
GLITCH_FACTOR, GLITCH_STEPS = (
    1.5,
    4,
)  # A glitch is beyond this factor, and this many of the largest usual step.


def read_histories(files: Sequence[Columns]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each read's cell, time and conductance, by cell and then by time."""
    parts = []
    for file, columns in enumerate(files):
        times = _times(columns)
        if not columns.having("cell"):
            _find_cells(columns, times)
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


def glitches(cells: np.ndarray, conductances: np.ndarray) -> np.ndarray:
    """Single reads that lie far from their neighbours, as when a probe loses contact."""
    logs, counts = np.log(conductances), np.bincount(cells)
    judged = np.flatnonzero(counts[cells] >= FEWEST_FOR_A_GLITCH)
    found = np.zeros(len(cells), bool)
    if judged.size:
        ends = np.cumsum(counts)[cells[judged]]
        middles = judged.clip(ends - counts[cells[judged]] + 1, ends - 2)
        nearby = np.median([logs[middles + side] for side in (-1, 0, 1)], axis=0)
        steps = np.sort(np.abs(np.diff(logs))[np.diff(cells) == 0])
        usual = steps[-1 - max(2, int(RARE * len(steps)))]  # A glitch makes two steps.
        found[judged] = np.abs(logs[judged] - nearby) > max(np.log(GLITCH_FACTOR), GLITCH_STEPS * usual)
    return found


def _find_cells(columns: Columns, times: np.ndarray) -> None:
    """Where times repeat, a column that tells those rows apart names the cells, whatever its header."""
    if 2 * len(np.unique(times)) > len(times):
        return
    for column in sorted(columns.having("other") + columns.having(None)):
        labels = columns.table.labels(column)
        if 2 * len(set(labels)) <= len(labels) == len(set(zip(labels, times, strict=True))) and all(
            re.fullmatch(r"\d+|[^\W\d].*", label) for label in labels
        ):
            columns.roles[column] = "cell"
            return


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
