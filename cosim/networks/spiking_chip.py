"""A spiking network's fast model at one fidelity: its tables, its first state and its energy."""

from dataclasses import dataclass, replace

import numpy as np

from cosim.calibration.fast_array import FastArray
from cosim.calibration.spiking import SpikingCalibration, calibrate_spiking
from cosim.design.spiking import DETECT_SHARE, Spiking
from cosim.kernels import neurons
from cosim.kernels.neurons import CONDUCTANCE, THRESHOLD, Tables, Wired
from cosim.networks.spiking import FastNetwork, State, first_state, ideal_tables, look_up, states_at
from cosim.session import Session


@dataclass(frozen=True)
class Chip:
    block: Spiking
    rows: int
    tables: Tables
    calibration: SpikingCalibration | None = None

    @classmethod
    def of(cls, block: Spiking, rows: int, abstract: bool, session: Session) -> Chip:
        if abstract:
            return cls(block, rows, ideal_tables(block))
        calibration = calibrate_spiking(block, rows, session)
        return cls(block, rows, calibration.tables, calibration)

    def first_state(self, seed: int) -> State:
        device = 0.0
        if self.calibration:
            device = float(
                states_at(self.calibration.neuron.conductances, self.block.hardware[1].device.g_min)
            )
        return first_state(self.block, self.tables, self.rows, device, seed)

    def weights(self, state: State) -> np.ndarray:
        """[row, neuron]: conductances over g_max."""
        return look_up(self.tables.synapse[CONDUCTANCE], state.synapses).T

    def thresholds(self, devices: np.ndarray) -> np.ndarray:
        """In spikes through an ideal cell at g_max."""
        return look_up(self.tables.neuron[THRESHOLD], devices)

    @property
    def detector_weights(self) -> np.ndarray:
        device = self.block.hardware[0].device
        return np.full((self.rows, 1), device.g_min / device.g_max)

    def array(self, weights: np.ndarray) -> FastArray:
        assert self.calibration
        array = FastArray(self.calibration.reads, weights.shape)
        array.write(weights)
        return array

    def network(self, state: State) -> FastNetwork:
        wired = None
        if self.calibration and self.calibration.reads.crossbar.wire:
            synapses, detector = self.array(self.weights(state)), self.array(self.detector_weights)
            wired = Wired(synapses.memory, detector.memory, *np.zeros((2, self.rows), np.float32))
        return FastNetwork(self.block, self.tables, state, wired)

    def unloaded(self) -> Chip:
        """With every column always read into an ideal virtual ground."""
        return replace(self, tables=self.tables._replace(full_scale=np.float32(0), reference=np.float32(-1)))

    def standing_joules(self, devices: np.ndarray, slots: int) -> float:
        return float(look_up(self.tables.neuron[neurons.POWER], devices).sum()) * slots * self.block.slot

    def joules(self, totals: np.ndarray, standing: float) -> dict[str, float]:
        """From a model's totals. A column's charge comes from the upper rail, through the integrator."""
        assert self.calibration
        crossbar, (columns, detector) = self.block.hardware[0], totals[:2] * self.calibration.coulombs
        detector *= DETECT_SHARE * self.block.slot / crossbar.read_time
        return {
            "read": (columns + detector) * abs(crossbar.read),
            "write": totals[neurons.PULSE_JOULES],
            "neuron": standing + totals[neurons.NEURON_JOULES] + columns * crossbar.process.supply / 2,
        }
