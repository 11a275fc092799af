"""The state in which a device has a given conductance."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cosim.calibration.cache import cached, fingerprint
from cosim.circuits.parts import memory_file
from cosim.circuits.probing import CONDUCTANCE_VOLTAGE, device_deck
from cosim.design import Device, Process, format_quantity
from cosim.spice import simulate

POINTS = 129
MOST_ROUNDS = 12
ACCURACY = 1e-6  # of a conductance, relative
REACH_MARGIN = 1e-9  # rounding must not put a window's edge out of reach


@dataclass(frozen=True)
class StateMap:
    """Measured pairs, by rising conductance. `error` is the worst at held-out states."""

    conductances: np.ndarray
    states: np.ndarray
    error: float

    def __call__(self, conductances: np.ndarray) -> np.ndarray:
        """By the cubic through the four nearest pairs."""
        first = np.clip(np.searchsorted(self.conductances, conductances) - 2, 0, len(self.states) - 4)
        result = np.zeros(np.shape(conductances))
        for a in range(4):
            term = self.states[first + a]
            for b in set(range(4)) - {a}:
                known = self.conductances[first + b]
                term = term * (conductances - known) / (self.conductances[first + a] - known)
            result += term
        return np.clip(result, self.states.min(), self.states.max())


def state_map(device: Device, process: Process, low: float, high: float) -> StateMap:
    """The map for conductances from `low` to `high`, which are refused if the device cannot reach them."""
    key = fingerprint(memory_file(device), device.compile().states, process.temperature, low, high)
    return cached(StateMap, key, lambda: _measure(device, process, low, high))


def _measure(device: Device, process: Process, low: float, high: float) -> StateMap:
    def conductance(states: np.ndarray) -> np.ndarray:
        deck = device_deck(device, process, states)
        solution = simulate(deck)
        return np.array([solution[probe][0] for probe in deck.probes]) / CONDUCTANCE_VOLTAGE

    state = device.compile().states[0]
    states = np.linspace(state.low, state.high, POINTS)
    states, measured = _covering_stretch(device, states, conductance(states), low, high)
    for _ in range(MOST_ROUNDS):
        # Halve each interval that the window touches and the map misses, and keep what was measured.
        middles = (states[1:] + states[:-1]) / 2
        found = conductance(middles)
        errors = np.zeros(len(middles)) + np.inf
        if len(states) >= 4:
            slopes = np.diff(measured) / np.diff(states)
            errors = np.abs((StateMap(measured, states, 0)(found) - middles) * slopes) / np.maximum(
                found, 1e-30
            )
            if errors.max() <= ACCURACY:
                break
        missed = np.flatnonzero((errors > ACCURACY) & (found > measured[:-1]) & (found < measured[1:]))
        states, measured = (
            np.insert(states, missed + 1, middles[missed]),
            np.insert(measured, missed + 1, found[missed]),
        )
        states, measured = _covering_stretch(device, states, measured, low, high)
    if len(states) < 4:
        raise device.error("model", f"its conductance jumps with '{state.name}', so it cannot hold a weight")
    return StateMap(measured, states, float(errors.max()))


def _covering_stretch(
    device: Device, states: np.ndarray, measured: np.ndarray, low: float, high: float
) -> tuple[np.ndarray, np.ndarray]:
    """The shortest stretch over which the conductance rises steadily from `low` to `high`."""
    for direction in (1, -1):
        x, g = states[::direction], measured[::direction]
        breaks = [0, *(np.flatnonzero(np.diff(g) <= 0) + 1), len(g)]
        for start, stop in pairwise(breaks):
            if g[start] <= low * (1 + REACH_MARGIN) and g[stop - 1] >= high * (1 - REACH_MARGIN):
                first = start + max(int(np.searchsorted(g[start:stop], low, "right")) - 1, 0)
                last = min(start + int(np.searchsorted(g[start:stop], high)) + 1, stop)
                return x[first:last], g[first:last]
    wanted, reach = (
        " to ".join(format_quantity(g, "S") for g in pair) for pair in ((low, high), _ends(measured))
    )
    name = device.compile().states[0].name
    if measured.min() <= low and high <= measured.max():
        raise device.error("model", f"its conductance does not move steadily with '{name}' from {wanted}")
    key = "g_min" if low < measured.min() else "g_max"
    raise device.error(
        key, f"conductances from {wanted} are needed, but over the range of '{name}' it has {reach}"
    )


def _ends(values: np.ndarray) -> tuple[float, float]:
    return values.min(), values.max()
