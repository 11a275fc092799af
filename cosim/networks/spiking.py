"""A spiking network whose slots the kernels compute, from equations or from a calibration."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cosim.calibration.fast_array import NOT_CONVERGED
from cosim.design.spiking import Spiking
from cosim.errors import SimulatorError
from cosim.kernels import neurons
from cosim.kernels.lanes import WIDTH, zeros
from cosim.kernels.neurons import CONDUCTANCE, DRIVE, NOBODY, THRESHOLD, UNSOLVED, Model, Tables
from cosim.kernels.spikes import Spikes
from cosim.kernels.stdp import Log, Mode, run_compiled


@dataclass(frozen=True)
class State:
    """The devices' states, each scaled to [0, 1], and the integrators' charges."""

    synapses: np.ndarray  # [neuron, row]
    devices: np.ndarray  # [neuron]
    charges: np.ndarray  # [neuron]

    def of(self, chosen: np.ndarray) -> State:
        return State(self.synapses[chosen], self.devices[chosen], self.charges[chosen])


def look_up(curve: np.ndarray, states: Any) -> np.ndarray:
    """One row of a table at these states."""
    return np.interp(states, np.linspace(0, 1, len(curve)), curve)


def states_at(curve: np.ndarray, values: Any) -> np.ndarray:
    """Where a rising row of a table has these values."""
    return np.interp(values, curve, np.linspace(0, 1, len(curve)))


def ideal_tables(block: Spiking) -> Tables:
    """Every equation is linear in its state, so two points are exact."""
    ideal, state = block.ideal, np.array([0.0, 1.0])
    synapse, neuron = np.zeros((2, 6, 2), np.float32)
    synapse[neurons.STEP + neurons.SET] = ideal.potentiation * (1 - state)
    synapse[neurons.STEP + neurons.RESET] = -ideal.depression * state
    synapse[DRIVE] = synapse[CONDUCTANCE] = ideal.off, 1
    neuron[neurons.RISE], neuron[neurons.FALL] = ideal.rise * (1 - state), -ideal.fall * state
    neuron[THRESHOLD] = ideal.threshold, ideal.threshold * ideal.span
    off = np.float32(ideal.off)
    return Tables(
        synapse, neuron, np.ones((1, 2), np.float32), np.float32(0), off, off * np.float32(block.detector)
    )


def first_state(block: Spiking, tables: Tables, rows: int, device: float, seed: int) -> State:
    weights = np.random.default_rng([seed, 2]).uniform(*block.init, (block.neurons, rows))
    synapses = states_at(tables.synapse[CONDUCTANCE], weights).astype(np.float32)
    return State(synapses, np.full(block.neurons, device), np.zeros(block.neurons))


def mode_of(block: Spiking, learning: bool) -> Mode:
    return Mode(learning, learning and block.adapts, block.late)


def empty_log(spikes: Spikes) -> Log:
    slots = len(spikes.flags)
    return Log(np.full(slots, NOBODY, np.int32), np.zeros(slots, np.float32), np.zeros(slots, np.float32))


class FastNetwork:
    """`wired` is for an array with resistance in its wires, and already holds the state's conductances."""

    def __init__(
        self, block: Spiking, tables: Tables, state: State, wired: neurons.Wired | None = None
    ) -> None:
        self.block, self.tables, self.firing = block, tables, NOBODY
        count, rows = state.synapses.shape
        blocks = -(-count // WIDTH)
        drives, (thresholds, charges, currents) = zeros(blocks, rows), zeros(3, blocks)
        for lane in range(min(count, WIDTH)):
            values = look_up(tables.synapse[DRIVE], state.synapses[lane::WIDTH])
            drives[: len(values), :, lane] = values
        thresholds[:] = np.finfo(np.float32).max
        thresholds.flat[:count] = look_up(tables.neuron[THRESHOLD], state.devices)
        charges.flat[:count] = state.charges
        synapses, devices = np.array(state.synapses, np.float32, order="C"), np.array(state.devices, float)
        flat = currents.reshape(-1)[:count]
        self.model = Model(
            tables, wired, synapses, drives, devices, thresholds, charges, currents, flat, np.zeros(5)
        )

    @property
    def state(self) -> State:
        model = self.model
        return State(model.synapses.copy(), model.devices.copy(), model.charges.flat[: len(model.devices)])

    def run(self, spikes: Spikes, learning: bool) -> Log:
        log = empty_log(spikes)
        self.firing = run_compiled(self.model, spikes, log, self.firing, mode_of(self.block, learning))
        if self.firing == UNSOLVED:
            raise SimulatorError(NOT_CONVERGED)
        return log
