"""An array between its converters: DACs or bit-serial word lines, read noise, and ADCs."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace

import numpy as np

from cosim.calibration.audit import Moment, capture
from cosim.calibration.fast_array import FastArray
from cosim.design import Crossbar
from cosim.networks.arrays import Array

type ArrayMaker = Callable[[tuple[int, int]], Array]


def covering(values: np.ndarray, share: float) -> float:
    """The range that holds this share of the values that are not 0."""
    sizes = np.abs(values[values != 0])
    return float(np.quantile(sizes, share, method="higher")) if sizes.size else 1.0


class Readout:
    """Inputs are in [0, 1]. Conductances and currents have the units of `Array`."""

    def __init__(self, crossbar: Crossbar, shape: tuple[int, int], make_array: ArrayMaker) -> None:
        self.crossbar, (rows, columns) = crossbar, shape
        height, width = crossbar.tile or shape
        self.tiles = -(-rows // height), -(-columns // width)
        self.converters = rows * self.tiles[1], columns // 2 * self.tiles[0]  # on rows, and on pairs
        # An ADC sees the currents of one tile, so each row of tiles is then an array of its own.
        height = height if crossbar.adc_bits else rows
        self.bands = [slice(top, min(top + height, rows)) for top in range(0, rows, height)]
        self.arrays = [make_array((band.stop - band.start, columns)) for band in self.bands]
        self.conductances = np.zeros(shape, np.float32)
        self.adc_ranges = np.ones(columns // 2, np.float32)
        self.widens = False  # whether the ADCs' range grows to hold each read
        self.random = np.random.default_rng(0)
        self.reads, self.total_current = 0, 0.0  # so far

    def twin(self, random: np.random.Generator) -> Readout:
        """The same cells, with its own noise and counts. Unless ngspice reads it, another thread may."""
        twin = copy(self)
        twin.arrays = [array.twin() if isinstance(array, FastArray) else array for array in self.arrays]
        twin.random, twin.reads, twin.total_current = random, 0, 0.0
        return twin

    @property
    def energy(self) -> float:
        return sum(array.energy for array in self.arrays)

    def write(self, conductances: np.ndarray) -> None:
        self.conductances = conductances
        self._squares = conductances**2 if self.crossbar.device.read_noise else conductances
        for band, array in zip(self.bands, self.arrays, strict=True):
            array.write(conductances[band])

    def drives(self, inputs: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        """For each read that the inputs take: what it counts for, and what is on the rows."""
        if not (bits := self.crossbar.input_resolution):
            yield 1, inputs
            return
        codes = np.floor(inputs.astype(float) * (top := 2**bits - 1) + 0.5).astype(np.int32)
        if self.crossbar.drive == "rows":
            yield 1, (codes / top).astype(np.float32)
        else:
            yield from ((2**bit / top, (codes >> bit & 1).astype(np.float32)) for bit in range(bits))

    def read(self, inputs: np.ndarray) -> np.ndarray:
        """[vector, pair]: the first column's current less the second's."""
        total = np.zeros((len(inputs), len(self.adc_ranges)))
        for worth, drive in self.drives(inputs):
            self.reads += len(drive)
            for band, array in zip(self.bands, self.arrays, strict=True):
                currents = self._noisy(array.read(drive[:, band]), drive[:, band], band)
                self.total_current += worth * float(currents.sum())
                total += worth * self._converted(currents[:, 0::2] - currents[:, 1::2])
        return total

    def set_adc_ranges(
        self, targets: np.ndarray, inputs: np.ndarray, coverage: float, slices: int = 1
    ) -> None:
        """From ideal arithmetic on these inputs and conductances. Each slice of the weights has its own."""
        if self.crossbar.adc_bits:
            pairs = targets[:, 0::2] - targets[:, 1::2]
            seen = np.vstack(
                [drive[:, band] @ pairs[band] for _, drive in self.drives(inputs) for band in self.bands]
            )
            for at in range(slices):
                self.adc_ranges[at::slices] = covering(seen[:, at::slices], coverage)

    def moment(self, label: str, drives: np.ndarray, layer: int, among: int = 1) -> Moment:
        """What a calibrated array answers to these values on its rows, before noise and ADCs."""
        parts = [
            capture(array, label, self.conductances[band].astype(float), drives[:, band], layer, among)
            for band, array in zip(self.bands, self.arrays, strict=True)
            if isinstance(array, FastArray)
        ]
        return replace(
            parts[0],
            conductances=np.vstack([part.conductances for part in parts]),
            inputs=np.hstack([part.inputs for part in parts]),
            tile_currents=np.hstack([part.tile_currents for part in parts]),
            tile_energies=np.hstack([part.tile_energies for part in parts]),
        )

    def _noisy(self, currents: np.ndarray, drive: np.ndarray, band: slice) -> np.ndarray:
        """Each cell's noise is independent, and the circuit weakens it as it does the column's current."""
        if not (sigma := self.crossbar.device.read_noise):
            return currents
        shares = np.sqrt(drive**2 @ self._squares[band]) / np.maximum(drive @ self.conductances[band], 1e-30)
        return currents * (1 + sigma * shares * self.random.standard_normal(currents.shape, np.float32))

    def _converted(self, differences: np.ndarray) -> np.ndarray:
        if not self.crossbar.adc_bits:
            return differences
        if self.widens:
            self.adc_ranges = np.maximum(self.adc_ranges, np.abs(differences).max())
        top = 2 ** (self.crossbar.adc_bits - 1) - 1
        return np.rint(differences * (top / self.adc_ranges)).clip(-top, top) * (self.adc_ranges / top)
