"""Dense layers from arrays: those of a training run, or the user's .npz."""

import io
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from cosim.design import Perceptron
from cosim.errors import InputError
from cosim.imported.archive import finite, read_arrays
from cosim.imported.model import Model, Product, Step

Layers = Sequence[tuple[np.ndarray, np.ndarray]]  # weights[input, output] and bias[output]
Function = Callable[[np.ndarray], np.ndarray]

ACTIVATIONS: dict[str, Function] = {"relu": lambda x: np.maximum(x, 0), "sigmoid": expit, "tanh": np.tanh}
_BINARY = "cosim_binary_inputs"  # its presence marks a training run's file


def _has_binary_inputs(network: Perceptron) -> bool:
    return bool(network.crossbar and network.crossbar.input_resolution == 1)


def saved_network(weights: Sequence[np.ndarray], network: Perceptron) -> bytes:
    """The .npz of a training run, from each layer's [input, output] with the bias last."""
    arrays: dict[str, Any] = {_BINARY: _has_binary_inputs(network)}
    for depth, matrix in enumerate(weights):
        arrays |= {f"weights_{depth}": matrix[:-1], f"bias_{depth}": matrix[-1]}
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def trained_model(weights: Sequence[np.ndarray], network: Perceptron) -> Model:
    layers = [(matrix[:-1], matrix[-1]) for matrix in weights]
    return _chain(network.name, layers, expit, in_place=True, binary=_has_binary_inputs(network))


def read_npz(path: Path, activation: str | None) -> Model:
    arrays = read_arrays(path)
    binary = arrays.pop(_BINARY, None)
    layers = _layers(path, {name: finite(array, f"{path}: {name!r}") for name, array in arrays.items()})
    if binary is not None:
        if activation not in (None, "sigmoid"):
            raise InputError(f"{path} is from a training run, whose activation is sigmoid, not {activation}.")
        return _chain(path.name, layers, expit, in_place=True, binary=bool(binary.any()))
    if len(layers) > 1 and not activation:
        hint = f"Add 'activation = NAME' to the infer block, with one of {', '.join(ACTIVATIONS)}."
        raise InputError(f"{path} does not say what follows its hidden layers.", hint=hint)
    return _chain(path.name, layers, ACTIVATIONS[activation or "relu"])


def _chain(
    name: str, layers: Layers, activation: Function, in_place: bool = False, binary: bool = False
) -> Model:
    steps: list[Step | Product] = []

    def link() -> tuple[tuple[str], str]:
        return (str(len(steps)),), str(len(steps) + 1)

    for depth, (weights, bias) in enumerate(layers):
        if depth:
            steps.append(Step("the activation", *link(), activation))
        if binary:
            steps.append(Step("the word lines", *link(), lambda x: (x >= 0.5).astype(np.float32)))
        steps.append(Product(f"layer {depth}", *link(), weights.astype(np.float32), bias.astype(np.float32)))
    return Model(name, steps, {}, "0", (len(layers[0][0]),), trained_in_place=in_place)


def _layers(path: Path, arrays: dict[str, np.ndarray]) -> Layers:
    """Matrices in their stored order. Their shapes tell whether they are [input, output] or the reverse."""
    listed = ", ".join(f"{name!r} {array.shape}" for name, array in list(arrays.items())[:20])
    matrices = [name for name, array in arrays.items() if array.ndim == 2]
    vectors = [name for name, array in arrays.items() if array.ndim == 1]
    if not matrices or len(matrices) + len(vectors) < len(arrays) or len(vectors) > len(matrices):
        hint = "Store a matrix and a bias for each dense layer. Export any other network to ONNX."
        raise InputError(f"{path} is not a chain of dense layers. It holds: {listed}.", hint=hint)
    bias_of = dict(zip(matrices, vectors, strict=False))
    if len(vectors) < len(matrices):  # then each follows its own matrix
        bias_of = {first: second for first, second in pairwise(arrays) if second in vectors}
    readings = []
    for transposed in (False, True):
        weights = [arrays[name].T if transposed else arrays[name] for name in matrices]
        biases = [
            arrays[bias_of[name]] if name in bias_of else 0 * each[0]
            for name, each in zip(matrices, weights, strict=True)
        ]
        layers = list(zip(weights, biases, strict=True))
        chained = all(a.shape[1] == len(b) for a, b in pairwise(weights)) and len(
            bias_of.keys() & matrices
        ) == len(vectors)
        if chained and all(each.shape[1] == len(bias) for each, bias in layers):
            readings.append(layers)
    if len(readings) == 2:
        narrowing = [each for each in readings if len(each[0][0]) > len(each[-1][1])]
        readings = readings[1:] if all(name.endswith("weight") for name in matrices) else narrowing
    if len(readings) != 1:
        hint = "Store the layers in order, all as [input, output] or all reversed, or export to ONNX."
        raise InputError(f"{path}: the shapes do not give one chain of layers: {listed}.", hint=hint)
    return readings[0]
