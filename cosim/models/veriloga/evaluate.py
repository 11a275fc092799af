"""The value of a Verilog-A expression, in terms of parameters, potentials and flows."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from lark import Token, Tree

from cosim.errors import suggestion
from cosim.models.veriloga import arithmetic
from cosim.models.veriloga.arithmetic import ARITY, PRECEDENCE, Value
from cosim.models.veriloga.declarations import DISCIPLINES, GROUND, Branch, Module
from cosim.models.veriloga.expressions import ONE, TEMPERATURE, Expr, assuming, leaf, number, select
from cosim.models.veriloga.tokens import error

MAX_DEPTH = 150
MAX_STEPS = 200_000
KELVIN = TEMPERATURE + 273.15
VOLTS_PER_KELVIN = 1.380649e-23 / 1.602176634e-19

_ACCESS = {name for pair in DISCIPLINES.values() for name in pair}
_STATE_HINT = "Hold the state on an internal node: I(x) <+ ddt(V(x)) - rate."
_UNSUPPORTED: dict[str, str | None] = {
    **dict.fromkeys(("idt", "idtmod", "$abstime", "$realtime"), _STATE_HINT),
    **dict.fromkeys(
        ("white_noise", "flicker_noise", "noise_table"), "It is zero in DC and transients: remove it."
    ),
    **dict.fromkeys(("absdelay", "transition", "slew", "last_crossing", "ddx", "ac_stim")),
    "analysis": "cosim sets each state's starting value by itself, so the model needs no code for that.",
    **{f"{kind}_{form}": None for kind in ("laplace", "zi") for form in ("zp", "zd", "np", "nd")},
}


@dataclass(frozen=True, eq=False)
class Variable:
    name: Token
    integer: bool


class Evaluator(ABC):
    """`names` is the scope, `values` what each variable holds, and `known` the conditions that lead here."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.names: ChainMap[str, Variable | Value] = ChainMap()
        self.values: ChainMap[Any, Expr] = ChainMap()
        self.known: dict[Expr, bool] = {}
        self.given: set[str] = set()
        self.branches: dict[Branch, Tree] = {}
        self.depth = self.steps = 0

    @abstractmethod
    def call_function(self, name: Token, arguments: list[Any]) -> Value: ...

    @contextmanager
    def nested(self, tree: Tree) -> Iterator[None]:
        self.steps += 1
        if self.depth >= MAX_DEPTH:
            raise error(self.first_word(tree), f"the model nests more than {MAX_DEPTH} deep")
        if self.steps > MAX_STEPS:
            message = f"with loops and functions written out, the model has over {MAX_STEPS:,} operations"
            raise error(self.first_word(tree), message)
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    def first_word(self, tree: Tree) -> Token:
        words = (
            part for sub in tree.iter_subtrees_topdown() for part in sub.children if isinstance(part, Token)
        )
        return next(words, self.module.name)

    def value(self, tree: Tree) -> Value:
        with self.nested(tree):
            return getattr(self, f"_{tree.data}")(*tree.children)

    def read(self, variable: Variable) -> Expr:
        return assuming(self.values.get(variable) or leaf("unset", variable), self.known)

    def lookup(self, name: Token) -> Variable | Value:
        if name not in self.names:
            hint = (
                f"Its voltage is V({name})."
                if name in self.module.disciplines
                else suggestion(name, self.names)
            )
            raise error(name, f"'{name}' is not a parameter or variable here", hint)
        return self.names[name]

    def access(self, call: Tree) -> tuple[Branch, bool, float]:
        """The branch of `V(a, b)` or the like, whether its flow is meant, and -1 if it is named backwards."""
        parts: list[Any] = call.children
        function, arguments = parts[0], parts[1].children
        names = [argument.children[0] for argument in arguments if argument.data == "name"]
        label = str(names[0]) if len(names) == 1 and names[0] in self.module.branches else ""
        ends = self.module.branches[label] if label else names
        if len(names) != len(arguments) or len(ends) not in (1, 2):
            raise error(function, f"{function}() takes a branch, or one or two nodes")
        plus, minus, *_ = *map(self.module.node, ends), GROUND
        if plus == minus:
            raise error(function, "a branch needs two different nodes")
        for node in (node for node in (plus, minus) if node != GROUND):
            functions = DISCIPLINES[self.module.disciplines[node]]
            if function not in functions:
                hint = f"Use {' or '.join(f'{name}()' for name in functions if name)}."
                raise error(function, f"{function}() does not apply to the node '{node}'", hint)
        backwards = not label and (plus == GROUND or Branch(minus, plus) in self.branches)
        branch = Branch(minus, plus) if backwards else Branch(plus, minus, label)
        self.branches.setdefault(branch, call)
        return branch, function == functions[1], -1 if backwards else 1

    def _number(self, word: Token) -> Value:
        return arithmetic.literal(word)

    def _string(self, word: Token) -> Value:
        return Value(leaf("string", str(word)), True)

    def _name(self, name: Token) -> Value:
        found = self.lookup(name)
        return Value(self.read(found), found.integer) if isinstance(found, Variable) else found

    def _unary(self, sign: Any, operand: Tree) -> Value:
        return arithmetic.unary(sign.children[0], self.value(operand))

    def _chain(self, first: Tree, *rest: Any) -> Value:
        values, symbols = [self.value(first)], list[Token]()

        def reduce(level: int) -> None:
            while symbols and PRECEDENCE[symbols[-1]] >= level:
                values[-2:] = [arithmetic.binary(symbols.pop(), *values[-2:])]

        for operator, operand in zip(rest[::2], rest[1::2], strict=True):
            reduce(PRECEDENCE[operator.children[0]])
            symbols.append(operator.children[0])
            values.append(self.value(operand))
        reduce(0)
        return values[0]

    def _conditional(self, condition: Tree, then: Tree, otherwise: Tree) -> Value:
        test, a, b = self.value(condition), self.value(then), self.value(otherwise)
        return Value(select(test.expr, a.expr, b.expr), a.integer and b.integer)

    def _call(self, name: Token, listed: Tree) -> Value:
        if name in self.module.functions:
            return self.call_function(name, listed.children)
        if name in _ACCESS:
            branch, flow, sign = self.access(Tree("call", [name, listed]))
            return Value((leaf("flow", branch) if flow else leaf("potential", branch[:2])) * sign)
        if name in _UNSUPPORTED:
            raise error(name, f"{name}() is not supported", _UNSUPPORTED[name])
        if name not in ARITY:
            raise error(
                name, f"'{name}' is not a known function", suggestion(name, [*ARITY, *self.module.functions])
            )
        return self._builtin(name, str(name), listed.children)

    def _builtin(self, word: Token, name: str, arguments: list[Any]) -> Value:
        if len(arguments) != ARITY[name]:
            raise error(word, f"{word}() takes {ARITY[name]} argument{'s' * (ARITY[name] > 1)}")
        return arithmetic.function(name, [self.value(argument) for argument in arguments])

    def _system(self, name: Token, listed: Tree | None = None) -> Value:
        arguments: list[Any] = listed.children if listed else []
        match str(name), arguments:
            case "$temperature", []:
                return Value(KELVIN)
            case "$vt", [] | [_]:
                return Value((self.value(arguments[0]).expr if arguments else KELVIN) * VOLTS_PER_KELVIN)
            case "$mfactor", []:
                return Value(ONE)
            case "$param_given", [Tree(data="name", children=[word])] if word in self.module.parameters:
                return Value(number(word in self.given), True)
            case "$port_connected", [Tree(data="name", children=[word])] if word in self.module.ports:
                return Value(ONE, True)
            case "$simparam", [Tree(data="string"), default]:
                return Value(self.value(default).expr)
            case "$limit", [probe, *_]:  # It steers Newton's method and leaves the solution as it is.
                return self.value(probe)
            case _ if name[1:] in ARITY:
                return self._builtin(name, name[1:], arguments)
        raise error(
            name, f"{name} is not supported{' in this form' * bool(arguments)}", _UNSUPPORTED.get(name)
        )
