"""Conductances, from columns of conductance, resistance or read current."""

import numpy as np

from cosim.circuits.probing import CONDUCTANCE_VOLTAGE
from cosim.design import format_quantity
from cosim.fitting.columns import LARGEST, Columns
from cosim.fitting.headers import QUANTITIES, ROLE_OF, UNIT_OF, words_of
from cosim.matrices.units import parse_unit

MEANS, EXTREMES = {"mean", "avg", "average", "median"}, {"min", "max", "minimum", "maximum", "sum", "total"}
WRITES = {
    "amplitude",
    "pulse",
    "vpulse",
    "write",
    "set",
    "vset",
    "reset",
    "vreset",
}  # words for their voltages
ROUNDING = 0.02
MOST_BARE_SIEMENS, LEAST_BARE_OHMS = 0.05, 500  # medians that need no unit
HIGHEST_READ = 0.5  # V: a column of higher voltages holds the amplitudes of pulses


def read_conductances(columns: Columns, ragged: bool) -> dict[int, np.ndarray]:
    """The siemens in each column of readings."""
    roles: list[str | None] = [role for role in QUANTITIES if role in columns.options.columns]
    named = bool(roles)
    roles = roles or [next((role for role in QUANTITIES if columns.having(role)), None)]
    found = {role: columns.having(role) if named else _without_summaries(columns, role) for role in roles}
    if not (every := [column for own in found.values() for column in own]):
        raise columns.error("no column holds readings.", "Name them with --conductance or --resistance.")
    ragged = ragged and len(every) > 1
    if window := columns.options.window:
        return _mapped(columns, every, ragged, window)
    conductances: dict[int, np.ndarray] = {}
    for role, own in found.items():
        conductances |= _siemens(columns, own, role or _bare_quantity(columns, own), ragged)
    if roles == ["conductance"]:
        _refuse_other_cells(columns, conductances)
    return conductances


def _without_summaries(columns: Columns, role: str | None) -> list[int]:
    """A mean counts only where no cell stands beside it."""
    words = {column: set(words_of(columns.table.names[column]).split()) for column in columns.having(role)}
    cells = [column for column in words if not words[column] & (MEANS | EXTREMES)]
    return cells or [column for column in words if words[column] & MEANS] or list(words)


def _siemens(columns: Columns, found: list[int], role: str, ragged: bool) -> dict[int, np.ndarray]:
    volts = _read_voltage(columns) if role == "current" else np.ones(len(columns.table.rows))
    conductances = {}
    for column in found:
        values = columns.values(column, role, ragged)
        values = values / volts[: len(values)]
        _require_positive(columns, column, values)
        if role == "resistance":
            columns.require(column, values > 0, "which no resistance can be")
            values = 1 / values
        columns.require(
            column, values <= LARGEST["S"], "which gives more than 1 S", "Give its unit with --unit."
        )
        conductances[column] = values
    columns.describe(found, role)
    return conductances


def _refuse_other_cells(columns: Columns, conductances: dict[int, np.ndarray]) -> None:
    """Resistances beside conductances may be left out only if they say the same."""
    for column in _without_summaries(columns, "resistance"):
        ohms = columns.table.quantities(column, ragged=True)[0]
        products = (ohms * each for each in conductances.values() if len(each) == len(ohms))
        if not any(np.ptp(each) <= ROUNDING * each.max() for each in products):
            raise columns.error(
                f"{columns.title([column])} may hold readings too, beside those of conductance.",
                "Name all the readings with --conductance and --resistance.",
            )


def read_voltage_column(columns: Columns) -> int | None:
    for column in columns.having("voltage"):
        if "voltage" in columns.options.columns or "read" in words_of(columns.table.names[column]):
            return column
        volts = columns.values(column, "voltage")
        unwritten = columns.kind == "retention" and len(columns.having("voltage")) == 1
        if (unwritten or np.abs(volts).max() <= HIGHEST_READ) and volts.min() * volts.max() > 0:
            return column
    return None


def _require_positive(columns: Columns, column: int, values: np.ndarray) -> None:
    hint = "If these are normalised, 'fit pulses' takes the true range as in --window 1uS,20uS."
    columns.require(column, values >= 0, "which gives a negative conductance", hint)


def _read_voltage(columns: Columns) -> np.ndarray:
    if not (volts := columns.options.read):
        if (column := read_voltage_column(columns)) is not None:
            columns.describe([column], "voltage")
            columns.require(
                column, (found := columns.values(column, "voltage")) != 0, "at which nothing is read"
            )
            return found
        for column in columns.having("voltage"):
            if WRITES.isdisjoint(words_of(columns.table.names[column]).split()):
                raise columns.error(
                    f"{columns.title([column])} may be the voltage of the reads or of the writes.",
                    "Name it with --voltage if the currents were read at it, or else give --read.",
                )
        volts = CONDUCTANCE_VOLTAGE
        columns.note(f"the currents are taken to be read at {format_quantity(volts, 'V')} (--read).")
    return np.full(len(columns.table.rows), volts)


def _bare_quantity(columns: Columns, found: list[int]) -> str:
    """What columns hold whose headers do not say."""
    numbers = {column: columns.table.quantities(column, ragged=True) for column in found}
    in_cells = parse_unit(numbers[found[0]][1][0])
    for unit in [*(in_cells or ())[1:], *columns.units]:
        if unit in map(UNIT_OF.get, QUANTITIES):
            return ROLE_OF[unit]
    if columns.options.read:
        return "current"
    for column, (values, _) in numbers.items():
        _require_positive(columns, column, values)
    medians = [np.median(values) for values, _ in numbers.values()]
    if max(medians) < MOST_BARE_SIEMENS:
        columns.note("its readings have no unit. If they are currents, give their voltage with --read.")
        return "conductance"
    if min(medians) > LEAST_BARE_OHMS:
        return "resistance"
    hint = "Give it as in --unit uS or --unit kohm, or name the columns with --conductance or --resistance."
    raise columns.error(f"the unit of {columns.title(found).rstrip(',')} is not known.", hint)


def _mapped(
    columns: Columns, found: list[int], ragged: bool, window: tuple[float, float]
) -> dict[int, np.ndarray]:
    numbers = {column: columns.table.quantities(column, ragged)[0] for column in found}
    every = np.concatenate(list(numbers.values()))
    ends = " to ".join(format_quantity(end, "S") for end in window)
    columns.note(
        f"{columns.title(found)} mapped from {every.min():.4g} to {every.max():.4g} onto {ends}.", found
    )
    return {
        column: np.interp(values, (every.min(), every.max()), window) for column, values in numbers.items()
    }
