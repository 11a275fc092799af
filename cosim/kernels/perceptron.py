"""Stochastic gradient descent on layers of sigmoid neurons (Ford and Jha, Eqs. 3 to 9).

    y = W x,   z = 1 / (1 + exp(-y)),   delta = dE/dy  for  E = |z - target|^2 / 2,   W -= rate * delta x^T

and W is clipped to [-1, 1]. The loops are written once. Compiled, they compute y by ideal arithmetic or on a
calibrated array. As plain Python they ask any object that has `write` and `read`, such as ngspice.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from cosim.kernels.array import ONE, ZERO, read, write_slot
from cosim.kernels.compiler import OPTIONS, kernel, routine, shared
from cosim.kernels.lanes import Floats, Lanes, gather, larger

Bytes = NDArray[np.uint8]


class Layer(NamedTuple):
    array: Any  # None for ideal arithmetic
    weights: Floats  # [output, input], with the bias last
    inputs: Floats  # [input], ending in the bias's 1
    currents: Floats  # [2 * output], in units of read * g_max
    outputs: Floats  # [output]
    deltas: Floats  # [output]
    g_min: np.float32  # in units of g_max
    binary: bool  # whether inputs are rounded to 0 or 1, as word lines need


@shared
def conductance(weight: Lanes, g_min: np.float32) -> Lanes:
    """Of the first cell of a pair, in units of g_max. The second has that of -weight."""
    return g_min + larger(weight, ZERO) * (ONE - g_min)


def conductances(layer: Layer) -> NDArray[np.float64]:
    """[row, column] in units of g_max."""
    weights = layer.weights.T.astype(float)
    return conductance(np.stack([weights, -weights], axis=-1), layer.g_min).reshape(len(weights), -1)


def write(layer: Layer) -> None:
    """Puts the weights on the array."""
    layer.array.write(conductances(layer))


def weigh(layer: Layer) -> bool:
    """Leaves y in the layer's outputs. False if the read did not converge."""
    layer.currents[:] = layer.array.read(layer.inputs[np.newaxis])[0]
    _subtract_pairs(layer)
    return True


def _is_ideal(layer_type: Any) -> bool:
    return str(layer_type[0]) == "none"


@overload(write, jit_options=OPTIONS, strict=False)
def _compiled_write(layer: Any) -> Any:
    return (lambda layer: None) if _is_ideal(layer) else (lambda layer: _write_pairs(layer))


@overload(weigh, jit_options=OPTIONS, strict=False)
def _compiled_weigh(layer: Any) -> Any:
    return (lambda layer: _multiply(layer)) if _is_ideal(layer) else (lambda layer: _read_pairs(layer))


@routine
def _write_pairs(layer: Layer) -> None:
    array = layer.array
    for output in range(len(layer.weights)):
        for slot in range(len(array.row_of)):
            weight = gather(layer.weights[output], array.row_of[slot])
            write_slot(array, 2 * output, slot, conductance(weight, layer.g_min))
            write_slot(array, 2 * output + 1, slot, conductance(ZERO - weight, layer.g_min))


@routine
def _read_pairs(layer: Layer) -> bool:
    converged = read(layer.array, layer.inputs, layer.currents)
    _subtract_pairs(layer)
    return converged


@shared
def _subtract_pairs(layer: Layer) -> None:
    for j in range(len(layer.outputs)):
        layer.outputs[j] = (layer.currents[2 * j] - layer.currents[2 * j + 1]) / (ONE - layer.g_min)


@routine
def _multiply(layer: Layer) -> bool:
    for j in range(len(layer.outputs)):
        weights, y = layer.weights[j], ZERO
        for i in range(len(weights)):
            y += weights[i] * layer.inputs[i]
        layer.outputs[j] = y
    return True


@shared
def _present(layer: Layer, values: Floats | Bytes, scale: np.float32) -> None:
    for i in range(len(values)):
        x = values[i] * scale
        layer.inputs[i] = np.float32(x >= 0.5) if layer.binary else x


@shared
def forward(layers: tuple[Layer, ...], image: Bytes) -> bool:
    """Leaves z in each hidden layer's outputs and y in the last one's. False if a read did not converge."""
    _present(layers[0], image, np.float32(1 / 255))
    for depth in range(len(layers) - 1):
        if not weigh(layers[depth]):
            return False
        _activate(layers[depth].outputs)
        _present(layers[depth + 1], layers[depth].outputs, ONE)
    return weigh(layers[-1])


@shared
def _activate(y: Floats) -> None:
    for j in range(len(y)):
        # The floor keeps updates from becoming denormal numbers, which are slow.
        y[j] = ONE / (ONE + np.exp(-max(y[j], np.float32(-40))))


@shared
def _propagate_error(layers: tuple[Layer, ...], label: int) -> None:
    z, deltas = layers[-1].outputs, layers[-1].deltas
    _activate(z)
    for j in range(len(z)):
        deltas[j] = (z[j] - np.float32(j == label)) * z[j] * (ONE - z[j])
    for depth in range(len(layers) - 1, 0, -1):
        after, z = layers[depth], layers[depth - 1].outputs
        for i in range(len(z)):
            blame = ZERO
            for j in range(len(after.deltas)):
                blame += after.deltas[j] * after.weights[j, i]
            layers[depth - 1].deltas[i] = blame * z[i] * (ONE - z[i])


@shared
def _descend(layer: Layer, rate: np.float32) -> None:
    for j in range(len(layer.deltas)):
        weights, step = layer.weights[j], rate * layer.deltas[j]
        for i in range(len(weights)):
            weights[i] = min(max(weights[i] - step * layer.inputs[i], -ONE), ONE)


@kernel
def train(layers: tuple[Layer, ...], images: Bytes, labels: Bytes, rate: np.float32) -> bool:
    """One step on each image in turn. False if a read did not converge."""
    for sample in range(len(images)):
        if not forward(layers, images[sample]):
            return False
        _propagate_error(layers, labels[sample])
        for layer in layers:
            _descend(layer, rate)
            write(layer)
    return True


@kernel
def classify(layers: tuple[Layer, ...], images: Bytes, scores: Floats) -> bool:
    """Fills scores[image, class] with the last layer's y. False if a read did not converge."""
    for sample in range(len(images)):
        if not forward(layers, images[sample]):
            return False
        for j in range(scores.shape[1]):
            scores[sample, j] = layers[-1].outputs[j]
    return True
