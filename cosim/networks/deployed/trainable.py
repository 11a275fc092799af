"""An array with converters, noise, programming errors and stuck cells, for a perceptron to train on."""

import math
from typing import Literal, get_args

import numpy as np

from cosim.design import Infer
from cosim.networks.deployed.cells import READS, Cells, log_deviation
from cosim.networks.deployed.readout import ArrayMaker, Readout

Use = Literal["training", "scoring", "auditing"]

FURTHEST_DEVIATIONS = 5


def error_factor(programming_error: float) -> float:
    """How far errors take a conductance, either way."""
    return math.exp(FURTHEST_DEVIATIONS * log_deviation(programming_error))


class TrainableArray:
    """An `Array`. Only cells whose target changes are written again. A circuit holds them within `span`."""

    def __init__(self, cells: Cells, make_array: ArrayMaker, span: np.ndarray | None) -> None:
        self.cells, self.readout, self.span = cells, Readout(cells.crossbar, cells.shape, make_array), span
        self.targets, self.held = np.zeros((2, *cells.shape), np.float32)
        self._noise = {use: cells.random(READS, at) for at, use in enumerate(get_args(Use))}
        self.begin("training")

    @property
    def energy(self) -> float:
        return self.readout.energy

    def begin(self, use: Use) -> None:
        """Each use has its own noise, so none changes another. Outside training a change is a decay."""
        self.readout.random, self._programming = self._noise[use], use == "training"
        # A clipped output never reaches its target, so the weights behind it would run away.
        self.readout.widens = use == "training"

    def set_ranges(self, inputs: np.ndarray) -> None:
        self.readout.set_adc_ranges(self.targets, inputs, Infer.key("range_coverage").default)

    def write(self, conductances: np.ndarray) -> None:
        targets, held = np.ascontiguousarray(conductances, np.float32), self.held.ravel()
        changed = np.flatnonzero(targets != self.targets)
        if self._programming:
            held[changed] = self.cells.program(targets.ravel()[changed], changed)
        else:
            free = changed[self.cells.stuck_at[changed] == 0]
            held[free] *= targets.ravel()[free] / self.targets.ravel()[free]
        if self.span is not None:
            held.clip(*self.span.astype(np.float32), out=held)
        self.targets = targets
        self.readout.write(self.held)

    def read(self, inputs: np.ndarray) -> np.ndarray:
        """Each pair's difference stands in its first column, since an ADC gives no more."""
        currents = np.zeros((len(inputs), self.held.shape[1]))
        currents[:, 0::2] = self.readout.read(inputs)
        return currents
