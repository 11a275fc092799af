"""A device's states: which they are, and the rate of each that lies on a node."""

import math
from collections.abc import Callable, Sequence

from cosim.errors import InputError, suggestion
from cosim.models.device import State
from cosim.models.veriloga.declarations import Module
from cosim.models.veriloga.expressions import ONE, ZERO, Expr, apply, select, walk
from cosim.models.veriloga.tokens import error


def choose_states(
    module: Module, names: Sequence[str], ranges: Sequence[tuple[float, float]]
) -> tuple[State, ...]:
    """The design's states and ranges, or else those that the model's `state_range` attributes declare."""
    candidates = [*(node for node in module.disciplines if node not in module.grounds), *module.parameters]
    names = names or [name for name, attributes in module.attributes.items() if "state_range" in attributes]
    for name in names:
        if name not in candidates:
            raise InputError(
                f"'{module.name}' has no node or parameter '{name}'", hint=suggestion(name, candidates)
            )
    if not ranges and all("state_range" in module.attributes[name] for name in names):
        ranges = [_declared_range(module, name) for name in names]
    if not names or len(ranges) != len(names) or len(set(names)) < len(names):
        hint = "Add 'state = NAME', a node or parameter of the module, and 'state_range = [LOW, HIGH]'."
        raise error(module.name, "the design must name each state of this device once, with its range", hint)
    return tuple(State(str(name), *map(float, limits)) for name, limits in zip(names, ranges, strict=True))


def _declared_range(module: Module, name: str) -> tuple[float, float]:
    text = module.attributes[name]["state_range"]
    try:
        low, high = map(float, text.strip('"').split(","))
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise error(text, 'a state_range is two plain numbers that rise, such as "0, 1"')
    return low, high


def split_linear(root: Expr, factor_of: Callable[[Expr], Expr | None]) -> tuple[Expr, Expr] | None:
    """`(a, b)` such that root = a u + b, or None if it is not linear in u.

    `factor_of` gives k for a part that is k u, and None for any other part.
    """
    forms: dict[Expr, tuple[Expr, Expr]] = {}
    for part in walk([root]):
        a, b = [forms[arg][0] for arg in part.args], [forms[arg][1] for arg in part.args]
        if factor := factor_of(part):
            forms[part] = factor, ZERO
        elif all(slope is ZERO for slope in a):
            forms[part] = ZERO, part
        elif part.op in ("+", "-", "neg"):
            forms[part] = apply(part.op, *a), apply(part.op, *b)
        elif part.op == "*" and ZERO in a:
            forms[part] = a[0] * b[1] + a[1] * b[0], b[0] * b[1]
        elif part.op == "/" and a[1] is ZERO:
            forms[part] = a[0] / b[1], b[0] / b[1]
        elif part.op == "select" and a[0] is ZERO:
            forms[part] = select(b[0], *a[1:]), select(b[0], *b[1:])
        else:
            return None
    return forms[root]


def slope_of(root: Expr, variable: Expr) -> Expr | None:
    """k, if the expression is k times the variable plus a constant, and k is constant."""
    form = split_linear(root, lambda part: ONE if part is variable else None)
    return form[0] if form and form[0] is not ZERO and form[0].constant and form[1].constant else None


def rate_of(state: Expr, outflow: Expr) -> Expr | None:
    """Solve `outflow = 0`, the balance at the state's node, for d(state)/dt."""
    form = split_linear(outflow, lambda part: slope_of(part.args[0], state) if part.op == "ddt" else None)
    if not form or form[0] is ZERO or any(part.op == "ddt" for part in walk(form)):
        return None
    return -form[1] / form[0]
