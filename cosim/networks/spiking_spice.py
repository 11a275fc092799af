"""A spiking network in one ngspice transient."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from cosim.calibration.controller import Controller, Fire, controlled
from cosim.calibration.spiking import SpikingCalibration
from cosim.circuits.spiking import Column, SpikingCircuit
from cosim.kernels.neurons import CONDUCTANCE, NOBODY, SET
from cosim.kernels.spikes import Spikes
from cosim.kernels.stdp import Log, run_slots
from cosim.networks.spiking import State, empty_log, mode_of, states_at

STATE_BINS = 4


@dataclass(frozen=True)
class Lumping:
    """Which rows share a word line, and which cells of a column are simulated as one."""

    words: np.ndarray  # [row]
    cells: Sequence[np.ndarray]  # [neuron][row]

    @classmethod
    def none(cls, state: State) -> Lumping:
        rows = np.arange(state.synapses.shape[1])
        return cls(rows, [rows] * len(state.devices))

    @classmethod
    def of(cls, state: State, raster: np.ndarray, wired: bool) -> Lumping:
        """Rows with the same raster[slot, row] share a line. Without wires, like cells on it merge."""
        words = np.unique(raster.T, axis=0, return_inverse=True)[1]
        bins = np.clip(state.synapses * STATE_BINS, 0, STATE_BINS - 1).astype(int)
        keys = words * STATE_BINS + bins * raster.any(axis=0)
        merged = [np.unique(column, return_inverse=True)[1] for column in keys]
        return cls(words, cls.none(state).cells if wired else merged)

    def column(self, cells: np.ndarray, states: np.ndarray) -> Column:
        firsts = np.unique(cells, return_index=True)[1]
        return Column(self.words[firsts], means(cells, states), np.bincount(cells))


def means(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(groups, values) / np.bincount(groups)


def circuit_of(calibration: SpikingCalibration, state: State, lumping: Lumping) -> SpikingCircuit:
    synapse, crossbar, rows = calibration.synapse, calibration.reads.crossbar, len(lumping.words)
    columns = list(map(lumping.column, lumping.cells, synapse.in_model_units(state.synapses), strict=True))
    off = states_at(calibration.tables.synapse[CONDUCTANCE], crossbar.device.g_min / crossbar.device.g_max)
    detector_cells = np.arange(rows) if crossbar.wire else lumping.words
    detector = lumping.column(detector_cells, np.full(rows, synapse.in_model_units(off)))
    return SpikingCircuit(
        calibration.block, list(calibration.neuron.in_model_units(state.devices)), columns, detector
    )


class SpiceNetwork:
    """The learning rule runs as plain Python, and calls `listen`, `program` and `weaken`.

    The calibration gives only the scales of states and charges.
    """

    def __init__(self, calibration: SpikingCalibration, lumping: Lumping, controller: Controller) -> None:
        self.calibration, self.lumping, self.controller = calibration, lumping, controller
        self.block, self.crossbar, self.firing = calibration.block, calibration.reads.crossbar, NOBODY
        self._early: Fire | None = None

    @property
    def state(self) -> State:
        circuit, now, calibration = self.controller.circuit, self.controller.transient, self.calibration

        def values(probes: Sequence[str]) -> np.ndarray:
            return np.array([now[probe] for probe in probes])

        synapses = np.array(
            [values(circuit.synapse_probes(j))[cells] for j, cells in enumerate(self.lumping.cells)]
        )
        charges = (
            values(circuit.each("v(xneuron{}.membrane)")) * circuit.neuron.capacitance / calibration.coulombs
        )
        devices = calibration.neuron.scaled(values(circuit.device_probes))
        return State(calibration.synapse.scaled(synapses), devices, charges)

    def run(self, spikes: Spikes, learning: bool) -> Log:
        log = empty_log(spikes)
        self.firing = run_slots(self, spikes, log, self.firing, mode_of(self.block, learning))
        return log

    def precharge(self, charges: np.ndarray) -> None:
        """In the slot before the first. A fire that this causes counts for the start of the first read."""
        seconds = self.crossbar.read_time
        self.controller.open_slot([], held=False, adapting=self.block.adapts)
        self._early = self.controller.charge(charges * self.calibration.coulombs / seconds, seconds)

    def listen(self, rows: np.ndarray, held: bool, rising: float) -> tuple[int, float, float]:
        controller, early = self.controller, self._early
        controller.next_slot()
        held, self._early = held or bool(early), None
        detected = (
            controller.open_slot(self._word_lines(rows), held, rising > 0) / self.calibration.reads.amperes
        )
        fire = controller.read(
            enabled=not held and detected > float(self.calibration.tables.reference), rising=rising
        )
        winner, seconds = fire or (early[0] if early else NOBODY, 0)
        return winner, seconds / self.crossbar.read_time, detected

    def program(self, neuron: int, rows: np.ndarray, pulse: int) -> None:
        if len(rows):
            self.controller.write(
                neuron, self._word_lines(rows), self.crossbar.pulses["set" if pulse == SET else "reset"]
            )

    def weaken(self) -> None:
        assert self.block.partial_reset
        self.controller.weaken(self.block.partial_reset)

    def _word_lines(self, rows: np.ndarray) -> list[str]:
        return [self.controller.circuit.word_lines[word] for word in np.unique(self.lumping.words[rows])]


@contextmanager
def spice_network(
    calibration: SpikingCalibration, state: State, slots: int, lumping: Lumping | None = None
) -> Iterator[SpiceNetwork]:
    lumping = lumping or Lumping.none(state)
    with controlled(circuit_of(calibration, state, lumping), calibration.block.name, slots) as controller:
        network = SpiceNetwork(calibration, lumping, controller)
        if state.charges.any():
            network.precharge(state.charges)
        yield network
