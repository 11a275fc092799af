"""Reads of many cells at the levels that they were programmed to, from the columns of a file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median

from cosim.design import format_quantity
from cosim.errors import InputError
from cosim.fitting.columns import Columns
from cosim.fitting.readings import read_conductances
from cosim.fitting.statistics import numbered

FEWEST_FOR_A_GAP, WIDEST_GAP = 60, 0.25  # reads, and the share of their middle range


@dataclass(frozen=True)
class Levels:
    """For each read. A write is one programming of one cell. An aim is a target or a level's median."""

    conductances: np.ndarray
    aims: np.ndarray
    cells: np.ndarray
    writes: np.ndarray
    targeted: bool


def read_levels(files: Sequence[Columns]) -> Levels:
    parts = []
    for file, columns in enumerate(files):
        columns.find_labels()
        rows = np.arange(len(columns.table.rows))
        cells = columns.groups("cell") if columns.having("cell") else rows
        targets = _targets(columns)
        levels, cycles = columns.groups("level", "target"), columns.groups("cycle")
        first = _first_reads(columns, numbered(cells, levels, cycles))
        for column, values in read_conductances(columns, ragged=True).items():
            own = rows[: len(values)][first[: len(values)]]
            parts.append(
                np.broadcast_arrays(
                    file, column, levels[own], cells[own], cycles[own], targets[own], values[own]
                )
            )
    file, column, level, cell, cycle, targets, values = np.concatenate(parts, axis=1)
    levels = numbered(file, column, level)
    if np.isnan(targets).all():
        _refuse_mixed_levels(values, levels)
    medians = np.asarray(median(values, levels, np.arange(levels.max() + 1)))[levels]
    aims = np.where(np.isnan(targets), medians, targets)
    return Levels(
        values, aims, numbered(file, cell), numbered(levels, cell, cycle), not np.isnan(targets).any()
    )


def _refuse_mixed_levels(values: np.ndarray, levels: np.ndarray) -> None:
    for level in np.flatnonzero(np.bincount(levels) >= FEWEST_FOR_A_GAP):
        own = np.unique(values[(levels == level) & (values > 0)])
        middle = own[len(own) // 10 : len(own) - len(own) // 10]
        gaps = np.diff(np.log(middle))
        if len(own) >= FEWEST_FOR_A_GAP and gaps.max() > WIDEST_GAP * gaps.sum():
            low, high = (format_quantity(middle[gaps.argmax() + side], "S", 3) for side in (0, 1))
            hint = "Give each level a column, or name a column of levels with --level or --target."
            raise InputError(
                f"One level seems to hold several: no read lies between {low} and {high}.", hint=hint
            )


def _targets(columns: Columns) -> np.ndarray:
    """In siemens, or NaN."""
    if (column := columns.single("target")) is None:
        return np.full(len(columns.table.rows), np.nan)
    role = "resistance" if columns.states_unit(column, "ohm") else "conductance"
    targets = columns.values(column, role)
    columns.require(column, targets > 0, "which no target can be")
    columns.note(
        f"{columns.title([column])} taken as the target, in {columns.unit_of(column, role)}.", [column]
    )
    return 1 / targets if role == "resistance" else targets


def _first_reads(columns: Columns, writes: np.ndarray) -> np.ndarray:
    """Later reads hold drift as well."""
    if (column := columns.single("time")) is None:
        return np.ones(len(writes), bool)
    times, earliest = columns.values(column, "time"), np.full(writes.max() + 1, np.inf)
    np.minimum.at(earliest, writes, times)
    columns.note(f"only each cell's first read by {columns.title([column])} is used.", [column])
    return times == earliest[writes]
