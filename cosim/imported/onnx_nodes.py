"""ONNX's operators as steps. Products go to arrays, and ONNX's own reference code runs most others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator
from scipy.linalg import block_diag

from cosim.errors import InputError
from cosim.imported.archive import finite
from cosim.imported.model import Product, Step, require_few_weights
from cosim.imported.windows import Window

_OPERATORS = {
    "products": "Conv Gemm LinearClassifier MatMul",
    "pools": "AveragePool GlobalAveragePool GlobalMaxPool MaxPool ReduceMax ReduceMean ReduceSum",
    "activations": "Clip Elu Erf Gelu HardSigmoid HardSwish LeakyRelu LogSoftmax PRelu Relu Selu Sigmoid "
    "Softmax Softplus Tanh",
    "arithmetic": "Abs Add BatchNormalization Div Exp LayerNormalization Max Min Mul Neg Normalizer Pow "
    "Reciprocal Scaler Sqrt Sub Sum",
    "shapes": "Cast CastLike Concat Constant ConstantOfShape Dropout Expand Flatten Gather Identity Pad "
    "Reshape Shape Slice Squeeze Transpose Unsqueeze",
    "labels": "ArgMax ArrayFeatureExtractor",
}
SUPPORTED = frozenset(" ".join(_OPERATORS.values()).split())
DOMAINS = ("", "ai.onnx.ml")


def single(values: np.ndarray) -> np.ndarray:
    """All real numbers are float32 here, since ONNX's operators take no mixture."""
    return values.astype(np.float32) if values.dtype == np.float64 else values


@dataclass(frozen=True)
class Node:
    proto: onnx.NodeProto
    opsets: dict[str, int]
    constants: Mapping[str, np.ndarray]
    fixed_batch: int | None  # the number of samples that the exporter wrote into the shapes

    @property
    def title(self) -> str:
        return f"{self.proto.op_type} {self.proto.name or self.proto.output[0]!r}"

    @cached_property
    def attributes(self) -> dict[str, Any]:
        return {each.name: onnx.helper.get_attribute_value(each) for each in self.proto.attribute}

    @property
    def is_constant(self) -> bool:
        return all(name in self.constants for name in self.proto.input if name)

    def steps(self) -> list[Step | Product]:
        if self.attributes.get("training_mode"):
            raise InputError(f"{self.title} was exported for training", hint="Call eval() before the export.")
        match self.proto.op_type:
            case "Gemm" | "MatMul" if not self.is_constant:
                return [self._dense()]
            case "Conv":
                return [self._convolution()]
            case "LinearClassifier":
                return self._classifier()
        return [Step(self.title, tuple(self.proto.input), self.proto.output[0], self._function())]

    def _function(self) -> Callable[..., np.ndarray]:
        match self.proto.op_type:
            case "MaxPool":
                return Window(self.attributes["kernel_shape"], self.attributes).maximum
            case "AveragePool":
                return Window(self.attributes["kernel_shape"], self.attributes).average
            case "Dropout":
                return lambda values, *_: values
            case "BatchNormalization":
                return self._normalised
            case "Reshape" if self.fixed_batch and not self.is_constant:
                return self._reshaped
        return self._reference()

    def _reference(self) -> Callable[..., np.ndarray]:
        names, result = self.proto.input, onnx.helper.make_empty_tensor_value_info(self.proto.output[0])
        given = [onnx.helper.make_empty_tensor_value_info(name) for name in dict.fromkeys(names) if name]
        # Given a bare node, the evaluator would take the newest opset.
        evaluator = ReferenceEvaluator(onnx.helper.make_graph([self.proto], "", given, [result]), self.opsets)
        flattens = self.proto.op_type in ("Softmax", "LogSoftmax") and self.opsets[""] < 13

        def run(*values: Any) -> np.ndarray:
            if flattens and values[0].ndim > 2:
                raise ValueError("over more than two axes it needs opset 13 or later")
            outputs: Any = evaluator.run(None, dict(zip(names, values, strict=True)))
            return single(np.asarray(outputs[0]))

        return run

    def _normalised(self, values: np.ndarray, *statistics: np.ndarray) -> np.ndarray:
        scale, shift, mean, variance = (each.reshape(-1, *[1] * (values.ndim - 2)) for each in statistics)
        return (values - mean) * (scale / np.sqrt(variance + self.attributes.get("epsilon", 1e-5))) + shift

    def _reshaped(self, values: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """For any number of samples."""
        sizes = [size or values.shape[at] for at, size in enumerate(shape)]
        if values.dtype.kind == "f" and sizes and -1 not in sizes:
            sizes[0] = -1
        elif values.dtype.kind == "f" and sizes[:1] == [self.fixed_batch]:
            sizes[0] = len(values)
        return values.reshape(sizes)

    def _weights(self, position: int) -> np.ndarray:
        """An input that is known before any sample is. One that is left out is 0."""
        if position >= len(self.proto.input) or not (name := self.proto.input[position]):
            return np.zeros(1)
        if name not in self.constants:
            raise InputError(
                f"{self.title} multiplies by values that depend on the sample, which no array holds"
            )
        return finite(self.constants[name], f"{name!r}")

    def _product(self, weights: np.ndarray, bias: np.ndarray, window: Window | None = None) -> Product:
        weights = np.ascontiguousarray(weights, np.float32)
        bias = np.broadcast_to(bias.ravel(), weights.shape[1]).astype(np.float32)
        return Product(self.title, (self.proto.input[0],), self.proto.output[0], weights, bias, window)

    def _dense(self) -> Product:
        weights, get = self._weights(1), self.attributes.get
        if weights.ndim != 2 or get("transA"):
            raise InputError(f"{self.title} is not the product of samples, one a row, with one matrix")
        weights = weights.T if get("transB") else weights
        return self._product(get("alpha", 1) * weights, get("beta", 1) * self._weights(2))

    def _convolution(self) -> Product:
        """Groups lie along the diagonal of one matrix."""
        kernels, groups = self._weights(1), self.attributes.get("group", 1)
        require_few_weights(self.title, kernels.size * groups)
        weights = block_diag(*(each.T for each in np.split(kernels.reshape(len(kernels), -1), groups)))
        return self._product(weights, self._weights(2), Window(kernels.shape[2:], self.attributes))

    def _classifier(self) -> list[Step | Product]:
        """scikit-learn's linear models. Only their label is given."""
        get, label = self.attributes.get, self.proto.output[0]
        classes = np.array(
            get("classlabels_ints") or [name.decode() for name in get("classlabels_strings", ())]
        )
        bias = np.array(get("intercepts") or [0] * len(classes))
        weights = finite(np.reshape(get("coefficients", ()), (len(bias), -1)).T, self.title)
        product = replace(self._product(weights, bias), output=f"{label} scores")

        def choose(scores: np.ndarray) -> np.ndarray:
            return classes[scores.argmax(axis=1) if len(bias) > 1 else (scores[:, 0] > 0).astype(int)]

        return [product, Step(self.title, (product.output,), label, choose)]
