"""Stochastic gradient descent on layers of sigmoid neurons (Ford and Jha, Eqs. 3 to 9).

    y = W x,   z = 1 / (1 + exp(-y)),   W -= rate * dE/dy * x^T   for  E = |z - target|^2 / 2

The loop is written once. It runs compiled, or as plain Python in lock-step with ngspice.
"""

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.compiler import kernel, shared
from cosim.kernels.lanes import ONE, ZERO, Floats
from cosim.kernels.layer import Layer, advance, weigh

type Bytes = NDArray[np.uint8]
type Labels = NDArray[np.int32]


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
def _propagate_error(layers: tuple[Layer, ...], label: int, rate: np.float32) -> None:
    z, steps = layers[-1].outputs, layers[-1].steps
    _activate(z)
    for j in range(len(z)):
        steps[j] = rate * (z[j] - np.float32(j == label)) * z[j] * (ONE - z[j])
    for depth in range(len(layers) - 1, 0, -1):
        after, z = layers[depth], layers[depth - 1].outputs
        for i in range(len(z)):
            blame = ZERO
            for j in range(len(after.steps)):
                blame += after.steps[j] * after.weights[j, i]
            layers[depth - 1].steps[i] = blame * z[i] * (ONE - z[i])


@kernel
def run_images(
    layers: tuple[Layer, ...], images: Bytes, scores: Floats, labels: Labels, rate: np.float32, ageing: bool
) -> bool:
    """Fills scores[image, class] with the last layer's y. False if a read did not converge.

    Each image that has a label is then learned. With `ageing`, a sample's time passes after the others too.
    """
    for sample in range(len(images)):
        if not forward(layers, images[sample]):
            return False
        for j in range(scores.shape[1]):
            scores[sample, j] = layers[-1].outputs[j]
        learning = sample < len(labels)
        if learning:
            _propagate_error(layers, labels[sample], rate)
        if learning or ageing:
            for layer in layers:
                advance(layer, learning)
    return True
