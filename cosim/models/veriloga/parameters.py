"""The value of each parameter, from its default or the design, checked against its declared range."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from lark import Tree

from cosim.errors import InputError, suggestion
from cosim.models.device import State
from cosim.models.veriloga.arithmetic import Value, converted
from cosim.models.veriloga.declarations import Parameter
from cosim.models.veriloga.execute import Executor
from cosim.models.veriloga.expressions import leaf, number
from cosim.models.veriloga.tokens import error


def bind_parameters(executor: Executor, overrides: Mapping[str, float], states: Sequence[State]) -> None:
    """Put the parameters in scope. A real one stays a symbol, unless its default follows from others."""
    module = executor.module
    settable = [name for name, p in module.parameters.items() if not p.local and p.type != "string"]
    indices = {state.name: index for index, state in enumerate(states)}
    given: dict[str, float] = {}
    for alias, value in overrides.items():
        name = module.aliases.get(alias, alias)
        if name not in settable:
            raise InputError(
                f"'{module.name}' has no parameter '{alias}' to set", hint=suggestion(alias, settable)
            )
        if name in indices:
            raise InputError(f"'{alias}' is a state, which cosim sets by itself")
        if name in given:
            raise InputError(f"'{name}' is set twice, once by an alias")
        if not math.isfinite(value):
            raise InputError(f"'{alias}' cannot be {value}")
        given[name] = float(value)
    executor.given = {*given, *indices}

    for name, parameter in module.parameters.items():
        default = executor.value(parameter.default)
        integer = parameter.type != "real" and (parameter.type is not None or default.integer)
        if name in given and not parameter.type:
            integer = integer and float(given[name]).is_integer()
        if name in indices:
            if parameter.type not in (None, "real"):
                raise error(parameter.name, f"the state '{name}' must be a real parameter")
            executor.names[name] = Value(leaf("state", indices[name]))
            continue
        if integer and not float(given.get(name, 0)).is_integer():
            raise InputError(f"'{name}' is an integer, so it cannot be {given[name]:g}")
        expr = number(given[name]) if name in given else converted(default, integer).expr
        if expr.op == "undefined":
            raise error(parameter.default, f"'{name}' has no value: it needs {expr.value}")
        if expr.op == "number" and not integer and not parameter.local:
            symbol = leaf("parameter", str(name))
            executor.in_force[symbol], expr = expr, symbol
        executor.names[name] = Value(expr, integer)

    for name, parameter in module.parameters.items():
        if name in indices:
            state = states[indices[name]]
            values = [state.low, state.high]
        else:
            actual = executor.actual(executor.value(Tree("name", [name])).expr)
            values = [actual.value] * (actual.op == "number")
        for value in values:
            if not _allowed(executor, parameter, value):
                message = (
                    f"'{name}' cannot be {value:g}: the model declares it {_described(executor, parameter)}"
                )
                raise InputError(message) if name in executor.given else error(parameter.name, message)


def range_bound(executor: Executor, tree: Any) -> float:
    """A bound of a range. It is NaN, which bounds nothing, where it depends on a state."""
    if tree.data == "name" and tree.children[0] == "inf":
        return math.inf
    if tree.data == "unary" and tree.children[1] == Tree("name", ["inf"]):
        return -math.inf if tree.children[0].children[0] == "-" else math.inf
    value = executor.actual(executor.value(tree).expr)
    return value.value if value.op == "number" else math.nan


def _allowed(executor: Executor, parameter: Parameter, value: float) -> bool:
    verdicts: dict[Any, list[bool]] = {"from": [], "exclude": []}
    for kind, *parts in (constraint.children for constraint in parameter.constraints):
        if len(parts) == 1:
            verdicts[kind].append(value == range_bound(executor, parts[0]))
            continue
        low, high = range_bound(executor, parts[1]), range_bound(executor, parts[3])
        outside = (
            value < low or value > high or (value, parts[0]) == (low, "(") or (value, parts[4]) == (high, ")")
        )
        verdicts[kind].append(not outside)
    return any(verdicts["from"] or [True]) and not any(verdicts["exclude"])


def _described(executor: Executor, parameter: Parameter) -> str:
    def shown(part: Any) -> str:
        return f"{range_bound(executor, part):g}" if isinstance(part, Tree) else str(part)

    return " ".join(f"{c.children[0]} {''.join(map(shown, c.children[1:]))}" for c in parameter.constraints)
