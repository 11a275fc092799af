"""Verilog-A's operators and functions, with its rules for integers, in terms of `Expr`."""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

from lark import Token

from cosim.models.veriloga.expressions import FUNCTIONS, ONE, ZERO, Expr, apply, leaf, number, select
from cosim.models.veriloga.tokens import error

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %", "**")
PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_EXPONENTS = {
    "T": 12,
    "G": 9,
    "M": 6,
    "K": 3,
    "k": 3,
    "m": -3,
    "u": -6,
    "n": -9,
    "p": -12,
    "f": -15,
    "a": -18,
}
_WORD = 2**32
_LIMEXP_KNEE = math.log(1e30)


class Value(NamedTuple):
    expr: Expr
    integer: bool = False


def literal(word: Token) -> Value:
    text = word.replace("_", "")
    value = float(f"{text[:-1]}e{_EXPONENTS[text[-1]]}" if text[-1] in _EXPONENTS else text)
    if not math.isfinite(value):
        raise error(word, "this number is too large")
    return Value(number(value), text.isdigit() and value < _WORD / 2)


def converted(value: Value, integer: bool) -> Value:
    """A real becomes the nearest integer, and a half goes away from zero."""
    x = value.expr
    if integer and not value.integer:
        x = select(_less(x, ZERO), apply("ceil", x - 0.5), apply("floor", x + 0.5))
    return Value(x, integer)


def negation(x: Expr) -> Expr:
    return select(x, ZERO, ONE)


def _less(a: Expr, b: Expr) -> Expr:
    return apply("<", a, b)


def _truncated(x: Expr) -> Expr:
    return select(_less(x, ZERO), apply("ceil", x), apply("floor", x))


def _atan2(y: Expr, x: Expr) -> Expr:
    side, angle = select(_less(y, ZERO), -math.pi, math.pi), apply("atan", y / x)
    upright = select(y, side / 2, ZERO)
    return select(_less(ZERO, x), angle, select(_less(x, ZERO), angle + side, upright))


def _limexp(x: Expr) -> Expr:
    return select(_less(x, number(_LIMEXP_KNEE)), apply("exp", x), (x - (_LIMEXP_KNEE - 1)) * 1e30)


_TESTS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "<": _less,
    ">": lambda a, b: _less(b, a),
    "<=": lambda a, b: negation(_less(b, a)),
    ">=": lambda a, b: negation(_less(a, b)),
    "==": lambda a, b: apply("==", a, b),
    "!=": lambda a, b: negation(apply("==", a, b)),
    "&&": lambda a, b: select(a, select(b, ONE, ZERO), ZERO),
    "||": lambda a, b: select(a, ONE, select(b, ONE, ZERO)),
}
_BITWISE: dict[str, Callable[[int, int], int]] = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "~": operator.xor,
    "<<": lambda a, b: a << min(b, 32),
    ">>": operator.rshift,
}
_COMPOSED: dict[str, Callable[..., Expr]] = {
    "log": lambda x: apply("log10", x),
    "limexp": _limexp,
    "hypot": lambda a, b: apply("sqrt", a * a + b * b),
    "atan2": _atan2,
}
ARITY = dict.fromkeys([*FUNCTIONS, "log", "limexp", "ddt"], 1) | dict.fromkeys(
    ["pow", "min", "max", "hypot", "atan2"], 2
)


def function(name: str, arguments: list[Value]) -> Value:
    args = [argument.expr for argument in arguments]
    integer = name in ("abs", "min", "max") and all(argument.integer for argument in arguments)
    return Value(_COMPOSED[name](*args) if name in _COMPOSED else apply(name, *args), integer)


def unary(symbol: Token, value: Value) -> Value:
    if symbol == "!":
        return Value(negation(value.expr), True)
    if symbol == "~":
        return binary(symbol, value, Value(number(-1), True))
    return Value(-value.expr, value.integer) if symbol == "-" else value


def binary(symbol: Token, left: Value, right: Value) -> Value:
    a, b, integer = left.expr, right.expr, left.integer and right.integer
    if symbol in _TESTS:
        return Value(_TESTS[symbol](a, b), True)
    if symbol in _BITWISE:
        if not (integer and a.op == b.op == "number"):
            hint = "A power is written x**y or pow(x, y)." if symbol == "^" else None
            raise error(symbol, f"the bitwise '{symbol}' is supported on constant integers only", hint)
        result = number(_BITWISE[symbol](int(a.value) % _WORD, int(b.value) % _WORD))
    elif symbol == "%":
        result = a - b * _truncated(a / b)
    else:
        result = apply("pow" if symbol == "**" else str(symbol), a, b)
        if integer and symbol in ("/", "**"):
            result = _truncated(result)
    if integer and result.op == "number":
        if symbol not in _BITWISE and abs(result.value) >= _WORD / 2:
            return Value(leaf("undefined", f"an integer of more than 32 bits ({result.value:g})"))
        result = number((result.value + _WORD / 2) % _WORD - _WORD / 2)
    return Value(result, integer)
