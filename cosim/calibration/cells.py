"""A cell's current, measured in ngspice over every voltage and conductance that an array can give it."""

from dataclasses import dataclass

import numpy as np

from cosim.calibration import polynomial
from cosim.calibration.cache import cached, fingerprint
from cosim.calibration.probes import probe_values
from cosim.calibration.states import StateMap
from cosim.circuits.parts import cell_files
from cosim.circuits.probing import cell_deck
from cosim.design import Crossbar
from cosim.kernels.cells import CellPolynomial
from cosim.spice import simulate

FITTED_STATES, FITTED_VOLTAGES, FITTED_SENSE_VOLTAGES = 25, 16, 11
HELD_OUT_STATES, HELD_OUT_POINTS = 12, 200
# A column adds up its cells' errors, so a small current's error counts against the read's floor over this.
SUMMED_CELLS = 1024
TARGET_SHARE = 0.2  # of the audit's tolerance


@dataclass(frozen=True)
class CellTable:
    """The fields of a `CellPolynomial`, then how it compares with ngspice at held-out points."""

    table: np.ndarray
    counts: np.ndarray
    forward_groups: int
    roots: int
    state_centre: np.float32
    state_gain: np.float32
    centre: np.float32
    gain: np.float32
    volts: np.ndarray  # [point], across the cell
    conductances: np.ndarray  # [state]
    measured: np.ndarray  # [point, state], amperes
    modelled: np.ndarray
    errors: np.ndarray

    @property
    def polynomial(self) -> CellPolynomial:
        return CellPolynomial(*(getattr(self, name) for name in CellPolynomial._fields))

    @property
    def error(self) -> float:
        return float(self.errors.max())


@dataclass(frozen=True)
class CellRange:
    """Conductances in siemens, and how low an amplifier lets the sense node go, in units of `read`."""

    low: float
    high: float
    lowest_sense: float | None = None


def cell_key(crossbar: Crossbar, span: CellRange) -> str:
    """Wires and tiles are not part of a calibration: it covers every voltage between the drivers' own."""
    process, device = crossbar.process, crossbar.device
    conditions = process.supply, process.temperature, crossbar.read, crossbar.drive, crossbar.audit_tolerance
    return fingerprint(cell_files(crossbar), device.compile().states, device.g_max, conditions, span)


def full_current(crossbar: Crossbar, states: StateMap) -> float:
    """The size of a fully driven cell's current at g_max, in amperes."""
    state = states(np.array([crossbar.device.g_max]))
    deck = cell_deck(crossbar, state, np.array([crossbar.read]), np.zeros(1), selected=True)
    return abs(float(simulate(deck)[deck.probes[0]][0]))


def cell_table(
    crossbar: Crossbar, span: CellRange, states: StateMap, floor: float, selected: bool
) -> CellTable:
    key = fingerprint(cell_key(crossbar, span), selected)
    return cached(CellTable, key, lambda: _Sampler(crossbar, span, states, floor, selected).table())


@dataclass(frozen=True)
class _Sampler:
    crossbar: Crossbar
    span: CellRange
    states: StateMap
    floor: float
    selected: bool

    def table(self) -> CellTable:
        crossbar = self.crossbar
        # Voltages crowd towards the ends of the range, and towards 0 V, where a device may have a kink.
        sizes = np.r_[np.sin(np.pi / 2 * _evenly(FITTED_VOLTAGES)), _nodes(FITTED_VOLTAGES) ** 2]
        grid = np.meshgrid(
            np.sort(np.r_[-sizes, sizes]), _nodes(FITTED_SENSE_VOLTAGES if self._has_two_voltages else 1)
        )
        fitted = self._measure(_nodes(FITTED_STATES), grid[0].ravel(), grid[1].ravel())
        cell = polynomial.fit(fitted, TARGET_SHARE * crossbar.audit_tolerance)
        random = np.random.default_rng(0).random
        signed = 2 * random(HELD_OUT_POINTS) - 1
        held_out = self._measure(
            np.r_[0, np.sort(random(HELD_OUT_STATES - 2)), 1],
            np.r_[-1, 1, 0, 0, signed[::2], signed[1::2] ** 3],
            np.r_[0, 0, 0, 1, random(HELD_OUT_POINTS)],
        )
        amperes = crossbar.read * crossbar.device.g_max
        return CellTable(
            *cell,
            volts=held_out.v * crossbar.read,
            conductances=held_out.g * crossbar.device.g_max,
            measured=held_out.currents * amperes,
            modelled=polynomial.predict(cell, held_out) * amperes,
            errors=polynomial.errors(cell, held_out),
        )

    def _measure(self, shares: np.ndarray, first: np.ndarray, second: np.ndarray) -> polynomial.Samples:
        """Over their ranges, the conductance and y run from 0 to 1, and the voltage across from -1 to 1."""
        crossbar, g_max = self.crossbar, self.crossbar.device.g_max
        g = (np.sqrt(self.span.low) + shares * (np.sqrt(self.span.high) - np.sqrt(self.span.low))) ** 2
        top, sense, y = self._voltages(first, second)
        deck = cell_deck(crossbar, self.states(g), top * crossbar.read, sense * crossbar.read, self.selected)
        currents = probe_values(simulate(deck)) / (crossbar.read * g_max)
        # Leakage is greatest where the wires drop nothing, which is also where it matters most.
        size = np.abs(currents) if self.selected else np.full_like(currents, np.abs(currents).max())
        scale = np.maximum(size, self.floor / abs(crossbar.read * g_max) / SUMMED_CELLS)
        factor = g / g_max if self.selected else np.ones_like(g)
        return polynomial.Samples(top - sense, y, g / g_max, factor, currents, scale)

    def _voltages(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cell's top and sense side, and the polynomial's y, in units of `read`."""
        lowest, gates = self.span.lowest_sense or 0.0, self.crossbar.drive == "gates"
        v = (np.abs(first) if gates else first) * (1 - lowest)
        if not self._has_two_voltages:
            drop = (1 - v) / 2 * gates
            return v + drop, drop, 0 * v
        y = lowest + np.maximum(-v, 0) + second * (1 - lowest - np.abs(v))
        drop = (1 - y - v) / 2 * gates  # the same along the bit line and the sense line
        return y + drop + v, y + drop, y

    @property
    def _has_two_voltages(self) -> bool:
        """Whether the sense side's voltage matters, and is not fixed by the voltage across the cell."""
        free = self.crossbar.drive == "rows" or self.span.lowest_sense is not None
        return bool(self.crossbar.access) and free


def _nodes(count: int) -> np.ndarray:
    """Chebyshev nodes inside (0, 1)."""
    return (1 - np.cos(np.pi * _evenly(count))) / 2


def _evenly(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count
