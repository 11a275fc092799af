"""The conductances to calibrate for, when errors and drift take cells out of their window."""

from dataclasses import dataclass

import numpy as np

from cosim.calibration.cache import cached, fingerprint
from cosim.calibration.states import POINTS
from cosim.circuits.parts import memory_file
from cosim.circuits.probing import CONDUCTANCE_VOLTAGE, device_deck
from cosim.design import Crossbar
from cosim.spice import simulate


@dataclass(frozen=True)
class _Reach:
    ends: np.ndarray  # the least and the greatest conductance over the range of the state


def covering_span(crossbar: Crossbar, low: float, high: float) -> np.ndarray:
    """The window in units of g_max, widened towards `low` and `high` as far as the device's model reaches.

    It widens by factors of 2, so that the trials of a sweep share few calibrations.
    """
    device = crossbar.device
    window = np.array([device.g_min / device.g_max, 1])
    doublings = np.ceil(np.log2([window[0] / max(low, 1e-30), high]) - 1e-6).clip(0)
    if not doublings.any():
        return window
    key = fingerprint(memory_file(device), device.compile().states, crossbar.process.temperature)
    least, most = cached(_Reach, key, lambda: _measure(crossbar)).ends / device.g_max
    wanted = window * 2 ** (doublings * [-1, 1])
    return np.array([max(wanted[0], min(least, window[0])), min(wanted[1], max(most, 1))])


def _measure(crossbar: Crossbar) -> _Reach:
    state = crossbar.device.compile().states[0]
    deck = device_deck(crossbar.device, crossbar.process, np.linspace(state.low, state.high, POINTS))
    solution = simulate(deck)
    measured = np.array([solution[probe][0] for probe in deck.probes]) / CONDUCTANCE_VOLTAGE
    return _Reach(np.array([measured.min(), measured.max()]))
