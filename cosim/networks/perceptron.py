"""A perceptron whose layers lie on arrays."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from cosim.calibration.audit import Moment, capture
from cosim.calibration.fast_array import NOT_CONVERGED, FastArray
from cosim.design import Perceptron
from cosim.errors import SimulatorError
from cosim.kernels import perceptron as kernels
from cosim.kernels.perceptron import Layer
from cosim.networks.arrays import Array

ArrayMaker = Callable[[tuple[int, int]], Array]


class Network:
    """With no `make_array`, the arithmetic is ideal."""

    def __init__(self, block: Perceptron, seed: int, make_array: ArrayMaker | None = None) -> None:
        self.block = block
        random = np.random.default_rng(seed)
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(block.sizes)]
        self.arrays = [make_array((rows, 2 * outputs)) for rows, outputs in shapes] if make_array else []
        self.compiled = all(isinstance(array, FastArray) for array in self.arrays)
        self.layers = tuple(
            self._layer(depth, random.uniform(-block.init, block.init, shape))
            for depth, shape in enumerate(shapes)
        )
        for array, layer in zip(self.arrays, self.layers, strict=False):
            array.write(kernels.conductances(layer))

    def _layer(self, depth: int, weights: np.ndarray) -> Layer:
        crossbar, (rows, outputs) = self.block.crossbar, weights.shape
        array = self.arrays[depth] if self.arrays else None
        return Layer(
            array=array.memory if isinstance(array, FastArray) else array,
            weights=np.array(weights.T, np.float32, order="C"),
            inputs=np.ones(rows, np.float32),
            currents=np.zeros(2 * outputs, np.float32),
            outputs=np.zeros(outputs, np.float32),
            deltas=np.zeros(outputs, np.float32),
            g_min=np.float32(crossbar.device.g_min / crossbar.device.g_max if crossbar else 0),
            binary=bool(crossbar and crossbar.drive == "gates"),
        )

    @property
    def weights(self) -> list[np.ndarray]:
        """[input, output] of each layer, with the bias in the last row."""
        return [layer.weights.T.astype(float) for layer in self.layers]

    @property
    def conductances(self) -> list[np.ndarray]:
        """[row, column] of each layer in siemens. A network without a crossbar has none."""
        if not self.block.crossbar:
            return []
        device = self.block.crossbar.device
        siemens = (kernels.conductances(layer) * device.g_max for layer in self.layers)
        return [np.clip(matrix, device.g_min, device.g_max) for matrix in siemens]

    def train(self, images: np.ndarray, labels: np.ndarray, rate: float) -> None:
        self._call(kernels.train, images, labels, np.float32(rate))

    def classify(self, images: np.ndarray) -> np.ndarray:
        scores = np.empty((len(images), self.block.sizes[-1]), np.float32)
        self._call(kernels.classify, images, scores)
        return scores.argmax(axis=1)

    def layer_inputs(self, images: np.ndarray) -> list[np.ndarray]:
        """[image, row] of each layer."""
        seen = []
        for at in range(len(images)):
            self.classify(images[at : at + 1])
            seen.append([layer.inputs.astype(float) for layer in self.layers])
        return [np.array(inputs) for inputs in zip(*seen, strict=True)]

    def moments(self, label: str, images: np.ndarray) -> list[Moment]:
        """What each calibrated array answers to these images now, for the audit."""
        return [
            capture(array, label, kernels.conductances(self.layers[depth]), inputs, depth)
            for depth, (array, inputs) in enumerate(zip(self.arrays, self.layer_inputs(images), strict=True))
            if isinstance(array, FastArray)
        ]

    def _call(self, kernel: Any, *arguments: object) -> None:
        if not (kernel if self.compiled else kernel.py_func)(self.layers, *arguments):
            raise SimulatorError(NOT_CONVERGED)
