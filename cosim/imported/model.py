"""A trained network, as products with weights between digital steps."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from cosim.design.perceptron import MAX_WEIGHTS
from cosim.errors import CosimError, InputError
from cosim.imported.windows import Window

EXTREME = 1e6  # beyond what any layer gives
# A layer's number and vectors[n, row] give [n, output].
type Multiply = Callable[[int, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Step:
    """An operation that no array does. `inputs` and `output` name values, and "" is one that is left out."""

    name: str
    inputs: tuple[str, ...]
    output: str
    function: Callable[..., np.ndarray]


@dataclass(frozen=True)
class Product:
    """A dense layer, or with a `window` a convolution, which multiplies each patch of its input."""

    name: str
    inputs: tuple[str]
    output: str
    weights: np.ndarray  # [row, output]
    bias: np.ndarray  # [output]
    window: Window | None = None

    def apply(self, values: np.ndarray, multiply: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        rows = self.window.patches(values) if self.window else values
        if rows.shape[-1] != len(self.weights):
            raise ValueError(f"it takes {len(self.weights)} values, and is given {rows.shape[-1]}")
        products = multiply(rows.reshape(-1, rows.shape[-1])).reshape(*rows.shape[:-1], -1)
        return np.moveaxis(products, -1, 1) if self.window else products


@dataclass(frozen=True)
class Model:
    """Its output is a score for each class, one score that is above `threshold` for class 1, or a label."""

    name: str
    steps: Sequence[Step | Product]
    constants: Mapping[str, np.ndarray]
    input: str
    shape: tuple[int | None, ...]  # of one sample, with None for any size
    trained_in_place: bool = False  # whether weights and inputs are already in the array's own units

    def __post_init__(self) -> None:
        if not self.layers:
            raise InputError(f"{self.name} has no dense or convolutional layer to put on an array.")
        require_few_weights(self.name, sum(layer.weights.size for layer in self.layers))

    @cached_property
    def layers(self) -> list[Product]:
        return [step for step in self.steps if isinstance(step, Product)]

    def exact(self, depth: int, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.layers[depth].weights + self.layers[depth].bias

    def run(self, samples: np.ndarray, multiply: Multiply | None = None) -> np.ndarray:
        """With no `multiply`, in software."""
        values, depth, multiply = {**self.constants, self.input: samples}, -1, multiply or self.exact
        last_use = {name: step for step in self.steps for name in step.inputs}
        for step in self.steps:
            try:
                with np.errstate(over="ignore"):
                    if isinstance(step, Product):
                        depth += 1
                        values[step.output] = step.apply(values[step.inputs[0]], partial(multiply, depth))
                    else:
                        values[step.output] = step.function(
                            *(values[name] if name else None for name in step.inputs)
                        )
            except CosimError:
                raise
            except Exception as error:  # ONNX's operators raise all kinds
                message = f"{self.name}: {step.name} fails on samples of shape {samples.shape[1:]}: {error}"
                raise InputError(message) from None
            for name in {name for name in step.inputs if name and last_use[name] is step}:
                del values[name]
        return values[self.steps[-1].output]

    def threshold(self, sample: np.ndarray) -> float:
        """0.5 if a single score is a chance, and 0 if it takes both signs. The last layer's extremes tell."""

        def score(level: float) -> float:
            def multiply(depth: int, vectors: np.ndarray) -> np.ndarray:
                return self.exact(depth, vectors) + np.float32(level * (depth == len(self.layers) - 1))

            with np.errstate(invalid="ignore"):  # ONNX's sigmoid works out a branch that it does not use
                return self.run(sample[np.newaxis], multiply).item()

        low, high = sorted(map(score, (-EXTREME, EXTREME)))
        if 0 <= low < 0.5 < high <= 1:
            return 0.5
        if low < 0 < high:
            return 0.0
        raise InputError(
            f"{self.name} gives one score, neither a chance nor signed, so its class is not known.",
            hint="Export it with a sigmoid or nothing after its last layer.",
        )

    def widest(self, sample: np.ndarray) -> int:
        """The most values that a product takes and gives for one sample."""
        sizes = []

        def note(depth: int, vectors: np.ndarray) -> np.ndarray:
            sizes.append(len(vectors) * sum(self.layers[depth].weights.shape))
            return self.exact(depth, vectors)

        self.run(sample[np.newaxis], note)
        return max(sizes)

    def arranged(self, samples: np.ndarray) -> np.ndarray:
        """In the shape of the input: flattened, unflattened, or with the channels moved."""
        wanted, given = [size for size in self.shape if size != 1], np.squeeze(samples[0]).shape
        options = [samples.reshape(len(samples), *given)]
        if len(given) == 3:
            options += [np.moveaxis(options[0], -1, 1), np.moveaxis(options[0], 1, -1)]
        for option in options:
            found = option.shape[1:]
            if len(found) == len(wanted) and all(a in (b, None) for a, b in zip(wanted, found, strict=True)):
                sizes = iter(found)
                return option.reshape(len(samples), *(1 if size == 1 else next(sizes) for size in self.shape))
        known = [size or 0 for size in self.shape]
        if 1 in (len(given), len(wanted)) and math.prod(known) == samples[0].size:
            return samples.reshape(len(samples), *known)
        takes = " x ".join(str(size or "any") for size in self.shape)
        raise InputError(f"{self.name} takes {takes} values, and a sample has {' x '.join(map(str, given))}.")


def require_few_weights(name: str, count: int) -> None:
    if count > MAX_WEIGHTS:
        raise InputError(f"{name} has {count:,} weights, which is more than the limit of {MAX_WEIGHTS:,}.")
