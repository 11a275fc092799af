"""An array whose reads the kernels compute from a calibration."""

from copy import copy

import numpy as np

from cosim.calibration.crossbar import Calibration
from cosim.errors import SimulatorError
from cosim.kernels.array import read_many, with_reader, write_conductances
from cosim.kernels.layout import lay_out, with_own_workspace

NOT_CONVERGED = (
    "The fast model did not converge on a read: the wires drop almost all of the voltage, or the cells are "
    "very steep. Use smaller tiles, or the fidelity 'spice'."
)


class FastArray:
    """Conductances are in units of g_max, and currents in units of read * g_max."""

    def __init__(self, calibration: Calibration, shape: tuple[int, int]) -> None:
        self.calibration, self.shape = calibration, shape
        self.memory = with_reader(lay_out(calibration.technology, shape, calibration.crossbar.tile or shape))

    @classmethod
    def warm_up(cls, calibration: Calibration) -> None:
        """Compiles the kernels or loads them from disk, so that no timing includes that."""
        array = cls(calibration, (1, 1))
        array.write(np.ones((1, 1)))
        array.read(np.ones((1, 1)))

    @property
    def energy(self) -> float:
        """Joules of all reads so far, those inside compiled loops too."""
        return float(self.memory.energy[0])

    @energy.setter
    def energy(self, joules: float) -> None:
        self.memory.energy[0] = joules

    def twin(self) -> "FastArray":
        """The same cells, for another thread to read. Its energy starts from 0."""
        twin = copy(self)
        twin.memory = with_own_workspace(self.memory)
        return twin

    def write(self, conductances: np.ndarray) -> None:
        write_conductances(self.memory, np.array(conductances.T, np.float32, order="C"))

    def read(self, inputs: np.ndarray) -> np.ndarray:
        """Currents[vector, column] for inputs[vector, row]."""
        currents = np.empty((len(inputs), self.shape[1]), np.float32)
        if not read_many(self.memory, np.require(inputs, np.float32, ["C", "W"]), currents):
            raise SimulatorError(NOT_CONVERGED)
        return currents
