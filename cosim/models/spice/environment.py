"""The meaning of names inside one instance of a subcircuit: parameters, functions, nodes and models."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, pairwise

from cosim.errors import suggestion
from cosim.models.spice.definitions import Formula, Scope
from cosim.models.spice.expressions import (
    FUNCTIONS,
    ExpressionError,
    Token,
    evaluate,
    expression_text,
    is_name,
    is_probe,
    number_text,
    tokenize,
)
from cosim.models.spice.statements import Statement

MAX_TOKENS = 100_000
MAX_CALLS = 200_000

_OURS = re.compile(r"(node|[bce])_state\d+|(node|v)_transient")  # What a device's wrapper adds.
_SIMULATOR_NAMES = ("time", "temper", "hertz")
_SIMULATOR_FUNCTIONS = tuple(name for name, (_, value) in FUNCTIONS.items() if value is None)
# (name, number of arguments) -> its meaning, in terms of a, b and c. Random draws give their nominal value.
_REWRITES = {
    **dict.fromkeys((("agauss", 3), ("gauss", 3), ("aunif", 2), ("unif", 2), ("limit", 2)), "a"),
    **dict.fromkeys((("if", 3), ("ternary_fcn", 3)), "a ? b : c"),
    ("limit", 3): "max(min(a, max(b, c)), min(b, c))",
    ("stp", 1): "u(a)",
    ("sqr", 1): "a * a",
}


class NeedsNumberError(Exception):
    """A size or a condition depends on parameters that were left open."""

    def __init__(self, parameters: set[str]) -> None:
        super().__init__(parameters)
        self.parameters = parameters


@dataclass
class Symbols:
    """The names of one flattened circuit."""

    verbatim: bool = False  # Nodes belong to a surrounding deck, so none may be renamed.
    open: set[str] = field(default_factory=set)  # Parameters that an instance may still set.
    derived: dict[str, list[Token]] = field(default_factory=dict)  # Parameters that follow from those.
    probed: dict[str, Statement] = field(default_factory=dict)  # Elements whose current is read.
    calls: int = 0
    _given: dict[tuple[str, str, str], str] = field(default_factory=dict)
    _taken: set[tuple[str, str]] = field(default_factory=set)

    def unique(self, kind: str, path: str, name: str) -> str:
        """A plain identifier for the node or element `name` of the instance at `path`."""
        if (kind, path, name) not in self._given:
            letter = name[0] if kind == "element" and path else ""
            stem = flat = re.sub(r"\W", "_", f"{letter}{path}{name}", flags=re.ASCII)
            numbers = count(len(self._taken))
            while (kind, flat) in self._taken or _OURS.fullmatch(flat):
                flat = f"{stem}_{next(numbers)}"
            self._taken.add((kind, flat))
            self._given[kind, path, name] = flat
        return self._given[kind, path, name]

    def open_among(self, tokens: list[Token]) -> set[str]:
        """The open parameters on which `tokens` depend."""
        names = set(tokens)
        for name, definition in reversed(self.derived.items()):
            if name in names:
                names.update(definition)
        return {name for name in self.open if name in names}


@dataclass(eq=False)
class Environment:
    """One instance of a scope. As in ngspice, a name that it lacks is looked up in its caller."""

    scope: Scope
    symbols: Symbols
    caller: Environment | None = None
    path: str = ""
    nodes: dict[str, str] = field(default_factory=dict)
    values: dict[str, list[Token]] = field(default_factory=dict)
    _resolving: set[str] = field(default_factory=set)

    def outwards(self) -> Iterator[Environment]:
        level: Environment | None = self
        while level:
            yield level
            level = level.caller

    def node(self, name: str) -> str:
        if name in ("0", "gnd", "gnd!") and name not in self.nodes:
            return "0"
        return self.nodes.get(name) or self._flat_name("node", name)

    def element(self, name: str) -> str:
        return self._flat_name("element", name)

    def _flat_name(self, kind: str, name: str) -> str:
        if self.symbols.verbatim and not re.fullmatch(r"\w[\w.]*", name, re.ASCII):
            raise ExpressionError(f"{name!r} is not a name of letters, digits and '_'", name)
        if kind == "node" and name in self.scope.global_nodes:
            raise ExpressionError(f"the global node {name!r} cannot be used", name, "Make it a port.")
        return name if self.symbols.verbatim else self.symbols.unique(kind, self.path, name)

    def resolve(self, formula: Formula) -> list[Token]:
        """One number, or else an expression of open parameters, probes, time and temperature."""
        try:
            written = tokenize(formula.text)
            tokens = self._substitute(written, {}, formula.statement)
            if any(isinstance(token, float) and not math.isfinite(token) for token in tokens):
                raise ExpressionError("a number is too large")
            value = tokens[0] if len(tokens) == 1 and isinstance(tokens[0], float) else evaluate(tokens)
            if is_live(tokens) or any(t in self.symbols.open or t in self.symbols.derived for t in tokens):
                return tokens
            if not math.isfinite(value):
                raise ExpressionError(f"{formula.text[:60]!r} has no finite value", formula.text)
            return [value]
        except ExpressionError as error:
            raise formula.statement.error(error.message, error.word, error.hint) from None
        except RecursionError:
            raise formula.statement.error(
                "a value is nested too deeply, or a function calls itself"
            ) from None

    def number(self, formula: Formula) -> float:
        return self.fixed(self.resolve(formula), formula.statement)

    def fixed(self, tokens: list[Token], statement: Statement) -> float:
        """The value of resolved tokens that have to be a plain number."""
        if is_live(tokens):
            raise statement.error("a value here cannot depend on time, temperature, voltage or current")
        if parameters := self.symbols.open_among(tokens):
            raise NeedsNumberError(parameters)
        return evaluate(tokens)

    def bind(self, tokens: list[Token]) -> list[Token]:
        """What a parameter with this value stands for in other expressions."""
        if len(tokens) == 1:
            return tokens
        if is_live(tokens):
            return ["(", *tokens, ")"]
        # A real .param keeps its own arithmetic: powers differ inside behavioural sources.
        name = f"derived_value{len(self.symbols.derived)}"
        self.symbols.derived[name] = tokens
        return [name]

    def parameter(self, name: str) -> list[Token]:
        for level in self.outwards():
            if name not in level.values and (formula := level.scope.parameters.get(name)):
                if name in level._resolving:
                    raise formula.statement.error(f"the parameter '{name}' depends on itself", name)
                level._resolving.add(name)
                level.values[name] = level.bind(level.resolve(formula))
            if name in level.values:
                return level.values[name]
        if name in _SIMULATOR_NAMES:
            return [name]
        if name == "pi":
            return [math.pi]
        known = (known for level in self.outwards() for known in level.scope.parameters)
        raise ExpressionError(f"unknown parameter '{name}'", name, suggestion(name, known))

    def _substitute(
        self, tokens: list[Token], arguments: Mapping[str, list[Token]], statement: Statement
    ) -> list[Token]:
        result: list[Token] = []
        pending = tokens[::-1]
        while pending:
            token = pending.pop()
            if is_probe(token):
                result.append(self._probe(str(token), statement))
            elif not is_name(token):
                result.append(token)
            elif pending and pending[-1] == "(":
                given = [self._substitute(part, arguments, statement) for part in _take_arguments(pending)]
                result += self._call(str(token), given, statement)
            else:
                result += arguments.get(str(token)) or self.parameter(str(token))
            if len(result) > MAX_TOKENS:
                raise ExpressionError(f"a value expands to more than {MAX_TOKENS:,} terms")
        return result

    def _call(self, name: str, given: list[list[Token]], statement: Statement) -> list[Token]:
        self.symbols.calls += 1
        if self.symbols.calls > MAX_CALLS:
            raise ExpressionError(f"functions are called more than {MAX_CALLS:,} times")
        own = next((e.scope.functions[name] for e in self.outwards() if name in e.scope.functions), None)
        if own and len(own.arguments) != len(given):
            raise ExpressionError(f"'{name}' takes {len(own.arguments)} argument(s), not {len(given)}", name)
        if body := own.text if own else _REWRITES.get((name, len(given))):
            names = own.arguments if own else "abc"
            bound: dict[str, list[Token]] = {n: ["(", *v, ")"] for n, v in zip(names, given, strict=False)}
            return ["(", *self._substitute(tokenize(body), bound, statement), ")"]
        if name not in FUNCTIONS:
            raise ExpressionError(f"unknown function '{name}'", name, suggestion(name, FUNCTIONS))
        return [name, "(", *[token for part in given for token in (",", *part)][1:], ")"]

    def _probe(self, probe: str, statement: Statement) -> str:
        names = [name.strip() for name in probe[probe.index("(") + 1 : -1].split(",")]
        if not all(names) or len(names) > (2 if probe[0] == "v" else 1):
            raise ExpressionError(f"{probe!r} is not a voltage or a current", probe)
        if probe[0] == "v":
            return f"v({','.join(map(self.node, names))})"
        self.symbols.probed[self.element(names[0])] = statement
        return f"i({self.element(names[0])})"


def value_text(tokens: list[Token]) -> str:
    """Resolved tokens as a value on a SPICE line."""
    if len(tokens) == 1 and isinstance(tokens[0], float):
        return number_text(tokens[0])
    return f"{{{expression_text(tokens)}}}"


def is_live(tokens: list[Token]) -> bool:
    """Whether only a running simulation knows the value."""
    calls = (token for token, after in pairwise(tokens) if after == "(")
    return any(is_probe(token) or token in _SIMULATOR_NAMES for token in tokens) or any(
        token in _SIMULATOR_FUNCTIONS for token in calls
    )


def _take_arguments(pending: list[Token]) -> list[list[Token]]:
    """Remove a call's parenthesised arguments from the end of the reversed tokens."""
    pending.pop()
    arguments: list[list[Token]] = [[]]
    depth = 0
    while pending:
        token = pending.pop()
        depth += (token == "(") - (token == ")")
        if depth < 0:
            return arguments if arguments != [[]] else []
        if token == "," and depth == 0:
            arguments.append([])
        else:
            arguments[-1].append(token)
    raise ExpressionError("a ')' is missing")
