"""Folds a scale and a shift of each output, such as a bias or a batch norm, into the product before it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cosim.imported.model import Product, Step

AFFINE = ("Add", "Sub", "Mul", "Div", "BatchNormalization", "Identity", "Dropout")


def folded(
    product: Product, rank: int, operator: str, step: Step, constants: Mapping[str, np.ndarray]
) -> Product | None:
    """One product that does both, if `step` treats all places of an output alike. Its input has `rank`."""
    others = [constants.get(name) for name in step.inputs if name and name != product.output]
    if operator not in AFFINE or any(other is None for other in others):
        return None
    if step.inputs.count(product.output) > 1 or (operator == "Div" and step.inputs[0] != product.output):
        return None
    axis = 1 if product.window else rank - 1
    if operator == "BatchNormalization" and axis != 1:
        return None
    shape = tuple(len(product.bias) if at == axis else 1 for at in range(rank))

    def answer(level: float) -> np.ndarray:
        return step.function(
            *(constants.get(name, np.full(shape, level, np.float32)) for name in step.inputs)
        )

    if (shift := answer(0)).shape != shape:
        return None
    far = 2.0**20  # so that rounding beside a large shift does not spoil the scale
    scale = ((answer(far).astype(float) - shift) / far).ravel()
    weights, bias = product.weights * scale, product.bias * scale + shift.ravel()
    return replace(
        product, output=step.output, weights=weights.astype(np.float32), bias=bias.astype(np.float32)
    )
