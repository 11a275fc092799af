"""An array at each fidelity. Conductances are in units of g_max, and currents in units of read * g_max."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Protocol

import numpy as np

from cosim.calibration.gates import gate_table
from cosim.calibration.probes import probe_values
from cosim.calibration.states import StateMap
from cosim.circuits.array import Tile, array_deck, cut, input_volts
from cosim.circuits.metering import Metering
from cosim.design import Crossbar
from cosim.session import Session, silent
from cosim.spice import LockStep, simulate

MOST_SPICE_CELLS = 250_000
CELLS_PER_DECK = 4000  # small tiles share a deck
READS_PER_DECK = 500


class Array(Protocol):
    @property
    def energy(self) -> float:
        """Joules, of all reads so far."""

    def write(self, conductances: np.ndarray) -> None:
        """Sets every cell from conductances[row, column]."""

    def read(self, inputs: np.ndarray) -> np.ndarray:
        """Currents[vector, column] for inputs[vector, row]."""


class IdealArray:
    """Ohm's law and no circuit."""

    energy = np.nan

    def write(self, conductances: np.ndarray) -> None:
        self._conductances = conductances

    def read(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._conductances


class SpiceArray:
    """ngspice, which loads the circuit for each batch of reads."""

    def __init__(
        self, crossbar: Crossbar, states: StateMap, shape: tuple[int, int], session: Session
    ) -> None:
        if (cells := shape[0] * shape[1]) > MOST_SPICE_CELLS:
            message = (
                f"{cells:,} cells are more than the {MOST_SPICE_CELLS:,} that the fidelity 'spice' takes"
            )
            raise crossbar.error("", message, "Use the fidelity 'calibrated'.")
        self._crossbar, self._state_of, self._session = crossbar, states, session
        self._states, self.energy = np.zeros(shape), 0.0
        self._gates = gate_table(crossbar, states) if crossbar.drive == "gates" else None
        places = list(cut(crossbar, shape))
        per_deck = max(1, CELLS_PER_DECK // self._states[places[0]].size)
        self._groups = [places[at : at + per_deck] for at in range(0, len(places), per_deck)]

    def write(self, conductances: np.ndarray) -> None:
        self._states = self._state_of(conductances * self._crossbar.device.g_max)

    def read(self, inputs: np.ndarray) -> np.ndarray:
        batches = [slice(at, at + READS_PER_DECK) for at in range(0, len(inputs), READS_PER_DECK)]
        jobs = [(group, batch) for group in range(len(self._groups)) for batch in batches]
        answers = self._session.map(
            "Reading in ngspice", lambda job: self._meter(job[0], inputs[job[1]]), jobs
        )
        currents = np.zeros((len(inputs), self._states.shape[1]))
        for (group, batch), (answer, joules) in zip(jobs, answers, strict=True):
            columns = np.r_[*(columns for _, columns in self._groups[group])]
            np.add.at(currents[batch].T, columns, answer.T)
            self.energy += joules
        return currents / (self._crossbar.read * self._crossbar.device.g_max)

    def _tiles(self, group: int, inputs: np.ndarray) -> list[Tile]:
        places = enumerate(self._groups[group])
        return [
            Tile(f"t{at}", self._states[rows, columns], inputs[:, rows]) for at, (rows, columns) in places
        ]

    def _meter(self, group: int, inputs: np.ndarray) -> tuple[np.ndarray, float]:
        """Amperes[vector, column], with the group's tiles side by side, and the joules of all these reads."""
        metering = Metering(self._crossbar, self._tiles(group, inputs))
        values = self._solve(group, metering)
        joules = metering.power(values).sum() * self._crossbar.read_time
        if self._gates:
            selected = sum(tile.inputs.sum() * tile.states.shape[1] for tile in metering.tiles)
            volts, amperes = metering.summed_sense_voltage(values), metering.supply_current(values)
            joules += self._gates.terms @ [selected, volts.sum(), amperes.sum()]
        return metering.currents(values), float(joules)

    def _solve(self, group: int, metering: Metering) -> np.ndarray:
        """Values[vector, probe]."""
        return probe_values(simulate(metering.added_to(array_deck("read", self._crossbar, metering.tiles))))


class LockStepArray(SpiceArray):
    """ngspice with the circuit kept loaded between writes, until `resources` is closed."""

    def __init__(
        self,
        crossbar: Crossbar,
        states: StateMap,
        shape: tuple[int, int],
        session: Session,
        resources: ExitStack,
    ) -> None:
        super().__init__(crossbar, states, shape, replace(session, progress=silent))
        self._runs = []
        for group in range(len(self._groups)):
            tiles = self._tiles(group, np.zeros((1, shape[0])))
            deck = Metering(crossbar, tiles).added_to(array_deck("lockstep", crossbar, tiles, driven=True))
            self._runs.append(
                resources.enter_context(LockStep(deck, [s for tile in tiles for s in tile.sources]))
            )

    def _solve(self, group: int, metering: Metering) -> np.ndarray:
        tiles, volts = metering.tiles, input_volts(self._crossbar)
        answers = []
        for step in range(len(tiles[0].inputs)):
            values = [part for tile in tiles for part in (tile.inputs[step] * volts, tile.states.ravel())]
            answers.append(self._runs[group].solve(np.concatenate(values)))
        return np.array(answers)
