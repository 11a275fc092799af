"""The audit: ngspice solves the transistor-level circuit for reads that the fast model has answered."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from cosim.calibration.crossbar import Calibration
from cosim.calibration.fast_array import FastArray
from cosim.calibration.gates import replayed_gate_energy
from cosim.calibration.probes import probe_values
from cosim.calibration.sense import ENERGY_TOLERANCE
from cosim.circuits.array import Tile, array_deck, cut
from cosim.circuits.metering import Metering
from cosim.design import Check, Crossbar
from cosim.errors import CosimWarning
from cosim.kernels.layout import last_cell_currents
from cosim.session import Backlog, Session
from cosim.spice import simulate

# Loading a tile costs ngspice more than a read does. The second read also shows its speed once loaded.
READS_PER_MOMENT = 2


@dataclass(frozen=True)
class Moment:
    """An array's state, some inputs, and what the array answered. Units are those of `FastArray`."""

    label: str
    conductances: np.ndarray  # [row, column]
    inputs: np.ndarray  # [read, row]
    tile_currents: np.ndarray  # [read, row of tiles, column]
    tile_energies: np.ndarray  # [read, row of tiles, column, 2]: steady and gates' joules
    layer: int = 0


@dataclass(frozen=True)
class AuditedRead:
    """The columns of one tile or strip, in amperes."""

    label: str
    layer: int
    rows: slice
    columns: slice
    modelled: np.ndarray
    measured: np.ndarray
    floor: float
    seconds: float  # ngspice's, with the circuit already loaded; NaN for the read that loads it
    modelled_energy: float  # joules
    measured_energy: float
    energy_floor: float

    @property
    def energy_error(self) -> float:
        return abs(self.modelled_energy - self.measured_energy) / max(self.measured_energy, self.energy_floor)

    @property
    def column_errors(self) -> np.ndarray:
        return (self.modelled - self.measured) / max(np.abs(self.measured).max(), self.floor)

    @property
    def error(self) -> float:
        return float(np.abs(self.column_errors).max())

    @property
    def pair_error(self) -> float:
        """Of the differences of columns 2j and 2j + 1, against the largest difference or the floor."""
        first = self.columns.start % 2
        pairs = np.stack([self.modelled, self.measured])[:, first:]
        modelled, measured = pairs[:, :-1:2] - pairs[:, 1::2]
        return float(np.abs(modelled - measured).max(initial=0) / np.abs(measured).max(initial=self.floor))

    @property
    def cells(self) -> int:
        return (self.rows.stop - self.rows.start) * len(self.measured)


@dataclass(frozen=True)
class Audit:
    reads: tuple[AuditedRead, ...]
    tolerance: float
    coverage: float  # the share of the cells that were in an audited read
    spice_seconds: float  # for one read of all the cells, scaled from the audited ones

    @property
    def error(self) -> float:
        return float(np.max([read.error for read in self.reads]))

    @property
    def energy_error(self) -> float:
        return float(np.max([read.energy_error for read in self.reads]))

    @property
    def measures(self) -> dict[str, float]:
        return {
            "audit_error": self.error,
            "audit_pair_error": max(read.pair_error for read in self.reads),
            "audit_energy_error": self.energy_error,
            "audit_reads": len(self.reads),
            "audit_coverage": self.coverage,
        }

    @property
    def checks(self) -> list[Check]:
        """What its `measures` must meet."""
        limits = {"audit_error": self.tolerance, "audit_energy_error": ENERGY_TOLERANCE}
        return [Check(name, "<=", limit, f"{name} <= {limit * 100:g} %") for name, limit in limits.items()]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if not check.holds(self.measures[check.measure])]

    @property
    def passed(self) -> bool:
        return not self.failures


def moment_count(crossbar: Crossbar) -> int:
    """Enough for `audit_reads`, and for the start, middle and end of a run."""
    return max(3, -(-crossbar.audit_reads // READS_PER_MOMENT))


def capture(
    array: FastArray, label: str, conductances: np.ndarray, inputs: np.ndarray, layer: int = 0, among: int = 1
) -> Moment:
    """Reads the array as it stands, at no cost in `energy`. `conductances` are what it should hold.

    If the run gave these inputs to `array.read` among more vectors, their number picks the same solver here.
    """
    currents, energies = zip(*(array.read_tiles(vector, among) for vector in inputs), strict=True)
    return Moment(
        label, conductances, np.array(inputs, float), np.array(currents, float), np.array(energies), layer
    )


class Auditor:
    """Replays moments on spare cores while a run goes on. The number of cores changes no result."""

    def __init__(self, calibration: Calibration, seed: int, session: Session) -> None:
        self._calibration, self._random = calibration, np.random.default_rng([seed, 0xA0D17])
        self._covered: dict[int, np.ndarray] = {}  # by layer
        self._replays = Backlog[list[AuditedRead]](session)

    def add(self, moments: Iterable[Moment]) -> None:
        for moment in moments:
            covered = self._covered.setdefault(moment.layer, np.zeros(moment.conductances.shape, bool))
            part = _choose(self._calibration.crossbar, moment, covered, self._random)
            self._replays.add(partial(list, _replay(self._calibration, part)))

    def finish(self) -> Audit:
        reads = tuple(chain.from_iterable(self._replays.finish("Auditing in ngspice")))
        timed = [read for read in reads if read.seconds > 0]
        cells = sum(mask.size for mask in self._covered.values())
        per_cell = (
            sum(read.seconds for read in timed) / sum(read.cells for read in timed) if timed else np.nan
        )
        coverage = sum(int(mask.sum()) for mask in self._covered.values()) / cells
        return Audit(reads, self._calibration.crossbar.audit_tolerance, coverage, per_cell * cells)

    def close(self) -> None:
        self._replays.close()


def audit(calibration: Calibration, moments: Iterable[Moment], seed: int, session: Session) -> Audit:
    with closing(Auditor(calibration, seed, session)) as auditor:
        auditor.add(moments)
        return auditor.finish()


@dataclass(frozen=True)
class _Part:
    moment: Moment
    rows: slice
    tile_columns: slice
    columns: slice
    modelled: np.ndarray  # [read, column]
    energies: np.ndarray  # [read, column, 2]


def _choose(crossbar: Crossbar, moment: Moment, covered: np.ndarray, random: np.random.Generator) -> _Part:
    """A tile or strip, by chance in proportion to the current that it carries. New ones are preferred."""
    parts, chances = [], []
    for rows, columns in cut(crossbar, moment.conductances.shape):
        band = rows.start // crossbar.tile[0] if crossbar.tile else 0
        width = max(1, crossbar.audit_cells // (rows.stop - rows.start))
        if 1 < width < columns.stop - columns.start:
            width -= width % 2  # keeps pairs together
        for left in range(columns.start, columns.stop, width):
            strip = slice(
                max(columns.start, min(left, columns.stop - width)), min(left + width, columns.stop)
            )
            answers = moment.tile_currents[:, band, strip], moment.tile_energies[:, band, strip]
            parts.append(_Part(moment, rows, columns, strip, *answers))
            novelty = 1.001 - covered[rows, strip].mean()
            chances.append(novelty * (np.abs(parts[-1].modelled).sum() + 1e-30))
    part = parts[random.choice(len(parts), p=np.array(chances) / sum(chances))]
    covered[part.rows, part.columns] = True
    return part


def _replay(calibration: Calibration, part: _Part) -> Iterator[AuditedRead]:
    crossbar, moment = calibration.crossbar, part.moment
    states = calibration.states(moment.conductances[part.rows, part.columns] * crossbar.device.g_max)
    loaded = crossbar.drive == "rows" and crossbar.wire > 0 and part.columns != part.tile_columns
    loads = _cell_currents(calibration, part) if loaded else None
    offset = part.columns.start - part.tile_columns.start
    tile = Tile("t", states, moment.inputs[:, part.rows], loads, offset)
    metering = Metering(crossbar, [tile])
    solution = simulate(metering.added_to(array_deck("audit", crossbar, [tile])))
    values = probe_values(solution)
    measured, steady = metering.currents(values), metering.power(values) * crossbar.read_time
    _warn_of_saturation(calibration, measured)
    energy_floor = calibration.floor * abs(crossbar.read) * crossbar.read_time
    for index, modelled in enumerate(part.modelled * calibration.amperes):
        seconds = solution.point_seconds[index] if index else np.nan
        place = moment.label, moment.layer, part.rows, part.columns
        # A transient is dear, so on both sides the first column's gates stand for every column's.
        first_column = Tile("t", states[:, :1], tile.inputs[index : index + 1])
        gates = replayed_gate_energy(crossbar, first_column) if calibration.gates else 0
        energies = (
            part.energies[index, :, 0].sum() + len(modelled) * part.energies[index, 0, 1],
            steady[index] + len(modelled) * gates,
        )
        yield AuditedRead(
            *place, modelled, measured[index], calibration.floor, seconds, *energies, energy_floor
        )


def _warn_of_saturation(calibration: Calibration, measured: np.ndarray) -> None:
    """The fast model follows a saturated amplifier, so the audit passes and would not show it."""
    crossbar, table = calibration.crossbar, calibration.amplifier
    if table and crossbar.sense and np.abs(measured).max() >= table.knee(crossbar.read):
        message = f"{crossbar.sense.title} saturates in audited reads of {crossbar.title}, which clips them."
        warnings.warn(f"{message} Lower 'feedback', or use smaller tiles.", CosimWarning, stacklevel=1)


def _cell_currents(calibration: Calibration, part: _Part) -> np.ndarray:
    """[read, row, column] in amperes, of the whole tile around a strip, by the fast model."""
    conductances = part.moment.conductances[part.rows, part.tile_columns]
    tile = FastArray(calibration, conductances.shape)
    tile.write(conductances)
    currents = []
    for vector in part.moment.inputs[:, part.rows]:
        tile.read(vector[np.newaxis])
        currents.append(last_cell_currents(tile.memory))
    return np.array(currents, float) * calibration.amperes
