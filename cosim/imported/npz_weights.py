"""Dense layers from arrays: those of a training run, or the user's .npz."""

import io
import re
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

type Layers = Sequence[tuple[np.ndarray, np.ndarray]]  # weights[input, output] and bias[output]
type Function = Callable[[np.ndarray], np.ndarray]

ACTIVATIONS: dict[str, Function] = {"relu": lambda x: np.maximum(x, 0), "sigmoid": expit, "tanh": np.tanh}
_BIAS_WORDS = {"b", "bias", "biases", "intercept", "intercepts"}
_WEIGHT_WORDS = {"w", "weight", "weights", "kernel", "coef", "coefs"}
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


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


def _is_bias(name: str, array: np.ndarray) -> bool:
    """It may be saved as a row or a column."""
    words = set(_words(name))
    return array.size in array.shape and bool(words & _BIAS_WORDS) and not words & _WEIGHT_WORDS


def _layer_of(name: str) -> tuple[str, ...]:
    """`fc1.weight` and `fc1.bias` give the same."""
    return tuple(word for word in _words(name) if word not in _BIAS_WORDS | _WEIGHT_WORDS)


def _in_order(names: list[str]) -> list[str]:
    """By their numbers if they differ in nothing else, and otherwise as they were stored."""
    if len({tuple(word for word in _words(name) if word.isalpha()) for name in names}) > 1:
        return names
    return sorted(names, key=lambda name: [int(word) for word in _words(name) if word.isdigit()])


def _biases(stored: list[str], matrices: list[str], vectors: list[str]) -> dict[str, str]:
    """Each matrix's bias: the one named like it, or else in the same place, or else stored after it."""
    named = {_layer_of(name): name for name in matrices}
    if len(named) == len(matrices) and all(_layer_of(name) in named for name in vectors):
        return {named[_layer_of(name)]: name for name in vectors}
    if len(vectors) == len(matrices):
        return dict(zip(matrices, vectors, strict=True))
    return {first: second for first, second in pairwise(stored) if second in vectors}


def _layers(path: Path, arrays: dict[str, np.ndarray]) -> Layers:
    """The shapes tell whether the matrices are [input, output] or the reverse."""
    listed = ", ".join(f"{name!r} {array.shape}" for name, array in list(arrays.items())[:20])
    arrays = {name: array.ravel() if _is_bias(name, array) else array for name, array in arrays.items()}
    matrices, vectors = (_in_order([name for name in arrays if arrays[name].ndim == rank]) for rank in (2, 1))
    if not matrices or len(matrices) + len(vectors) < len(arrays) or len(vectors) > len(matrices):
        hint = "Store a matrix and a bias for each dense layer. Export any other network to ONNX."
        raise InputError(f"{path} is not a chain of dense layers. It holds: {listed}.", hint=hint)
    bias_of = _biases(list(arrays), matrices, vectors)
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
