"""A Verilog-A model's own expressions, worked out on arrays. No equation of a device is written here."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cosim.models.veriloga.declarations import GROUND
from cosim.models.veriloga.elaborate import Equations
from cosim.models.veriloga.expressions import FUNCTIONS, Expr, leaf, leaves, walk

MOST_ITERATIONS = 100
ACCURACY = 1e-11
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name, None) or getattr(np, f"arc{name[1:]}", np.log) for name in FUNCTIONS},
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.divide,
    "<": lambda a, b: 1.0 * np.less(a, b),
    "==": lambda a, b: 1.0 * np.equal(a, b),
    "neg": operator.neg,
    "pow": np.float_power,
    "min": np.minimum,
    "max": np.maximum,
    "select": np.where,
    "ddt": lambda _: 0.0,
}


class Evaluator:
    """A bare device in DC, with its bottom at ground, its first state held and any other at its lowest.

    Results are NaN where the model has no value, or its inner nodes do not settle.
    """

    def __init__(self, equations: Equations, celsius: float) -> None:
        self.equations, sources = equations, equations.sources
        self._constants = {leaf("temperature"): celsius}
        self._constants |= {leaf("state", at): state.low for at, state in enumerate(equations.states)}
        self._constants |= {symbol: value.value for symbol, value in equations.parameters.items()}
        ends = dict.fromkeys(node for source in sources for node in source.branch[:2])
        self._nodes = [node for node in ends if node not in (GROUND, *equations.terminals)]
        values = [source.value for source in sources]
        probed = {flow.value for flow in leaves([*values, *equations.rates], "flow")}
        self._flows = [source.branch for source in sources if source.is_potential or source.branch in probed]
        self._source_parts, self._rate_parts = walk(values), walk(equations.rates[:1])

    def current(self, parameters: Mapping[str, float], state: ArrayLike, top: ArrayLike) -> np.ndarray:
        """Into the top terminal."""
        with np.errstate(all="ignore"):
            known, potentials = self._settled(parameters, state, top, 0.0)
            values = self._values(self._source_parts, known, potentials)
            return self._outflow(self.equations.terminals[0], values) + np.zeros(
                np.broadcast(state, top).shape
            )

    def rate(self, parameters: Mapping[str, float], state: ArrayLike, volts: ArrayLike) -> np.ndarray:
        """Of the first state, per second, with `volts` on the gate if there is one and else on the top."""
        drive = (0.0, volts) if len(self.equations.terminals) == 3 else (volts, 0.0)
        with np.errstate(all="ignore"):
            values = self._values(self._rate_parts, *self._settled(parameters, state, *drive))
        return values[self.equations.rates[0]] + np.zeros(np.broadcast(state, volts).shape)

    def _values(
        self, parts: Sequence[Expr], known: Mapping[Expr, Any], potentials: Mapping[str, Any]
    ) -> dict:
        values = dict(known)
        for part in parts:
            if part.args:
                values[part] = _OPERATIONS[part.op](*(values[arg] for arg in part.args))
            elif part.op == "number":
                values[part] = part.value
            elif part.op == "potential":
                values[part] = potentials[part.value[0]] - potentials[part.value[1]]
        return values

    def _outflow(self, node: str, values: Mapping[Expr, Any]) -> Any:
        total = 0.0
        for source in self.equations.sources:
            if sign := (source.branch.plus == node) - (source.branch.minus == node):
                total = (
                    total
                    + sign * values[leaf("flow", source.branch) if source.is_potential else source.value]
                )
        return total

    def _settled(
        self, parameters: Mapping[str, float], state: ArrayLike, top: ArrayLike, gate: ArrayLike
    ) -> tuple[dict[Expr, Any], dict[str, Any]]:
        """The values of the leaves and of the nodes. Newton's method finds inner potentials and flows."""
        known: dict[Expr, Any] = {**self._constants, leaf("state", 0): state}
        known |= {leaf("parameter", name): value for name, value in parameters.items()}
        potentials: dict[str, Any] = {GROUND: 0.0}
        potentials |= dict(zip(self.equations.terminals, (top, 0.0, gate), strict=False))
        if not (count := len(self._nodes) + len(self._flows)):
            return known, potentials
        shape = np.broadcast(state, top, gate).shape

        def imbalance(unknowns: np.ndarray) -> np.ndarray:
            potentials.update(zip(self._nodes, unknowns, strict=False))
            known.update(
                zip((leaf("flow", b) for b in self._flows), unknowns[len(self._nodes) :], strict=True)
            )
            values = self._values(self._source_parts, known, potentials)
            errors = [self._outflow(node, values) for node in self._nodes]
            for source in (source for source in self.equations.sources if source.branch in self._flows):
                across = potentials[source.branch.plus] - potentials[source.branch.minus]
                held = across if source.is_potential else known[leaf("flow", source.branch)]
                errors.append(held - values[source.value])
            return np.array([np.broadcast_to(error, shape) for error in errors])

        scales = np.array([1.0] * len(self._nodes) + [1e-6] * len(self._flows))
        imbalance(_newton(imbalance, scales.reshape(count, *[1] * len(shape)), shape))
        return known, potentials


def _newton(imbalance: Callable[[np.ndarray], np.ndarray], scales: np.ndarray, shape: tuple) -> np.ndarray:
    """unknowns[count, *shape], for each point on its own."""
    unknowns, units = np.zeros((len(scales), *shape)), np.eye(len(scales)).reshape(-1, *scales.shape)
    for _ in range(MOST_ITERATIONS):
        errors, sizes = imbalance(unknowns), scales + np.abs(unknowns)
        slopes = [(imbalance(unknowns + 1e-7 * sizes * unit) - errors) / 1e-7 for unit in units]
        jacobians = np.moveaxis(np.array(slopes), (0, 1), (-1, -2))
        solvable = np.isfinite(jacobians).all(axis=(-1, -2)) & (np.linalg.det(jacobians) != 0)
        jacobians[~solvable] = np.eye(len(scales))
        steps = np.moveaxis(np.linalg.solve(jacobians, np.moveaxis(errors, 0, -1)[..., None])[..., 0], -1, 0)
        unknowns = np.where(solvable, unknowns - steps * sizes, np.nan)
        if not (moving := (np.abs(steps) > ACCURACY).any(axis=0) & solvable).any():
            break
    return np.where(moving, np.nan, unknowns)
