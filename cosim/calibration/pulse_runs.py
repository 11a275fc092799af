"""What ngspice finds a programmed cell to do, with its states scaled as `cosim.kernels.pulses` has them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cosim.circuits.probing import CONDUCTANCE_VOLTAGE
from cosim.circuits.programming import Programming, pinned_deck, programming_phases
from cosim.circuits.pulses import corner_times
from cosim.circuits.variation import Variation
from cosim.circuits.written_cell import WrittenCell
from cosim.design import Crossbar
from cosim.spice import Solution, simulate
from cosim.spice.failures import Failure, reported

CELLS_PER_DECK = 100


@dataclass(frozen=True)
class Transient:
    times: np.ndarray  # from the first sample's start
    states: np.ndarray  # [cell, time, 2]
    energies: np.ndarray  # [cell], joules


@dataclass(frozen=True)
class CellRuns:
    """One variant of a crossbar's cell. A device with one state has a second that stays at 0."""

    crossbar: Crossbar
    variation: Variation

    @cached_property
    def cell(self) -> WrittenCell:
        return WrittenCell(self.crossbar, self.crossbar.selector, self.variation)

    @property
    def state_count(self) -> int:
        return len(self.cell.model.states)

    @cached_property
    def ends(self) -> np.ndarray:
        """[end, state] in the model's units. The first end has the lower conductance."""
        ends = np.array([(state.low, state.high) for state in self.cell.model.states]).T
        currents = self._pinned((2, 2), CONDUCTANCE_VOLTAGE)[0, :, 0]
        ends[:, 0] = ends[np.argsort(currents), 0]
        return ends

    def _pinned(self, shape: tuple[int, int], volts: float) -> np.ndarray:
        """[second, first, probe], with both states rising in the model's own units."""
        deck = pinned_deck(self.cell, shape[::-1][: self.state_count], volts)
        solution = simulate(deck)
        values = np.stack([solution[probe] for probe in deck.probes], axis=-1).reshape(
            -1, shape[1], len(deck.probes)
        )
        return np.broadcast_to(values, (*shape, len(deck.probes)))

    def _turned(self, values: np.ndarray) -> np.ndarray:
        return values[:, :: 1 if self.ends[0, 0] < self.ends[1, 0] else -1]

    def conductances(self, shape: tuple[int, int]) -> np.ndarray:
        """[second, first, 1] in siemens, on an even grid."""
        return self._turned(self._pinned(shape, CONDUCTANCE_VOLTAGE))[..., :1] / CONDUCTANCE_VOLTAGE

    def rates(self, shape: tuple[int, int]) -> np.ndarray:
        """[second, first, 2] per second, on an even grid, with no voltage on the device."""
        return _two_states(self._turned(self._pinned(shape, 0))[..., 1:] / np.diff(self.ends, axis=0))

    def transient(
        self, name: str, starts: np.ndarray, samples: Iterable[tuple[int, float]], selected: bool = True
    ) -> Transient:
        """Cells from `starts[cell, 2]` through `programming_phases`."""
        low, span = self.ends[0], self.ends[1] - self.ends[0]
        phases = programming_phases(self.crossbar, samples, selected)
        run = Programming(self.cell, low + starts[:, : self.state_count] * span, phases)
        solution = simulate(deck := run.deck(name))
        if not _kept_every_pulse(run, solution):
            raise reported(Failure("stepped over a pulse"), "", deck)
        cells, times = range(len(starts)), solution.scale
        states = np.array([[solution[probe] for probe in run.state_probes(at)] for at in cells]).transpose(
            0, 2, 1
        )
        energies = np.array([_delivered(run, solution, at) for at in cells])
        return Transient(times - phases[0].edge, _two_states((states - low) / span), energies)

    def outcomes(self, starts: np.ndarray, pulses: int, seconds: float, selected: bool = True) -> np.ndarray:
        """[cell, FIRST SECOND ENERGY]: the changes and the joules of one sample, for any number of cells."""
        outcomes = []
        for first in range(0, len(starts), CELLS_PER_DECK):
            run = self.transient(
                "pulses", starts[first : first + CELLS_PER_DECK], [(pulses, seconds)], selected
            )
            begun = [[np.interp(0, run.times, state) for state in cell.T] for cell in run.states]
            outcomes.append(np.column_stack([run.states[:, -1] - begun, run.energies]))
        return np.concatenate(outcomes)


def _two_states(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values, np.zeros_like(values)], axis=-1)[..., :2]


def _delivered(run: Programming, solution: Solution, at: int) -> float:
    """A cell's joules from drivers that switch between rails: each phase's charge times its voltage."""
    times, corners, joules = solution.scale, corner_times(run.phases), 0.0
    # A capacitor's current jumps at a corner, so the step after one has its last value throughout.
    after_corner = np.searchsorted((times[1:] + times[:-1]) / 2, corners.ravel()[:-1])
    for line in run.switched_lines:
        current = solution[run.current_probe(at, line)]
        mean = (current[1:] + current[:-1]) / 2
        mean[after_corner] = current[after_corner + 1]
        charge = np.interp(corners[:, 1], times[1:], np.cumsum(mean * np.diff(times)))
        joules += np.diff(charge, prepend=0) @ run.levels[line]
    return joules


def _kept_every_pulse(run: Programming, solution: Solution) -> bool:
    corners = corner_times(run.phases)
    for line in run.switched_lines:
        found = np.interp(corners, solution.scale, solution[f"v({line})"])
        levels = np.array(run.levels[line])
        if np.abs(found - levels[:, np.newaxis]).max() > 0.01 * np.ptp(levels):
            return False
    return True
