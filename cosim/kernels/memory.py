"""Weights in a memory that typed numbers describe (Ford and Jha, Eq. 10 and Figs. 11 and 12).

An update does, in this order: the gradient step, rounding to a level, noise, clipping to [-1, 1], and one
sample's decay.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cosim.kernels.compiler import inlined, kernel, routine
from cosim.kernels.lanes import Floats
from cosim.kernels.noise import F, Stream, fill_gaussian, fill_rayleigh, next_keys, uniform

if TYPE_CHECKING:
    from cosim.design import Memory

VANISHED = F(1e-30)  # a smaller weight becomes 0, since denormal numbers are slow


class TypedMemory(NamedTuple):
    sigma: np.float32
    rayleigh: bool
    idle_noise: np.float32  # the share of the noise that reaches a weight whose input is 0: 1 or 0
    gaps: np.float32  # between the levels from -1 to 1, or 0 if there are no levels
    retention: np.float32
    half_window: np.float32  # in gaps
    window_retention: np.float32
    stream: Stream
    noise: Floats  # [input], with a length that is a multiple of 32


def typed_memory(block: Memory, inputs: int, stream: Stream) -> TypedMemory:
    """For weights[output, input]."""
    return TypedMemory(
        sigma=F(block.sigma),
        rayleigh=block.sampler == "ford_jha",
        idle_noise=F(block.noise_on == "all"),
        gaps=F(block.states - 1 if block.states else 0),
        retention=F(block.retention),
        half_window=F(block.window / 2),
        window_retention=F(block.retention_in_window if block.window else block.retention),
        stream=stream,
        noise=np.zeros(-(-inputs // 32) * 32, F),
    )


@inlined
def _clipped(weight: np.float32) -> np.float32:
    return min(max(weight, F(-1)), F(1))


@inlined
def _position(memory: TypedMemory, weight: np.float32) -> np.float32:
    """In gaps above -1, so that the levels are the whole numbers."""
    return (weight + F(1)) * (memory.gaps / F(2))


@inlined
def _weight_at(memory: TypedMemory, level: np.float32) -> np.float32:
    return level * (F(2) / memory.gaps) - F(1)


@inlined
def _kept(weight: np.float32, retention: np.float32) -> np.float32:
    return weight * retention if abs(weight) > VANISHED else F(0)


@routine
def _draw(memory: TypedMemory) -> None:
    if memory.rayleigh:
        fill_rayleigh(memory.stream, memory.noise)
    else:
        fill_gaussian(memory.stream, memory.noise)


@kernel
def update(memory: TypedMemory, weights: Floats, inputs: Floats, steps: Floats) -> None:
    """weights[j, i] -= steps[j] * inputs[i], as this memory writes it."""
    for j in range(len(steps)):
        row, step, noise = weights[j], steps[j], memory.noise
        if memory.gaps:
            key, _ = next_keys(memory.stream)
            for i in range(len(row)):
                position = _position(memory, row[i] - step * inputs[i])
                level = np.floor(position) + F(position - np.floor(position) > uniform(key, i))
                row[i] = _clipped(_weight_at(memory, level)) if inputs[i] else row[i]
            step = F(0)
        if memory.sigma:
            _draw(memory)
        for i in range(len(row)):
            sigma = memory.sigma if inputs[i] else memory.sigma * memory.idle_noise
            row[i] = _clipped(row[i] - step * inputs[i] + sigma * noise[i])
    decay(memory, weights)


@kernel
def store(memory: TypedMemory, weights: Floats, sigma: np.float32) -> None:
    """Writes every weight once: to the nearest level, and then with noise."""
    for j in range(len(weights)):
        row = weights[j]
        _draw(memory)
        for i in range(len(row)):
            if memory.gaps:
                row[i] = _weight_at(memory, np.rint(_position(memory, row[i])))
            row[i] = _clipped(row[i] + sigma * memory.noise[i])


@kernel
def decay(memory: TypedMemory, weights: Floats) -> None:
    """Lets one sample's time pass."""
    if memory.retention == memory.window_retention == 1:
        return
    for j in range(len(weights)):
        row = weights[j]  # Iterating over `weights` would hide that a row is contiguous.
        if memory.half_window:
            for i in range(len(row)):
                position = _position(memory, row[i])
                inside = abs(position - np.rint(position)) <= memory.half_window
                row[i] = _kept(row[i], memory.window_retention if inside else memory.retention)
        else:
            for i in range(len(row)):
                row[i] = _kept(row[i], memory.retention)


@kernel
def record_decay(memory: TypedMemory, history: Floats) -> None:
    """Fills history[sample, weight] from its first row."""
    for sample in range(1, len(history)):
        for i in range(history.shape[1]):
            history[sample, i] = history[sample - 1, i]
        decay(memory, history[sample : sample + 1])
