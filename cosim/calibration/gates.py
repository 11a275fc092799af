"""The energy that a word line's driver spends on a cell's gate, measured in ngspice transients."""

from dataclasses import dataclass, replace

import numpy as np

from cosim.calibration.cache import cached, fingerprint
from cosim.calibration.probes import over_time, probe_values
from cosim.calibration.states import StateMap
from cosim.circuits.array import Tile, array_deck
from cosim.circuits.metering import Metering
from cosim.circuits.probing import gate_deck
from cosim.design import Crossbar
from cosim.spice import simulate

POINTS = 48  # every other one is held out


@dataclass(frozen=True)
class GateTable:
    """A selected cell costs `terms @ [1, its sense line's volts, its amperes]` joules."""

    terms: np.ndarray
    error: float  # the worst at held-out points


def gate_table(crossbar: Crossbar, states: StateMap) -> GateTable:
    """Over all that `states` covers, and all that wires or a saturated amplifier can lift a sense line by."""
    shares = np.random.default_rng(0).random((2, POINTS))
    low, high = states.conductances[[0, -1]]
    sense = shares[0] * crossbar.read * (1 if crossbar.sense else 0.5)
    top = np.full(POINTS, crossbar.read) - (0 if crossbar.sense else sense)
    deck = gate_deck(crossbar, states(low + shares[1] * (high - low)), top, sense)

    def measure() -> GateTable:
        solution = simulate(deck)
        gates, cells = np.split(probe_values(solution), 2, axis=1)
        joules = -crossbar.process.supply * over_time(solution, gates)
        variables = np.column_stack([np.ones(POINTS), sense, cells[-1]])
        terms = np.linalg.lstsq(variables[::2], joules[::2])[0]
        return GateTable(terms, np.abs(variables @ terms / joules - 1)[1::2].max())

    return cached(GateTable, fingerprint(deck.files()), measure)


def replayed_gate_energy(crossbar: Crossbar, tile: Tile) -> float:
    """Joules from the word lines' drivers, in a transient of a whole tile that has one input vector."""
    metering = Metering(crossbar, [tile := replace(tile, rising=True)])
    solution = simulate(metering.added_to(array_deck("word_lines", crossbar, [tile])))
    return float(over_time(solution, metering.input_power(probe_values(solution))))
