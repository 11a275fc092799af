"""Where like pulses take a model's first state."""

from collections.abc import Mapping

import numpy as np

from cosim.design.pulse import Pulse
from cosim.fitting.model import Model

STATES = np.linspace(0, 1, 513)
LONGEST_STAY = 1e7  # pulses in one interval of the states
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


class Trajectory:
    """Every ramp of one way follows one curve, and differs only in where on it it starts.

    The pulses that an interval of the state takes are its width over the model's rate, summed over a pulse.
    """

    def __init__(self, model: Model, parameters: Mapping[str, float], pulse: Pulse, way: int) -> None:
        conductances = model.conductance(parameters, STATES)
        order = slice(None, None, way if conductances[-1] > conductances[0] else -way)
        self.states, self.conductances = STATES[order], conductances[order]
        volts = pulse.amplitude * np.r_[1, (_NODES + 1) / 2][:, np.newaxis]
        rates = model.rate(parameters, (self.states[1:] + self.states[:-1]) / 2, volts)
        speeds = np.r_[pulse.width, pulse.edge * _WEIGHTS] @ rates / np.diff(self.states)
        self.pulses = np.r_[0, np.cumsum(1 / np.clip(speeds, 1 / LONGEST_STAY, LONGEST_STAY))]
        self._order = order

    def after(self, starts: np.ndarray, pulses: np.ndarray | float) -> np.ndarray:
        """The conductances, from these states."""
        before = np.interp(starts, STATES, self.pulses[self._order])
        return np.interp(before + pulses, self.pulses, self.conductances)
