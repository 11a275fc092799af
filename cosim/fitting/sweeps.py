"""Voltage sweeps, from the columns of a file."""

from collections.abc import Iterator

import numpy as np

from cosim.design import format_quantity
from cosim.fitting.columns import Columns
from cosim.fitting.headers import QUANTITIES, words_of
from cosim.fitting.statistics import turns_of

LEAST_BARE_VOLTS = 0.05  # Without a header, a column that stays below this is a current.
TURN = 0.1  # of the range of voltages: going back by this much starts a new sweep
UNORDERED = 0.15  # of that range: points that typically lie further apart are in no order
FLAT, PLATEAU = (
    0.003,
    0.015,
)  # A limit holds the current within one share while the voltage moves by the other.
FEWEST_LIMITED = 3

Sweep = tuple[np.ndarray, np.ndarray]  # volts and amperes


def read_sweeps(columns: Columns) -> list[Sweep]:
    pairs = _pairs(columns)
    groups, sweeps = columns.groups("cell", "cycle"), list[Sweep]()
    for voltage, current in pairs:
        role = columns.roles[current] or "current"
        readings = columns.values(current, role, ragged=len(pairs) > 1)
        volts = columns.values(voltage, "voltage", ragged=len(pairs) > 1)
        if len(volts) < len(readings):
            raise columns.table.error(len(volts), voltage, "is empty.")
        volts = volts[: len(readings)]
        if role == "current":
            amperes = _signed(columns, current, volts, readings)
        else:
            columns.require(current, readings > 0, f"which no {role} can be")
            amperes = volts * readings if role == "conductance" else volts / readings
        order = np.argsort(groups[: len(volts)], kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            sweeps += _branches(volts[rows], amperes[rows], columns.options.up_to)
    if not sweeps:
        raise columns.error(f"no sweep has points within {format_quantity(columns.options.up_to or 0, 'V')}.")
    limited = [_at_compliance(*sweep) for sweep in sweeps]
    if count := sum(map(np.count_nonzero, limited)):
        columns.note(
            f"{count:,} points were left out, where the current stays at a limit such as a compliance."
        )
    return [(volts[~out], amperes[~out]) for (volts, amperes), out in zip(sweeps, limited, strict=True)]


def _pairs(columns: Columns) -> list[tuple[int, int]]:
    """The voltage's column for each column of current."""
    columns.find_labels(keep=2)
    voltages, unknown = columns.having("voltage"), columns.having(None)
    role = next((role for role in reversed(QUANTITIES) if columns.having(role)), "current")
    currents = columns.having(role)
    if not voltages and len(unknown) > (not currents):
        sizes = {column: np.abs(columns.table.quantities(column, ragged=True)[0]).max() for column in unknown}
        large = [column for column in unknown if sizes[column] >= LEAST_BARE_VOLTS]
        voltages = large if large and (currents or len(large) < len(unknown)) else unknown[:1]
    currents = currents or [column for column in unknown if column not in voltages]
    if not (voltages and currents):
        raise columns.error(
            "it has no columns of voltage and current.", "Name them with --voltage and --current."
        )
    swept = [column for column in voltages if _varies(columns.values(column, "voltage", ragged=True))]
    if not swept:
        raise columns.error(f"the voltage in {columns.title(voltages)} is not swept.")
    if len(voltages) == len(currents):
        pairs = [pair for pair in zip(voltages, currents, strict=True) if pair[0] in swept]
    elif len(swept) == 1:
        own = words_of(columns.table.names[swept[0]]).replace("v", "i")
        matching = [column for column in currents if own and words_of(columns.table.names[column]) == own]
        chosen = currents if "current" in columns.options.columns else matching or currents
        pairs = [(swept[0], column) for column in chosen]
    else:
        raise columns.error(f"{columns.title(swept)} may each be the voltage.", "Name one with --voltage.")
    columns.describe(sorted({voltage for voltage, _ in pairs}), "voltage")
    columns.describe([current for _, current in pairs], role)
    if role != "current":
        columns.note(f"the {role} is taken as a ratio of current and voltage, and not as a slope.")
    return pairs


def _varies(volts: np.ndarray) -> bool:
    return bool(np.ptp(volts) > max(0.02 * np.abs(volts).max(), 1e-3))


def _signed(columns: Columns, column: int, volts: np.ndarray, amperes: np.ndarray) -> np.ndarray:
    """Instruments may save a current's size alone, or count it the other way."""
    reverse = amperes[volts < -0.1 * np.abs(volts).max()]
    if len(reverse) and amperes.min() >= 0 and amperes[np.abs(volts).argmin()] < np.median(reverse):
        columns.note(f"{columns.title([column])} holds sizes, which were given the signs of the voltage.")
        return amperes * np.sign(volts)
    if (volts - volts.mean()) @ amperes < 0:
        columns.note(f"{columns.title([column])} falls as the voltage rises, so its sign was turned.")
        return -amperes
    return amperes


def _at_compliance(volts: np.ndarray, amperes: np.ndarray) -> np.ndarray:
    """The points of a plateau at the greatest current of either sign."""
    limited = np.zeros(len(volts), bool)
    for sizes in (amperes, -amperes):
        flat = (sizes > (1 - FLAT) * sizes.max()) & (sizes > 0)
        if flat.sum() >= FEWEST_LIMITED and np.ptp(volts[flat]) > PLATEAU * np.abs(volts[flat]).max():
            between = (volts >= volts[flat].min()) & (volts <= volts[flat].max())
            limited |= flat & (flat.sum() > 0.8 * between.sum())
    return limited & ~limited.all()


def _branches(volts: np.ndarray, amperes: np.ndarray, up_to: float | None) -> Iterator[Sweep]:
    """A cell may change its state wherever the sweep turns, or leaves the range that is fitted."""
    turns = np.array(turns_of(volts, TURN * np.ptp(volts))[1:-1], int) + 1
    turns = turns[np.diff(turns, prepend=-2) > 1]  # A jump back to the start turns twice.
    if len(turns) and np.median(np.abs(np.diff(volts))) > UNORDERED * np.ptp(volts):
        turns = turns[:0]
    for rows in np.split(np.arange(len(volts)), turns):
        rows = rows[np.abs(volts[rows]) <= (up_to or np.inf) * (1 + 1e-9)]
        if len(rows):
            yield volts[rows], amperes[rows]
