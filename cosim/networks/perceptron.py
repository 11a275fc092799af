"""A perceptron whose layers lie on arrays."""

import inspect
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cosim.calibration.audit import READS_PER_MOMENT, Moment, capture
from cosim.calibration.fast_array import NOT_CONVERGED, FastArray
from cosim.design import Memory, Perceptron
from cosim.errors import SimulatorError
from cosim.kernels.layer import Layer, conductances
from cosim.kernels.noise import new_stream
from cosim.kernels.perceptron import run_images
from cosim.networks.deployed.readout import ArrayMaker
from cosim.networks.deployed.trainable import TrainableArray, Use
from cosim.networks.stores import Store, TypedStore


def first_weights(block: Perceptron, seed: int) -> list[np.ndarray]:
    """[input, output] of each layer, with the bias in the last row."""
    random = np.random.default_rng(seed)
    return [random.uniform(-block.init, block.init, (a + 1, b)) for a, b in pairwise(block.sizes)]


class Network:
    """With no `make_array` the arithmetic is ideal, and with no `store` so is the memory."""

    def __init__(
        self, block: Perceptron, make_array: ArrayMaker | None = None, store: Store | None = None
    ) -> None:
        self.block, self.store = block, store or TypedStore(Memory())
        shapes = [(outputs, inputs + 1) for inputs, outputs in pairwise(block.sizes)]
        self.arrays = [make_array((rows, 2 * outputs)) for outputs, rows in shapes] if make_array else []
        self.imperfect = [array for array in self.arrays if isinstance(array, TrainableArray)]
        self.compiled = all(isinstance(array, FastArray) for array in self.arrays)
        self.layers = tuple(self._layer(depth, shape) for depth, shape in enumerate(shapes))

    def _layer(self, depth: int, shape: tuple[int, int]) -> Layer:
        crossbar, (outputs, rows) = self.block.crossbar, shape
        array = self.arrays[depth] if self.arrays else None
        return Layer(
            array=array.memory if isinstance(array, FastArray) else array,
            memory=self.store.cells(shape, new_stream(depth)),
            pulser=self.store.pulser,
            weights=np.zeros(shape, np.float32),
            inputs=np.ones(rows, np.float32),
            currents=np.zeros(2 * outputs, np.float32),
            outputs=np.zeros(outputs, np.float32),
            steps=np.zeros(outputs, np.float32),
            g_min=np.float32(crossbar.device.g_min / crossbar.device.g_max if crossbar else 0),
            binary=bool(crossbar and crossbar.input_resolution == 1),
        )

    def write(self, weights: Sequence[np.ndarray], *seeds: int, offloading: bool = False) -> None:
        """Stores weights shaped as `first_weights` gives them. The seeds decide all noise from here."""
        self._begin("training")
        for depth, (layer, matrix) in enumerate(zip(self.layers, weights, strict=True)):
            layer.memory.stream[:] = new_stream(depth, offloading, *seeds)
            self.store.write(layer, matrix.T, offloading)
            if self.arrays:
                self.arrays[depth].write(conductances(layer))

    @property
    def weights(self) -> list[np.ndarray]:
        return [layer.weights.T.astype(float) for layer in self.layers]

    @property
    def conductances(self) -> list[np.ndarray]:
        """[row, column] of each layer in siemens. A network without a crossbar has none."""
        if not self.block.crossbar:
            return []
        device = self.block.crossbar.device
        siemens = [conductances(layer) * device.g_max for layer in self.layers]
        if isinstance(self.store, TypedStore):  # rounding must not take these out of the window
            return [np.clip(matrix, device.g_min, device.g_max) for matrix in siemens]
        return siemens

    @property
    def read_energy(self) -> float:
        """Of all reads so far, in joules."""
        return sum(array.energy for array in self.arrays)

    def train(self, images: np.ndarray, labels: np.ndarray, rate: float) -> None:
        self._begin("training")
        self._run(images, labels, rate, ageing=False)

    def classify(self, images: np.ndarray, ageing: bool = False, use: Use = "scoring") -> np.ndarray:
        self._begin(use)
        return self._run(images, np.empty(0), 0, ageing).argmax(axis=1)

    def layer_inputs(self, images: np.ndarray) -> list[np.ndarray]:
        """[image, row] of each layer."""
        seen = []
        for at in range(len(images)):
            self.classify(images[at : at + 1], use="auditing")
            seen.append([layer.inputs.astype(float) for layer in self.layers])
        return [np.array(inputs) for inputs in zip(*seen, strict=True)]

    def moments(self, label: str, images: np.ndarray) -> list[Moment]:
        """What each calibrated array answers to these images now, for the audit."""
        moments = []
        for depth, (array, inputs) in enumerate(zip(self.arrays, self.layer_inputs(images), strict=True)):
            if isinstance(array, FastArray):
                moments.append(capture(array, label, conductances(self.layers[depth]), inputs, depth))
            elif isinstance(array, TrainableArray):
                drives = np.vstack([drive for _, drive in array.readout.drives(inputs)])
                moments.append(array.readout.moment(label, drives[:READS_PER_MOMENT], depth))
        return moments

    def set_ranges(self, images: np.ndarray) -> None:
        """Of the ADCs, for the weights as they stand."""
        if self.imperfect and self.block.crossbar and self.block.crossbar.adc_bits:
            ideal = Network(self.block)
            ideal.write(self.weights)
            for array, inputs in zip(self.imperfect, ideal.layer_inputs(images), strict=True):
                array.set_ranges(inputs.astype(np.float32))

    def _begin(self, use: Use) -> None:
        for array in self.imperfect:
            array.begin(use)

    def _run(self, images: np.ndarray, labels: np.ndarray, rate: float, ageing: bool) -> np.ndarray:
        # Numba would compile anew for arrays that are read-only or of another type.
        images, labels = np.require(images, requirements=["C", "W"]), labels.astype(np.int32)
        scores = np.empty((len(images), self.block.sizes[-1]), np.float32)
        run = run_images if self.compiled else inspect.unwrap(run_images)
        if not run(self.layers, images, scores, labels, np.float32(rate), ageing):
            raise SimulatorError(NOT_CONVERGED)
        return scores
