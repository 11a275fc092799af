"""Expressions as a graph in which equal parts are one object and constants are folded."""

import math
import operator
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

_FROM_MATH = "exp sqrt log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh floor ceil"
FUNCTIONS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    "ln": math.log,
    "abs": abs,
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **FUNCTIONS,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": operator.lt,
    "==": operator.eq,
    "neg": operator.neg,
    "pow": math.pow,
    "min": min,
    "max": max,
}


@dataclass(frozen=True, eq=False, repr=False)
class Expr:
    """An operation on `args`, or a leaf that `value` identifies.

    Leaves: `number`, `parameter` (a name), `temperature` (in Celsius), `state` (an index), `potential` (two
    nodes), `flow` (a branch), `string`, `unset` (a variable) and `undefined` (a calculation with no result).
    Operations: those above, `select` (condition, then, else) and `ddt`.
    `constant` says that it depends on numbers and parameters alone.
    """

    op: str
    args: tuple[Expr, ...]
    value: Any
    constant: bool

    def __add__(self, other: Expr | float) -> Expr:
        return apply("+", self, other)

    def __sub__(self, other: Expr | float) -> Expr:
        return apply("-", self, other)

    def __mul__(self, other: Expr | float) -> Expr:
        return apply("*", self, other)

    def __truediv__(self, other: Expr | float) -> Expr:
        return apply("/", self, other)

    def __neg__(self) -> Expr:
        return apply("neg", self)


_known: WeakValueDictionary[tuple, Expr] = WeakValueDictionary()


def _node(op: str, args: tuple[Expr, ...], value: Any) -> Expr:
    constant = all(arg.constant for arg in args) if args else op in ("number", "parameter")
    return _known.setdefault((op, value, *map(id, args)), Expr(op, args, value, constant))


def leaf(kind: str, value: Any = None) -> Expr:
    return _node(kind, (), value)


def number(value: Expr | float) -> Expr:
    return value if isinstance(value, Expr) else leaf("number", value + 0.0)


ZERO, ONE, TEMPERATURE = number(0), number(1), leaf("temperature")


def apply(op: str, *operands: Expr | float) -> Expr:
    args = tuple(map(number, operands))
    if op == "select":
        return select(*args)
    first, last = args[0], args[-1]
    if op == "ddt":
        return ZERO if first.constant else _node(op, args, None)
    if op == "==" and first.op == last.op == "string":
        return number(first is last)
    if all(arg.op == "number" for arg in args):
        return _folded(op, [arg.value for arg in args])
    if (op == "*" and ZERO in args) or (op == "/" and first is ZERO):
        return ZERO
    if (op in ("+", "-") and last is ZERO) or (op in ("*", "/", "pow") and last is ONE):
        return first
    if (op == "+" and first is ZERO) or (op == "*" and first is ONE):
        return last
    if op == "-" and first is ZERO:
        return -last
    if op == "neg" and first.op == "neg":
        return first.args[0]
    if op == "/" and last is ZERO:
        return leaf("undefined", "a division by zero")
    return _node(op, args, None)


def _folded(op: str, values: list[float]) -> Expr:
    try:
        if math.isfinite(result := _OPERATIONS[op](*values)):
            return number(result)
    except ArithmeticError, ValueError:
        pass
    shown = [f"{value:g}" for value in values]
    return leaf("undefined", f"{op}({', '.join(shown)})" if op[0].isalpha() else f" {op} ".join(shown))


def select(condition: Expr, then: Expr | float, otherwise: Expr | float) -> Expr:
    """`then` where the condition is not zero. Only the chosen side is computed."""
    then, otherwise = number(then), number(otherwise)
    if condition.op == "number":
        return then if condition.value else otherwise
    if condition.op == "select" and condition.args[1:] == (ZERO, ONE):
        condition, then, otherwise = condition.args[0], otherwise, then
    then, otherwise = assuming(then, {condition: True}), assuming(otherwise, {condition: False})
    if then is otherwise:
        return then
    if (then, otherwise) == (ONE, ZERO) and condition.op in ("<", "=="):
        return condition
    return _node("select", (condition, then, otherwise), None)


def assuming(value: Expr, known: Mapping[Expr, bool]) -> Expr:
    """The side of a selection that is left when the outcome of some conditions is known."""
    while value.op == "select" and value.args[0] in known:
        value = value.args[1 if known[value.args[0]] else 2]
    return value


def walk(roots: Iterable[Expr], skip: Container[Expr] = ()) -> list[Expr]:
    """Every part once, after its operands."""
    done: dict[Expr, None] = {}
    waiting = [(root, False) for root in roots][::-1]
    while waiting:
        part, ready = waiting.pop()
        if ready:
            done[part] = None
        elif part not in done and part not in skip:
            waiting += [(part, True), *((arg, False) for arg in reversed(part.args))]
    return list(done)


def rewritten(
    roots: Iterable[Expr], change: Callable[[Expr], Expr], done: dict[Expr, Expr] | None = None
) -> dict[Expr, Expr]:
    """What each part becomes when `change` is applied from the leaves up. It adds to `done`, if given."""
    new = {} if done is None else done
    for part in walk(roots, new):
        new[part] = change(apply(part.op, *(new[arg] for arg in part.args)) if part.args else part)
    return new


def substituted(roots: Iterable[Expr], values: Mapping[Expr, Expr]) -> dict[Expr, Expr]:
    return rewritten(roots, lambda part: values.get(part, part))


def leaves(roots: Iterable[Expr], *kinds: str) -> list[Expr]:
    return [part for part in walk(roots) if part.op in kinds]
