"""What holds a network's weights."""

from typing import Any, Protocol

import numpy as np

from cosim.design import Memory
from cosim.kernels.layer import Layer
from cosim.kernels.memory import TypedMemory, store, typed_memory
from cosim.kernels.noise import Stream


class Store(Protocol):
    pulser: Any  # see `Layer`

    def cells(self, shape: tuple[int, int], stream: Stream) -> Any:
        """The kernels' state for weights[output, input]."""

    def write(self, layer: Layer, weights: np.ndarray, offloading: bool) -> None:
        """Writes all of weights[output, input]: the first ones of a run, or trained ones."""


class TypedStore:
    pulser = None

    def __init__(self, block: Memory) -> None:
        self.block = block

    def cells(self, shape: tuple[int, int], stream: Stream) -> TypedMemory:
        return typed_memory(self.block, shape[1], stream)

    def write(self, layer: Layer, weights: np.ndarray, offloading: bool) -> None:
        layer.weights[:] = weights
        sigma = self.block.sigma if offloading else self.block.init_sigma
        if sigma or self.block.states:
            store(layer.memory, layer.weights, np.float32(sigma))
