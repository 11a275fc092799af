"""What holds a network's weights."""

from typing import Any, Protocol

import numpy as np

from cosim.design import Memory
from cosim.kernels.layer import Layer
from cosim.kernels.memory import TypedMemory, store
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
        block, gaps = self.block, self.block.states - 1 if self.block.states else 0
        return TypedMemory(
            sigma=np.float32(block.sigma),
            rayleigh=block.sampler == "ford_jha",
            idle_noise=np.float32(block.noise_on == "all"),
            gaps=np.float32(gaps),
            retention=np.float32(block.retention),
            half_window=np.float32(block.window / 2),
            window_retention=np.float32(block.retention_in_window if block.window else block.retention),
            stream=stream,
            noise=np.zeros(-(-shape[1] // 32) * 32, np.float32),
        )

    def write(self, layer: Layer, weights: np.ndarray, offloading: bool) -> None:
        layer.weights[:] = weights
        sigma = self.block.sigma if offloading else self.block.init_sigma
        if sigma or self.block.states:
            store(layer.memory, layer.weights, np.float32(sigma))
