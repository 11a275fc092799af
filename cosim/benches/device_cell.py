"""Running a memory cell through phases, and reading the result."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cosim.benches.plan import Axis, Outcome, Plan
from cosim.calibration.states import state_map
from cosim.circuits.probing import CONDUCTANCE_VOLTAGE
from cosim.circuits.pulses import Phase, corner_times
from cosim.circuits.written_cell import BOTTOM, CURRENT, TOP, WrittenCell, state_probe
from cosim.design import Device
from cosim.design.benches.test import BenchTest
from cosim.spice import Solution
from cosim.spice.analysis import running_integral

TIME = Axis("Time", "s")
CONDUCTANCE = Axis("Conductance", "S")
RESOLUTION = 1e-9  # of the window
PULSE_TOLERANCE = 0.01  # of a pulse's amplitude, halfway through and near both ends


@dataclass(frozen=True)
class Run:
    """One deck. `start` is the weight at which a cell without spread starts: 0 is g_min and 1 is g_max."""

    title: str
    start: float
    phases: Sequence[Phase]
    steps: int = 50  # the fewest time steps


@dataclass(frozen=True)
class Recording:
    """The solution of one run."""

    cell: WrittenCell
    phases: Sequence[Phase]
    solution: Solution

    @property
    def time(self) -> np.ndarray:
        return self.solution.scale

    @property
    def current(self) -> np.ndarray:
        return self.solution[CURRENT]

    @property
    def applied(self) -> np.ndarray:
        """The voltage on a gated cell's write line, or across any other cell."""
        first, *other = (self.solution[f"v({line})"] for line in self.cell.pulsed_lines)
        return first - sum(other)

    def conductance(self, times: np.ndarray) -> np.ndarray:
        """I/V of the device itself, at times when it is being read."""
        voltage = self.solution[TOP] - self.solution[BOTTOM]
        return np.interp(times, self.time, self.current) / np.interp(times, self.time, voltage)

    def state_share(self, index: int) -> np.ndarray:
        """A state, as a share of its range."""
        state = self.cell.model.states[index]
        return (self.solution[state_probe(index)] - state.low) / (state.high - state.low)

    def spans(self, wanted: Callable[[Phase], object]) -> np.ndarray:
        """When each wanted phase reaches its levels and when it ends."""
        return corner_times(self.phases)[[bool(wanted(phase)) for phase in self.phases]]

    def reads(self) -> np.ndarray:
        """The conductance at the end of each read that measures it."""
        spans = self.spans(lambda phase: phase.read == CONDUCTANCE_VOLTAGE and phase.word is not None)
        return self.conductance(spans[:, 1])

    def pulses_found(self) -> int:
        """How many write pulses ngspice kept: it can step over one without a message."""
        spans = self.spans(lambda phase: phase.write)
        moments = spans[:, :1] + np.diff(spans) * [PULSE_TOLERANCE, 0.5, 1 - PULSE_TOLERANCE]
        expected = np.array(self.cell.applied(self.phases))[[bool(phase.write) for phase in self.phases]]
        errors = np.interp(moments, self.time, self.applied) / expected[:, None] - 1
        return int(np.sum(np.all(np.abs(errors) <= PULSE_TOLERANCE, axis=1)))

    def is_complete(self) -> bool:
        return self.pulses_found() == sum(bool(phase.write) for phase in self.phases)

    def pulse_energies(self) -> np.ndarray:
        """What the pulsed lines deliver in each write pulse, with both its edges."""
        lines = self.cell.pulsed_lines
        power = -sum(self.solution[f"v({line})"] * self.solution[f"i(v{line})"] for line in lines)
        energy = running_integral(np.asarray(power), self.time)
        edges = np.array([(-phase.edge, phase.edge) for phase in self.phases if phase.write])
        return np.diff(np.interp(self.spans(lambda phase: phase.write) + edges, self.time, energy)).ravel()


def window(device: Device) -> float:
    return device.g_max - device.g_min


def ratio(numerator: float, denominator: float) -> float:
    """Of two conductances, or two changes as shares of the window. NaN unless the second is above 0."""
    return numerator / denominator if denominator > 0 else math.nan


def rise(device: Device, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A change of conductance as a share of the window. Rounding noise is 0, so no ratio rests on it."""
    change = (after - before) / window(device)
    return np.where(np.abs(change) < RESOLUTION, 0, change)


def cell_plan(
    test: BenchTest,
    cell: WrittenCell,
    runs: Mapping[str, Run],
    evaluate: Callable[[Mapping[str, Recording]], Outcome],
) -> Plan:
    """A deck for each run. If ngspice lost a pulse in any of them, no measure is taken."""
    device = cell.crossbar.device
    states = state_map(device, cell.crossbar.process, device.g_min, device.g_max)
    starts = states(device.g_min + window(device) * np.array([run.start for run in runs.values()]))
    decks = [
        cell.deck(name, run.title, start, run.phases, run.steps)
        for (name, run), start in zip(runs.items(), starts, strict=True)
    ]

    def evaluate_solutions(solutions: Sequence[Solution]) -> Outcome:
        pairs = zip(runs.items(), solutions, strict=True)
        recordings = {name: Recording(cell, run.phases, solution) for (name, run), solution in pairs}
        outcome = evaluate(recordings)
        if all(recording.is_complete() for recording in recordings.values()):
            return outcome
        return Outcome(dict.fromkeys(test.measures(), math.nan), outcome.panels)

    return Plan(decks, evaluate_solutions)
