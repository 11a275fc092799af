"""The columns of a measurement: which is which, and their values in SI units."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cosim.errors import InputError, suggestion
from cosim.fitting.headers import QUANTITIES, UNIT_OF, role_of, unit_in
from cosim.fitting.options import Options, flag
from cosim.matrices import read_table
from cosim.matrices.sources import refusing, require_size
from cosim.matrices.units import parse_unit, split_unit, stated_units

LARGEST_FILE = 128 << 20
SUMMARIES = ("total", "sum", "mean", "average", "median")
MOST_VALUES = 5_000_000
LARGEST = {"V": 1000.0, "A": 1.0, "S": 1.0}  # Above these, a unit has been left out.


class Columns:
    """Each column has a role, or None while that is unknown. What is assumed goes to `notes`."""

    def __init__(self, path: Path, kind: str, options: Options, notes: list[str]) -> None:
        with refusing(path):
            require_size(path, LARGEST_FILE)
        self.table = table = read_table(path, options.sheet)
        self.kind, self.options, self._notes = kind, options, notes
        self._described: set[int] = set()
        if len(table.rows) * table.width > MOST_VALUES:
            raise self.error(f"it has more than the limit of {MOST_VALUES:,} values.")
        self.units = {}
        for word in options.unit:
            if not (unit := parse_unit(word)):
                raise InputError(f"--unit '{word}' is not a unit such as mV, uA, uS, kohm or ms.")
            self.units[unit[1]] = word
        self.has_header = any(table.names)
        roles = [role_of(name, kind) if self.has_header else None for name in table.names]
        replaced = {*options.columns, *(QUANTITIES if options.columns.keys() & QUANTITIES else ())}
        roles = ["other" if role in replaced else role for role in roles]
        for role, named in options.columns.items():
            for column in self._named(role, named):
                roles[column] = role
        self.roles = roles
        self._numeric = [table.holds_numbers(column) for column in range(table.width)]

    def error(self, problem: str, hint: str | None = None) -> InputError:
        return InputError(f"{self.table.path}: {problem}", hint=hint)

    def note(self, text: str, about: Sequence[int] = ()) -> None:
        """`about` are the columns whose use this tells of."""
        self._described.update(about)
        self._notes.append(f"{Path(self.table.path).name}: {text}")

    def note_unused(self) -> None:
        """Once the fit has taken what it needs."""
        if unused := [
            at for at, numeric in enumerate(self._numeric) if numeric and at not in self._described
        ]:
            self.note(f"not used: {self.title(unused, most=12).rstrip(',')}.")

    def having(self, role: str | None) -> list[int]:
        found = [column for column, each in enumerate(self.roles) if each == role]
        return found if role else [column for column in found if self._numeric[column]]

    def single(self, role: str) -> int | None:
        if len(found := self.having(role)) > 1:
            raise self.error(f"{self.title(found)} may each be the {role}.", f"Name one with {flag(role)}.")
        return found[0] if found else None

    def title(self, columns: Sequence[int], most: int = 3) -> str:
        names = [
            f"{self.table.number_of(at)}" + (f" '{name[:40]}'" if (name := self.table.names[at]) else "")
            for at in columns
        ]
        if len(names) > most:
            return f"{len(names)} columns, from {names[0]} to {names[-1]},"
        return f"column{'s' * (len(names) > 1)} {', '.join(names)}"

    def unit_of(self, column: int, role: str) -> str:
        """The header's unit, or else the option's, or else the SI unit."""
        base, header = UNIT_OF[role], self.table.names[column]
        stated = unit_in(header, base)
        if (unit := parse_unit(stated, base)) or base in self.units:
            return stated if unit else self.units[base]
        hint = f"Give the unit with --unit, such as --unit {base}."
        if stated:
            raise self.error(f"{self.title([column])} has the unknown unit '{stated}'.", hint)
        if role == "time" and header and role_of(header, self.kind) != role:
            raise self.error(f"the unit of time in {self.title([column])} is not known.", hint)
        for remark in self.table.remarks:
            for word in stated_units(remark):
                if (unit := parse_unit(word)) and unit[1] == base and unit[0] != 1:
                    raise self.error(f"line {remark.line} speaks of '{word}', but no header does.", hint)
        return base

    def states_unit(self, column: int, base: str) -> bool:
        """Whether the header is in that SI unit or, if it has none, the option is."""
        unit = parse_unit(split_unit(self.table.names[column])[1])
        return unit[1] == base if unit else base in self.units

    def values(self, column: int, role: str, ragged: bool = False) -> np.ndarray:
        base, (numbers, units) = UNIT_OF[role], self.table.quantities(column, ragged)
        scales = {}
        for word in dict.fromkeys(units):
            unit = parse_unit(stated := word or self.unit_of(column, role), base)
            if not unit or unit[1] != base:
                raise self.table.error(units.index(word), column, f"is in {stated}, which is not a {role}.")
            scales[word] = unit[0]
        values = numbers * [scales[word] for word in units]
        hint = f"If it is not in {base}, give its unit with --unit."
        self.require(column, np.abs(values) <= LARGEST.get(base, 1e30), f"too large for a {role}", hint)
        return values

    def require(self, column: int, valid: np.ndarray, fault: str, hint: str | None = None) -> None:
        if not valid.all():
            row = int(valid.argmin())
            raise self.table.error(row, column, f"is {self.table.labels(column)[row]}, {fault}.", hint)

    def describe(self, columns: Sequence[int], role: str) -> None:
        units = set()
        for column in columns if role in UNIT_OF else ():
            units.add(self.table.quantities(column, ragged=True)[1][0] or self.unit_of(column, role))
        unit = f", in {' and '.join(sorted(units))}".replace("\ufffd", "u") if units else ""
        self.note(f"{self.title(columns)} taken as the {role}{unit}.", columns)

    def groups(self, *roles: str) -> np.ndarray:
        """A number for each row, equal where the columns with these roles are and no header lies between."""
        keys: list[Sequence[object]] = [self.table.blocks.tolist()]
        for role in roles:
            if found := [column for column in self.having(role) if column not in self._described]:
                self.note(f"{self.title(found)} taken as the {role}.", found)
            for column in self.having(role):
                keys.append(labels := self.table.labels(column))
                if "" in labels:
                    raise self.table.error(labels.index(""), column, "is empty.")
                if labels[-1].lower() in SUMMARIES:
                    raise self.table.error(
                        -1, column, f"is '{labels[-1]}', which is no {role}. Remove that row."
                    )
        numbers: dict[tuple, int] = {}
        return np.array([numbers.setdefault(key, len(numbers)) for key in zip(*keys, strict=True)])

    def find_labels(self, counter: str = "other", keep: int = 1) -> None:
        """Gives a role to each unknown column that names cells, or counts rows or cycles."""
        for column in (column for column, role in enumerate(self.roles) if role is None):
            if not self._numeric[column]:
                named = not self.has_header and all(self.table.labels(column))
                self.roles[column] = "cell" if named else "other"
                continue
            labels, units = self.table.quantities(column, ragged=True)
            if (labels % 1).any() or any(units) or len(labels) < len(self.table.rows):
                continue
            if len(self.having(None)) + self._measured <= keep:
                break
            steps, kinds = np.diff(labels), len(np.unique(labels))
            if (steps == 1).all():
                self.roles[column] = counter
            elif (steps >= 0).all() and 2 * kinds <= len(labels) and not self.having("cell"):
                self.roles[column] = "cell"
            elif 10 * kinds <= len(labels) and counter != "time":
                self.roles[column] = "cycle"

    @property
    def _measured(self) -> int:
        return sum(role in UNIT_OF for role in self.roles)

    def _named(self, role: str, named: str) -> list[int]:
        """Columns by header, by number from 1, or by a range such as 2-9, with commas between."""
        table, found = self.table, list[int]()
        names = {split_unit(name)[0].lower(): at for at, name in enumerate(table.names)}
        names |= {name.lower(): at for at, name in enumerate(table.names)}
        first, last = table.number_of(0), table.number_of(table.width - 1)
        for word in [named] if named.lower() in names else map(str.strip, named.split(",")):
            if span := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", word):
                low, high = int(span[1]), int(span[2] or span[1])
                if not first <= low <= high <= last:
                    raise self.error(f"{flag(role)} names column {word}, but it has {first} to {last}.")
                found += range(low - first, high - first + 1)
            elif word and word.lower() in names:
                found.append(names[word.lower()])
            else:
                hint = suggestion(word, filter(None, table.names))
                raise self.error(f"{flag(role)} names '{word}', which is not a header.", hint)
        return found
