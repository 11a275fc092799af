"""Expressions in ngspice's spelling, within the limits of its arithmetic."""

import math
from collections import Counter
from collections.abc import Callable

from cosim.models.veriloga.expressions import ONE, Expr, apply, rewritten, walk

# In characters. A longer part gets a node of its own, so that the text grows linearly with the model.
LONGEST_REPEATED, LONGEST = 1000, 4000
_SMALL_DIVISOR = 1e-6
# What has no finite value somewhere, and so must stay behind the condition that guards it.
_PARTIAL = {"/", "pow", "sqrt", "ln", "log10", "asin", "acos", "acosh", "atanh", "exp", "sinh", "cosh"}
_STEPS = {"<", "==", "floor", "ceil"}
_KEEP_WHOLE = {"+", "-", "*", "neg", "abs", "min", "max"}
# Newton's method starts a node at zero and may overshoot, so it must not take a function out of its domain.
_DOMAINS = {
    **dict.fromkeys(("sqrt", "ln", "log10"), "max({},1e-300)"),
    **dict.fromkeys(("asin", "acos"), "max(min({},1),(-1))"),
    "atanh": "max(min({},0.9999999999),(-0.9999999999))",
    "acosh": "max({},1)",
}


def number_text(value: float) -> str:
    text = repr(float(value)).removesuffix(".0")
    return f"({text})" if value < 0 else text


def _factors(part: Expr) -> tuple[Expr, Expr]:
    if part.constant:
        return part, ONE
    return (part.args[0], part.args[1]) if part.op == "*" and part.args[0].constant else (ONE, part)


def _gathered(part: Expr) -> Expr:
    """A product with its constant factors in front, as one. Its operands are already so."""
    if part.constant or part.op not in ("*", "/", "neg"):
        return part
    if part.op == "neg":
        factor, rest = _factors(part.args[0])
        return part if factor is ONE else -factor * rest
    (a, x), (b, y) = map(_factors, part.args)
    factor = apply(part.op, a, b)
    return part if factor.op == "undefined" else factor * apply(part.op, x, y)


def _tidied(roots: list[Expr]) -> dict[Expr, Expr]:
    """Gather each product, except under a step, where a change in rounding could change the result."""
    steps = {part: part for part in walk(roots) if part.op in _STEPS}
    return rewritten(roots, _gathered, steps)


def _unguarded(roots: list[Expr], parts: list[Expr]) -> set[Expr]:
    """The parts that are computed whatever the conditions say."""
    found = set(roots)
    for part in reversed(parts):
        if part in found:
            found.update(part.args[:1] if part.op == "select" else part.args)
    return found


class Speller:
    """Spells the expressions of one subcircuit, and collects in `lines` what they need beside them.

    `name_of` spells a leaf. `typical` gives it a likely value, by which small quantities are scaled.
    Constant parts become `.param` lines, which ngspice computes once for each instance.
    """

    def __init__(
        self, roots: list[Expr], name_of: Callable[[Expr], str], typical: Callable[[Expr], Expr]
    ) -> None:
        self.lines: list[str] = []
        self._name_of = name_of
        plain = _tidied(roots)
        self._roots = {root: plain[root] for root in roots}
        tops = list(self._roots.values())
        parts = walk(tops)
        self._typical = rewritten(parts, typical)
        self._texts: dict[Expr, str] = {}
        self._foldable: set[Expr] = set()
        self._names: dict[Expr, str] = {}
        self._iterated: set[Expr] = set()
        self._whole: set[Expr] = set()
        guarded = set(parts) - _unguarded(tops, parts)
        for part in parts:
            self._classify(part, part in guarded)
        # A part on a node is computed even where its condition fails, so what lies under it must bear that.
        if guarded.intersection(self._spell_all(parts)):
            self._iterated |= guarded - self._foldable
            self._spell_all(parts)

    def _spell_all(self, parts: list[Expr]) -> list[Expr]:
        """Returns the parts that got nodes."""
        self.lines, self._names, on_nodes = [], {}, []
        uses = Counter(arg for part in parts for arg in part.args)
        for part in parts:
            if part.op == "state" or not self._iterated.isdisjoint(part.args):
                self._iterated.add(part)
            text = self._texts[part] = self._spelled(part)
            if len(text) > (LONGEST_REPEATED if uses[part] > 1 else LONGEST):
                self._texts[part] = self._operand(part) if part in self._foldable else self._node(part, text)
                on_nodes += [part] * (part not in self._foldable)
        return on_nodes

    def __call__(self, root: Expr) -> str:
        return self._operand(self._roots[root])

    def _classify(self, part: Expr, guarded: bool) -> None:
        if part.constant and not (guarded and part.op in _PARTIAL) and self._foldable.issuperset(part.args):
            self._foldable.add(part)
        operands = part.args[1:] if part.op == "select" else part.args if part.op in _KEEP_WHOLE else (part,)
        if (
            part.op in _STEPS
            or self._whole.issuperset(operands)
            or (part.op == "number" and part.value % 1 == 0)
        ):
            self._whole.add(part)

    def _operand(self, part: Expr, exact: bool = False) -> str:
        """A B-source rounds a number in its text to 11 digits, but takes all those of a parameter."""
        rounded = exact and part.op == "number" and float(f"{part.value:.10e}") != part.value
        if not (rounded or (part.args and part in self._foldable)):
            return self._texts[part]
        if part not in self._names:
            self._names[part] = f"folded{len(self._names)}"
            self.lines.append(f".param {self._names[part]}={{{self._texts[part]}}}")
        return self._names[part]

    def _magnitude(self, part: Expr) -> float:
        """The power of ten nearest to the part's likely size."""
        value = self._typical[part]
        exponent = round(math.log10(abs(value.value))) if value.op == "number" and value.value else 0
        return float(f"1e{max(-100, min(exponent, 100))}")

    def _node(self, part: Expr, text: str) -> str:
        """Hold a value on a node, scaled to order one because ngspice's tolerances are in volts."""
        node, scale = f"node_value{len(self.lines)}", 1 if part in self._whole else self._magnitude(part)
        self.lines.append(f"b_{node} {node} 0 v={{{text}*{1 / scale:g}}}")
        self._iterated.add(part)
        return f"floor(v({node})+0.5)" if part in self._whole else f"({scale:g}*v({node}))"

    def _spelled(self, part: Expr) -> str:
        if not part.args:
            return number_text(part.value) if part.op == "number" else self._name_of(part)
        folded = part in self._foldable
        args = [self._texts[arg] if folded else self._operand(arg, part.op != "*") for arg in part.args]
        if part.op in _DOMAINS and part in self._iterated:
            args = [_DOMAINS[part.op].format(*args)]
        match part.op:
            case "neg":
                return f"(0-{args[0]})"
            case "select":
                return "({} ? {} : {})".format(*args)
            case "pow":
                return _power(part.args[1], *args)
            case "ddt":
                return self._derivative(part.args[0], args[0])
            case "/" if not folded and (size := self._magnitude(part.args[1])) < _SMALL_DIVISOR:
                # ngspice adds 1e-20 gmin to each divisor, and to its square in the derivative.
                return f"({1 / size:g}*{args[0]}/({1 / size:g}*{args[1]}))"
            case "+" | "-" | "*" | "/" | "<" | "==":
                return f"({args[0]}{part.op}{args[1]})"
        return f"{part.op}({','.join(args)})"

    def _derivative(self, charge: Expr, text: str) -> str:
        """The current of a capacitor, so that ngspice integrates it and controls its error."""
        node, scale = f"node_charge{len(self.lines)}", self._magnitude(charge)
        self.lines += [
            f"b_{node} {node} 0 v={{{text}*{1 / scale:g}}}",
            f"v_{node} {node} {node}_plate 0",
            f"c_{node} {node}_plate 0 1e-12",
        ]
        return f"({scale * 1e12:g}*i(v_{node}))"


def _power(exponent: Expr, x: str, y: str) -> str:
    """ngspice's pow() drops the sign of its base, and fails at zero where its value or slope is infinite."""
    if exponent.op != "number":
        sign = f"(({x}<0) ? cos(3.141592653589793*{y}) : 1)"
        return f"(({x}==0) ? (({y}==1) ? {x} : (({y}<0) ? 1e30 : ({y}==0))) : (pow(abs({x}),{y})*{sign}))"
    odd = exponent.value % 2 == 1
    power = f"({x}*pow(abs({x}),{number_text(exponent.value - 1)}))" if odd else f"pow(abs({x}),{y})"
    if exponent.value >= 1:
        return power
    return f"(({x}==0) ? {'1e30' if exponent.value < 0 else int(not exponent.value)} : {power})"
