"""The tables of a spiking network, from ngspice runs of its cells and its neuron."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from cosim.calibration.cache import cached, fingerprint
from cosim.calibration.controller import controlled
from cosim.calibration.crossbar import Calibration, calibrate
from cosim.calibration.fast_array import FastArray
from cosim.calibration.pulse_runs import CellRuns
from cosim.circuits.spiking import NO_CELLS, SpikingCircuit
from cosim.circuits.variation import NOMINAL
from cosim.design import Crossbar, format_quantity
from cosim.design.spiking import Spiking
from cosim.kernels.neurons import CONDUCTANCE, FALL, PULSE_ENERGY, RISE, SET, THRESHOLD, Tables
from cosim.session import Session
from cosim.spice import simulate

GRID = np.linspace(0, 1, 513)
TOLERANCE = 0.02
LEAST_STEP = 1e-4  # of a state's range. A smaller step's error is judged against this.


@dataclass(frozen=True)
class Curves:
    """Functions of a device's state. An error is the worst at held-out states, over the largest value."""

    ends: np.ndarray  # the model's own state at 0 and at 1
    conductances: np.ndarray  # on GRID, in siemens
    states: np.ndarray  # those that ngspice ran
    measured: np.ndarray  # [curve, state]
    fitted: np.ndarray  # [curve, GRID]
    errors: np.ndarray  # [curve]

    def in_model_units(self, states: np.ndarray) -> np.ndarray:
        return np.asarray(self.ends[0] + states * (self.ends[1] - self.ends[0]))

    def scaled(self, states: np.ndarray) -> np.ndarray:
        return np.asarray((states - self.ends[0]) / (self.ends[1] - self.ends[0]))


@dataclass(frozen=True)
class _Loading:
    shares: np.ndarray


@dataclass(frozen=True)
class SpikingCalibration:
    """The rows of `synapse` and `neuron` are those of the kernels' tables, in SI units."""

    block: Spiking
    reads: Calibration
    synapse: Curves
    neuron: Curves
    tables: Tables
    delay: float  # from the membrane's reaching the threshold to the fire

    @property
    def coulombs(self) -> float:
        """The kernels' unit of charge."""
        return abs(self.reads.amperes) * self.reads.crossbar.read_time

    @property
    def errors(self) -> dict[str, float]:
        steps = dict(zip(("set pulse", "reset pulse"), self.synapse.errors, strict=False))
        neuron = {"crystallising pulse": RISE, "partial reset": FALL, "threshold": THRESHOLD}
        return steps | {name: self.neuron.errors[row] for name, row in neuron.items()}

    def require_stiff_wires(self, rows: int) -> None:
        """The tables of pulses are for a cell alone. The audit finds smaller drops than this refuses."""
        crossbar = self.reads.crossbar
        pulse = crossbar.pulses["set"]
        amperes = self.synapse.measured[PULSE_ENERGY + SET].mean() / (pulse.amplitude * pulse.width)
        drop = amperes * rows / 10 * rows * crossbar.wire
        if drop > pulse.amplitude / 10:
            lost = format_quantity(drop, "V", 2)
            problem = f"with a tenth of {rows} rows spiking, the wires would take about {lost} of a set pulse"
            raise crossbar.error(
                "wire", problem, "The fast model leaves that out. Lower 'wire', or use 'spice'."
            )


def calibrate_spiking(block: Spiking, rows: int, session: Session) -> SpikingCalibration:
    """For columns of this many rows. A table that misses ngspice by more than TOLERANCE is refused."""
    crossbar, neuron = block.hardware
    synapse, cell = _synapse_curves(crossbar), crossbar.device
    reads = calibrate(crossbar, synapse.conductances)
    lone = FastArray(replace(reads, crossbar=replace(crossbar, wire=0.0)), (1, len(GRID) + 1))
    lone.write(np.r_[synapse.conductances, cell.g_min][np.newaxis] / cell.g_max)
    *drives, detector_cell = lone.read(np.ones((1, 1)))[0]

    curves = _neuron_curves(block, session)
    if not (left := np.abs(curves.measured[-2]).max()) <= TOLERANCE:
        problem = (
            f"a slot of discharge leaves {format_quantity(left, '%', 2)} of the threshold on the membrane"
        )
        hint = "The fast model empties it. Raise 'switch_size', or lower 'capacitance'."
        raise neuron.error("switch_size", problem, hint)
    delay, rows_of_neuron = float(np.median(curves.measured[-1])), curves.fitted[:-2].copy()
    rows_of_neuron[THRESHOLD] /= abs(reads.amperes) * crossbar.read_time
    full_scale, typical = rows * max(drives), neuron.threshold(neuron.device.g_min + neuron.device.g_max) / 2
    deck = _lone_neuron(block, 0).loading_deck(full_scale * cell.g_max, len(GRID), typical)
    loading = cached(
        _Loading, fingerprint(deck.files()), lambda: _Loading(1 - simulate(deck)["v(line)"] / crossbar.read)
    )
    tables = Tables(
        synapse=np.vstack([synapse.fitted, drives, synapse.conductances / cell.g_max]).astype(np.float32),
        neuron=rows_of_neuron.astype(np.float32),
        loading=loading.shares[np.newaxis].astype(np.float32),
        full_scale=np.float32(full_scale),
        detector_cell=np.float32(detector_cell),
        reference=np.float32(block.detector * cell.g_min / cell.g_max),
    )
    assert len(tables.synapse) == CONDUCTANCE + 1
    calibration = SpikingCalibration(block, reads, synapse, curves, tables, delay)
    for model, error in calibration.errors.items():
        if not error <= TOLERANCE:
            missed, hint = (
                format_quantity(error, "%", 2),
                "Its effect is too uneven over the device's states.",
            )
            raise block.error("", f"the fast model of the {model} misses ngspice by {missed}", hint)
    return calibration


def _curves(runs: CellRuns, points: int, measure: Callable[[np.ndarray], np.ndarray]) -> Curves:
    """Splines in the state's root, as kinetics are steepest near 0. A test leaves out every other point."""
    conductances = runs.conductances((2, len(GRID)))[0, :, 0]
    if np.any(np.diff(conductances) <= 0):
        raise runs.crossbar.device.error("model", "its conductance must move steadily with its state")
    roots = np.linspace(0, 1, points)
    measured = measure(roots**2)
    coarse = CubicSpline(roots[::2], measured[:, ::2], axis=1)
    errors = np.abs(coarse(roots) - measured).max(axis=1) / np.maximum(np.abs(measured).max(axis=1), 1e-30)
    errors[:2] *= np.minimum(np.abs(measured[:2]).max(axis=1) / LEAST_STEP, 1)
    fitted = CubicSpline(roots, measured, axis=1)(np.sqrt(GRID))
    return Curves(runs.ends[:, 0], conductances, roots**2, measured, fitted, errors)


def _synapse_curves(crossbar: Crossbar) -> Curves:
    """The steps of a set and a reset pulse, then their joules."""
    runs = CellRuns(crossbar, NOMINAL)

    def measure(states: np.ndarray) -> np.ndarray:
        starts = np.column_stack([states, np.zeros(len(states))])
        up, down = (runs.outcomes(starts, pulse, crossbar.pulse_slot) for pulse in (1, -1))
        return np.array([up[:, 0], down[:, 0], up[:, -1], down[:, -1]])

    process = crossbar.process
    key = fingerprint(runs.cell.files, crossbar.set, crossbar.reset, process.supply, process.temperature)
    return cached(Curves, key, lambda: _curves(runs, 33, measure))


def _lone_neuron(block: Spiking, state: float) -> SpikingCircuit:
    return SpikingCircuit(block, [state], [NO_CELLS], NO_CELLS)


def _neuron_curves(block: Spiking, session: Session) -> Curves:
    """The rows of the kernels' table, the share of the threshold that a discharge leaves, and the delay."""
    crossbar, neuron = block.hardware
    runs = CellRuns(Crossbar(device=neuron.device, process=neuron.process, access=None), NOMINAL)

    def measure(states: np.ndarray) -> np.ndarray:
        conductances = np.interp(states, GRID, runs.conductances((2, len(GRID)))[0, :, 0])
        points = list(zip(states, conductances, strict=True))
        return np.transpose(
            session.map("Calibrating the neuron", lambda at: _fire(block, runs.ends[:, 0], *at), points)
        )

    deck = _lone_neuron(block, 0).deck("neuron", 0)
    own_files = {
        name: text for name, text in deck.includes.items() if name not in ("device.sub", "cell_parts.sub")
    }
    key = fingerprint(deck.text, own_files, crossbar.read_time, block.partial_reset)
    return cached(Curves, key, lambda: _curves(runs, 11, measure))


def _fire(block: Spiking, ends: np.ndarray, state: float, conductance: float) -> list[float]:
    """One fire under a steady current, and then a partial reset from the state that it leaves."""
    (crossbar, neuron), span = block.hardware, ends[1] - ends[0]
    circuit, read = _lone_neuron(block, ends[0] + state * span), crossbar.read_time
    amperes = 2 * neuron.capacitance * neuron.threshold(conductance) / read
    with controlled(circuit, "neuron", 1) as controller:
        transient, [device] = controller.transient, circuit.device_probes
        controller.next_slot()
        empty = transient["v(xneuron0.membrane)"]
        controller.open_slot([], held=False, adapting=True)
        before, trip, begun = transient[device], transient["v(xneuron0.threshold)"], transient.now
        fire = controller.charge(np.array([amperes]), read)
        if not fire:
            shown = format_quantity(neuron.threshold(conductance), "V", 3)
            hint = "Keep the threshold well inside the rails, and 'capacitance' small enough to charge."
            raise neuron.error("amplifier", f"it does not fire where its threshold should be {shown}", hint)
        after, fired = transient[device], transient.now
        if block.partial_reset:
            controller.weaken(block.partial_reset)
        last, times = (
            transient[device],
            [0, block.slot, begun + fire[1] + controller.edge / 2, fired, transient.now],
        )
        resting, _, firing, weakening = controller.joules(times)
        controller.drive({}, controller.edge, fired + block.slot - transient.now)
        waves, left = transient.waves, (transient["v(xneuron0.membrane)"] - empty) / trip
    power, climb = resting / block.slot, (waves.scale > begun) & (waves.scale <= times[2])
    membrane = waves["v(xneuron0.membrane)"][climb]
    delay = max(times[2] - np.interp(trip, np.maximum.accumulate(membrane), waves.scale[climb]), 0)
    energies = np.maximum([firing, weakening] - power * np.diff(times[2:]), 0)
    return [
        (after - before) / span,
        (last - after) / span,
        amperes * (fire[1] - delay),
        *energies,
        power,
        left,
        delay,
    ]
