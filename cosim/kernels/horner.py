"""A cell's polynomial as straight-line code. LLVM does not unroll the loops over its terms reliably."""

import json
from itertools import count
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cosim.kernels.lanes import loaded


@intrinsic(prefer_literal=True)
def polynomial(typing: Any, form: Any, terms: Any, k: Any, v: Any, w: Any, y: Any) -> Any:
    """The sum over terms[k] in powers of w and y, and its derivative by w.

    `form` is a constant string of JSON: the counts of the terms for v >= 0, and then any for v < 0.
    """
    if not isinstance(form, types.StringLiteral):
        return None

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        _, array, cell, v, w, y = values
        index_type, numbers = types.Tuple([k, types.intp]), count()

        def next_term() -> ir.Value:
            index = context.make_tuple(
                builder, index_type, [cell, context.get_constant(types.intp, next(numbers))]
            )
            return loaded(context, builder, (terms, index_type), (array, index))

        def step(total: ir.Value | None, x: ir.Value, addend: ir.Value | None) -> ir.Value | None:
            """total * x + addend, where None is 0."""
            if total is None:
                return addend
            product = builder.fmul(total, x, flags=["contract"])
            return product if addend is None else builder.fadd(product, addend, flags=["contract"])

        zero, sides = ir.Constant(v.type, None), []
        for counts in json.loads(form.literal_value):
            result = derivative = None
            for terms_in_group in counts:
                value = change = None
                for _ in range(terms_in_group):
                    value, change = step(value, w, next_term()), step(change, w, value)
                result, derivative = step(result, y, value), step(derivative, y, change)
            sides.append((result, zero if derivative is None else derivative))
        negative = builder.fcmp_ordered("<", v, zero)
        chosen = [builder.select(negative, *pair) for pair in zip(sides[-1], sides[0], strict=True)]
        return context.make_tuple(builder, signature.return_type, chosen)

    return types.UniTuple(v, 2)(form, terms, k, v, w, y), emit
