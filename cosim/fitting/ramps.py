"""Ramps of conductance under like pulses, from the columns of a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from cosim.fitting.columns import Columns
from cosim.fitting.headers import QUANTITIES
from cosim.fitting.readings import read_conductances, read_voltage_column
from cosim.fitting.statistics import DEVIATION_PER_MEDIAN, turns_of

SHORTEST_RAMP = 4
TURN = 0.5  # of a column's range: going back by this much starts a new ramp
NOISE_BAND = 4  # deviations
NEARBY = 15  # reads
FIRST_COUNT = 100  # at most. Whole ohms start higher.
RISING = 0.7  # of the rows of a count, which may start again


@dataclass(frozen=True)
class Ramp:
    pulses: np.ndarray  # since its first read
    conductances: np.ndarray
    way: int  # 1 if it rises, and -1 if it falls


def read_ramps(columns: Columns) -> list[Ramp]:
    columns.find_labels(counter="pulse")
    counts = _counts(columns)
    readings = read_conductances(columns, ragged=True)
    groups, ramps = columns.groups("cell", "cycle"), list[Ramp]()
    for conductances in readings.values():
        order = np.argsort(groups[: len(conductances)], kind="stable")
        cuts = (np.diff(groups[order]) != 0) | (np.diff(counts[order]) < 0)
        for rows in np.split(order, np.flatnonzero(cuts) + 1):
            ramps += _split(counts[rows], conductances[rows])
    if not ramps:
        hint = "A column is a train of like pulses, with a read after each."
        raise columns.error(
            f"it has no ramp of {SHORTEST_RAMP} reads that rises or falls beyond its noise.", hint
        )
    rising, used = [ramp.way for ramp in ramps].count(1), sum(len(ramp.pulses) for ramp in ramps)
    left = sum(map(len, readings.values())) - used
    unused = f" {left:,} reads were left out, at turns or in stretches that go nowhere." * (left > 0)
    columns.note(f"ramps found: {rising} rising and {len(ramps) - rising} falling.{unused}")
    return ramps


def read_amplitudes(columns: Columns) -> list[float]:
    """Those in a column of the pulses' voltages: at most one of each sign."""
    read = read_voltage_column(columns)
    amplitudes = []
    for column in (column for column in columns.having("voltage") if column != read):
        volts = columns.values(column, "voltage")
        columns.note(
            f"{columns.title([column])} taken as the amplitude, unless an option gives it.", [column]
        )
        for same in (volts > 0, volts < 0):
            if same.any():
                amplitudes.append(usual := float(np.median(volts[same])))
                like = ~same | np.isclose(volts, usual, rtol=0.05)
                columns.require(column, like, f"but a ramp needs like pulses, and most are {usual:g} V")
    return amplitudes


def _counts(columns: Columns) -> np.ndarray:
    """The pulses before each row."""
    if (column := columns.single("pulse")) is not None:
        columns.describe([column], "count of pulses")
        return columns.table.numbers(column)
    unknown = columns.having(None)
    for column in unknown if len(unknown) > 1 or any(map(columns.having, QUANTITIES)) else ():
        values, units = columns.table.quantities(column, ragged=True)
        rises = (np.diff(values) > 0).sum() > RISING * len(values)
        if rises and values[0] <= FIRST_COUNT and not (any(units) or (values % 1).any()):
            hint = "Name it with --pulse if it does. If it holds readings, name them all, as by --resistance."
            raise columns.error(f"{columns.title([column])} may count the pulses.", hint)
    columns.note("each row is taken as one pulse (--pulse).")
    return np.arange(len(columns.table.rows), dtype=float)


def _split(counts: np.ndarray, conductances: np.ndarray) -> Iterator[Ramp]:
    if len(counts) < SHORTEST_RAMP:
        return
    noise = _noise(conductances)
    smooth = median_filter(conductances, 5, mode="nearest")
    turns = turns_of(smooth, max(TURN * np.ptp(smooth), NOISE_BAND * noise))
    # The filter blunts a peak, so each turn moves to the most extreme read nearby.
    for at, (before, turn) in enumerate(pairwise(turns[:-1]), 1):
        near = np.arange(max(turn - 3, 0), min(turn + 4, len(counts)))
        turns[at] = near[np.argmax(np.sign(smooth[turn] - smooth[before]) * conductances[near])]
    for first, last in pairwise(turns):
        way = 1 if smooth[last] > smooth[first] else -1
        if first:  # On a plateau the pulses may have turned anywhere, so the ramp starts where it leaves.
            band = NOISE_BAND * max(noise, _noise(conductances[max(first - NEARBY, 0) : first + NEARBY]))
            first += int(np.flatnonzero(way * (smooth[first:last] - smooth[first]) <= band).max(initial=0))
        rows = slice(first, last + 1)
        if last + 1 - first >= SHORTEST_RAMP and counts[last] > counts[first]:
            yield Ramp(counts[rows] - counts[first], conductances[rows], way)


def _noise(values: np.ndarray) -> float:
    """A deviation that neither a slope nor a few jumps add to."""
    return DEVIATION_PER_MEDIAN * float(np.median(np.abs(np.diff(values, 2)))) / 6**0.5
