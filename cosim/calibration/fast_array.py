"""An array whose reads the kernels compute from a calibration."""

import math
from copy import copy

import numpy as np

from cosim.calibration.crossbar import Calibration
from cosim.errors import SimulatorError
from cosim.kernels.array import read_many, with_reader, write_conductances
from cosim.kernels.batch import read_batch
from cosim.kernels.batch.transfer import Transfers
from cosim.kernels.layout import lay_out, with_own_workspace

NOT_CONVERGED = (
    "The fast model did not converge on a read: the wires drop almost all of the voltage, or the cells are "
    "very steep. Use smaller tiles, or the fidelity 'spice'."
)
# A batch repays its preparation from so many vectors on the largest and on the smallest tiles.
BATCH_VECTORS, BATCH_CELL_READS = (32, 1000), 500_000


class FastArray:
    """Conductances are in units of g_max, and currents in units of read * g_max."""

    def __init__(self, calibration: Calibration, shape: tuple[int, int]) -> None:
        self.calibration, self.shape = calibration, shape
        self.memory = with_reader(lay_out(calibration.technology, shape, calibration.crossbar.tile or shape))
        self._transfers = Transfers()

    @classmethod
    def warm_up(cls, calibration: Calibration, shape: tuple[int, int] = (1, 1), vectors: int = 1) -> None:
        """Compiles or loads the kernels for a `read` of so many vectors, to keep that out of timings."""
        array = cls(calibration, (1, 1))
        array.write(np.ones((1, 1)))
        array.read(np.ones((BATCH_VECTORS[1] if _is_batch(calibration, shape, vectors) else 1, 1)))

    @property
    def energy(self) -> float:
        """Joules of all reads so far, those inside compiled loops too."""
        return float(self.memory.energy[0])

    @energy.setter
    def energy(self, joules: float) -> None:
        self.memory.energy[0] = joules

    def twin(self) -> FastArray:
        """The same cells, for another thread to read. Its energy starts from 0."""
        twin = copy(self)
        twin.memory = with_own_workspace(self.memory)
        return twin

    def write(self, conductances: np.ndarray) -> None:
        write_conductances(self.memory, np.array(conductances.T, np.float32, order="C"))
        self._transfers = Transfers()

    def read(self, inputs: np.ndarray) -> np.ndarray:
        """Currents[vector, column] for inputs[vector, row]. A batch of hundreds is several times quicker."""
        inputs = np.require(inputs, np.float32, ["C", "W"])
        if not _is_batch(self.calibration, self.shape, len(inputs)):
            return self._read_in_turn(inputs)
        currents = np.zeros((len(inputs), self.shape[1]), np.float32)
        joules = self._read_together(inputs, [currents] * self._bands)
        failed = np.isnan(joules)
        currents[failed] = self._read_in_turn(inputs[failed])
        self.energy += joules[~failed].sum()
        return currents

    def read_tiles(self, vector: np.ndarray, among: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """What `read` makes of one vector in a call with `among` vectors, at no cost in `energy`.

        Returns currents[row of tiles, column], and joules[row of tiles, column, 2]: steady and gates'.
        """
        twin, inputs = self.twin(), np.array([vector], np.float32)
        twin._read_in_turn(inputs)
        if _is_batch(self.calibration, self.shape, among):
            currents = np.zeros((self._bands, 1, self.shape[1]), np.float32)
            joules = self._read_together(inputs, list(currents))
            if not np.isnan(joules[0]):
                # A batch gives only a read's whole energy, which is shared out as the single read found it.
                return currents[:, 0], twin.memory.tile_energies * (joules[0] / (twin.energy or 1))
        return twin.memory.tile_currents, twin.memory.tile_energies

    @property
    def _bands(self) -> int:
        return len(self.memory.tile_currents)

    def _read_together(self, inputs: np.ndarray, currents: list[np.ndarray]) -> np.ndarray:
        """Adds to each row of tiles' currents. Returns each vector's joules, or NaN if it was not solved."""
        joules = np.zeros(len(inputs))
        read_batch(self.memory, self.calibration.linearised, self._transfers, inputs, currents, joules)
        return joules

    def _read_in_turn(self, inputs: np.ndarray) -> np.ndarray:
        currents = np.empty((len(inputs), self.shape[1]), np.float32)
        if not read_many(self.memory, inputs, currents):
            raise SimulatorError(NOT_CONVERGED)
        return currents


def _is_batch(calibration: Calibration, shape: tuple[int, int], vectors: int) -> bool:
    """Whether `read_batch` is quicker. Gate-driven reads gain more by leaving out the rows that are off."""
    cells = math.prod(map(min, shape, calibration.crossbar.tile or shape, strict=True))
    return calibration.crossbar.drive == "rows" and vectors >= np.clip(
        BATCH_CELL_READS / cells, *BATCH_VECTORS
    )
