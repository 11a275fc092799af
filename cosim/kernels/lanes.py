"""Sixteen float32 values that kernels compute on as one.

Numba vectorises neither recurrences nor short loops, and a ladder network is made of both. LLVM splits
these vectors to fit whatever registers the processor has. `+ - * /` work between lanes and with numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

WIDTH = 16
ZERO, ONE = np.float32(0), np.float32(1)  # a plain number would make a sum float64
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_POSITIONS = ir.VectorType(ir.IntType(32), WIDTH)

Lanes = Any  # exists in compiled code only
type Floats = NDArray[np.float32]
type Emitter = Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def zeros(*shape: int) -> Floats:
    """An array of shape [*shape, WIDTH] in which each group of lanes fills one cache line."""
    size = int(np.prod(shape)) * WIDTH
    spacious = np.zeros(size + WIDTH, np.float32)
    start = -spacious.ctypes.data % (4 * WIDTH) // 4
    return spacious[start : start + size].reshape(*shape, WIDTH)


def _lane(number: int) -> ir.Constant:
    return ir.Constant(ir.IntType(32), number)


def _as_lanes(context: Any, builder: ir.IRBuilder, value: ir.Value, kind: Any) -> ir.Value:
    if kind == _LANES:
        return value
    blank = ir.Constant(_VECTOR, ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, kind, types.float32), _lane(0))
    return builder.shuffle_vector(first, blank, ir.Constant(_POSITIONS, None))


def _address(context: Any, builder: ir.IRBuilder, kinds: Any, values: Any) -> ir.Value:
    """The address of array[*index] in a contiguous array, from the first two arguments of a call."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    index = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    position = index[0]
    for part, size in zip(index[1:], cgutils.unpack_tuple(builder, array.shape)[1:], strict=False):
        position = builder.add(builder.mul(position, size), part)
    start = builder.bitcast(array.data, _VECTOR.as_pointer()) if len(index) < kinds[0].ndim else array.data
    return builder.gep(start, [position], inbounds=True)


def loaded(context: Any, builder: ir.IRBuilder, kinds: Any, values: Any) -> ir.Value:
    """Emits a `load`."""
    value = builder.load(_address(context, builder, kinds, values), align=4)
    return value if value.type == _VECTOR else _as_lanes(context, builder, value, types.float32)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """array[*index, :] or, if the index picks one number, that number in every lane"""
    return _LANES(array, index), lambda context, builder, _, values: loaded(
        context, builder, (array, index), values
    )


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """array[*index, :] = value"""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        lanes = _as_lanes(context, builder, values[2], value)
        builder.store(lanes, _address(context, builder, signature.args, values), align=4)

    return types.void(array, index, value), emit


@intrinsic
def gather(typing: Any, vector: Any, positions: Any) -> Any:
    """vector.flat[positions], for a contiguous float32 array and WIDTH positions"""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        source = context.make_array(vector)(context, builder, values[0])
        index = context.make_array(positions)(context, builder, values[1]).data
        lanes = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(WIDTH):
            position = builder.sext(builder.load(builder.gep(index, [_lane(lane)])), cgutils.intp_t)
            address = builder.gep(source.data, [position])
            lanes = builder.insert_element(lanes, builder.load(address), _lane(lane))
        return lanes

    return (_LANES(vector, positions), emit) if vector.layout == "C" else None


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return _LANES(number), lambda context, builder, _, values: _as_lanes(context, builder, values[0], number)


@intrinsic
def square_root(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        form = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, form, f"llvm.sqrt.v{WIDTH}f32")
        return builder.call(function, values)

    return _LANES(lanes), emit


def _define(function: Any, instruction: Emitter) -> None:
    """Makes a function of two numbers work lane by lane."""

    @type_callable(function)
    def result_type(typing: Any) -> Any:
        return lambda left, right: _LANES if _LANES in (left, right) else None

    @lower_builtin(function, _LanesType, _LanesType)
    @lower_builtin(function, _LanesType, types.Number)
    @lower_builtin(function, types.Number, _LanesType)
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        operands = zip(values, signature.args, strict=True)
        return instruction(builder, *(_as_lanes(context, builder, *operand) for operand in operands))


def larger(first: Lanes, second: Lanes) -> Lanes:
    """The larger of two values, element by element."""
    return np.maximum(first, second)


def smaller(first: Lanes, second: Lanes) -> Lanes:
    """The smaller of two values, element by element."""
    return np.minimum(first, second)


def _reduction(instruction: Emitter) -> Any:
    """A function that folds the lanes into one number."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        result, half = values[0], WIDTH
        while half := half // 2:
            partners = ir.Constant(_POSITIONS, [lane ^ half for lane in range(WIDTH)])
            result = instruction(builder, result, builder.shuffle_vector(result, result, partners))
        return builder.extract_element(result, _lane(0))

    return intrinsic(lambda typing, lanes: (types.float32(lanes), emit))


def _add(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.fadd(a, b, flags=["contract"])


def _larger(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


_define(operator.add, _add)
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(larger, _larger)
_define(smaller, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
total = _reduction(_add)
peak = _reduction(_larger)
