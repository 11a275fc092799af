"""All that the fast model knows of one crossbar."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cosim.calibration.cache import cached, fingerprint
from cosim.calibration.cells import CellRange, CellTable, cell_key, cell_table, full_current
from cosim.calibration.gates import GateTable, gate_table
from cosim.calibration.polynomial import linearised
from cosim.calibration.sense import AmplifierTable, amplifier_table
from cosim.calibration.states import StateMap, state_map
from cosim.design import Crossbar, format_quantity
from cosim.kernels.cells import Linearised, evaluator
from cosim.kernels.layout import Technology
from cosim.kernels.sense import DELIVERED, IDEAL_GROUND, VOLTAGE

SOLVER_SHARE = 0.2  # of the audit's tolerance


@dataclass(frozen=True)
class Calibration:
    """It holds for conductances in `span`, inputs in [0, 1], and any wires and size."""

    crossbar: Crossbar
    span: CellRange
    key: str  # a hash of all that it depends on
    states: StateMap
    floor: float  # a fully driven cell's current at g_max, in amperes
    selected: CellTable
    leaking: CellTable | None  # of a cell whose word line is low
    amplifier: AmplifierTable | None
    gates: GateTable | None  # where inputs switch the word lines

    @property
    def amperes(self) -> float:
        """The kernels' unit of current."""
        return self.crossbar.read * self.crossbar.device.g_max

    @property
    def errors(self) -> dict[str, float]:
        """Of each model, the worst at points that it was not fitted to."""
        leaking = {"unselected cell": self.leaking.error} if self.leaking else {}
        amplifier = {"amplifier": self.amplifier.error} if self.amplifier else {}
        return (
            {"device state": float(self.states.error), "selected cell": self.selected.error}
            | leaking
            | amplifier
        )

    @property
    def ranges(self) -> dict[str, dict[str, tuple[float, float]]]:
        """Where each model holds: the least and greatest value of each quantity, by its unit."""
        volts = self.selected.volts
        conductances = {"S": (self.span.low, self.span.high)}
        cell = conductances | {"V": (float(volts.min()) + 0.0, float(volts.max()) + 0.0)}
        ranges = {"device state": conductances, "selected cell": cell, "unselected cell": cell}
        if self.amplifier:
            currents = self.amplifier.measured[0]
            ranges["amplifier"] = {"A": (float(currents.min()), float(currents.max()))}
        return ranges

    @cached_property
    def linearised(self) -> Linearised:
        return linearised(self.selected.polynomial, self.span.lowest_sense or 0)

    @property
    def technology(self) -> Technology:
        crossbar = self.crossbar
        sense = self.amplifier.for_kernels(crossbar) if self.amplifier else IDEAL_GROUND
        gate_energy = self.gates.terms * [1, crossbar.read, self.amperes] if self.gates else np.zeros(3)
        selected, leaking = self.selected.polynomial, (self.leaking or self.selected).polynomial
        return Technology(
            selected=selected,
            leaking=leaking,
            evaluators=(evaluator(selected), evaluator(leaking)),
            leakage=np.float32(np.abs(self.leaking.measured / self.amperes).max() if self.leaking else 0),
            sense=sense,
            sense_resistance=(np.diff(sense[VOLTAGE]) / np.maximum(np.diff(sense[DELIVERED]), 1e-12)).max(),
            gate_driven=crossbar.drive == "gates",
            wire=np.float32(crossbar.wire * crossbar.device.g_max),
            lowest=np.float32(self.span.lowest_sense or 0),
            floor=np.float32(self.floor / abs(self.amperes)),
            tolerance=np.float32(SOLVER_SHARE * crossbar.audit_tolerance),
            steady_energy=self.amperes * crossbar.read * crossbar.read_time,
            gate_energy=tuple(gate_energy),
        )


@dataclass(frozen=True)
class _Floor:
    amperes: float


def needed_range(crossbar: Crossbar, conductances: np.ndarray | None = None) -> tuple[float, float]:
    """The device's window, widened to hold these conductances."""
    low, high = crossbar.device.g_min, crossbar.device.g_max
    if conductances is None:
        return low, high
    # A matrix that was saved with fewer digits may lie a hair outside the window.
    least, most = float(conductances.min()), float(conductances.max())
    return least if least < low * (1 - 1e-6) else low, most if most > high * (1 + 1e-6) else high


def calibrate(crossbar: Crossbar, conductances: np.ndarray | None = None) -> Calibration:
    """From the cache, or else from ngspice. A model that misses the audit's tolerance is refused."""
    span = CellRange(*needed_range(crossbar, conductances))
    states = state_map(crossbar.device, crossbar.process, span.low, span.high)
    floor = float(
        cached(_Floor, cell_key(crossbar, span), lambda: _Floor(full_current(crossbar, states))).amperes
    )
    amplifier = amplifier_table(crossbar, crossbar.sense, floor) if crossbar.sense else None
    if amplifier:
        # Rounding down lets amplifiers with a like offset share their cells' table.
        span = replace(
            span, lowest_sense=math.floor(min(amplifier.offset / crossbar.read, 0) * 50 - 0.5) / 50
        )
    key = fingerprint(cell_key(crossbar, span), amplifier and amplifier.corners.tobytes())
    selected = cell_table(crossbar, span, states, floor, selected=True)
    leaking = cell_table(crossbar, span, states, floor, selected=False) if crossbar.drive == "gates" else None
    gates = gate_table(crossbar, states) if crossbar.drive == "gates" else None
    calibration = Calibration(crossbar, span, key, states, floor, selected, leaking, amplifier, gates)
    junctions = ", or the transistor's junctions conduct" if crossbar.access and crossbar.read < 0 else ""
    for model, error in calibration.errors.items():
        if not error <= crossbar.audit_tolerance:
            missed, allowed = (format_quantity(x, "%", 2) for x in (error, crossbar.audit_tolerance))
            raise crossbar.error(
                "read",
                f"the fast model of the {model} misses ngspice by {missed}, and audit_tolerance is {allowed}",
                f"It is too steep or too kinked over this range{junctions}. Lower 'read', narrow the "
                "window of conductance, raise 'audit_tolerance', or use the fidelity 'spice'.",
            )
    return calibration
