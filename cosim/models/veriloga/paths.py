"""Following every path through a module at once: variables, conditions and function calls."""

from collections import ChainMap
from collections.abc import Callable
from typing import Any

from lark import Token, Tree

from cosim.errors import InputError
from cosim.models.veriloga.arithmetic import Value, converted
from cosim.models.veriloga.declarations import Module, keyword
from cosim.models.veriloga.evaluate import Evaluator, Variable
from cosim.models.veriloga.expressions import ONE, ZERO, Expr, rewritten, select
from cosim.models.veriloga.tokens import error


def memory_error(name: Token) -> InputError:
    message = f"'{name}' can be read before it is assigned, so it would remember the last time step"
    return error(name, message, "Assign it first on every path. Hold a state on an internal node, with ddt.")


class Paths(Evaluator):
    """Real parameters stay symbols, so that an instance can set them, and `in_force` has their numbers.

    `decided` collects the expressions whose numbers shaped the model, so that their parameters cannot vary.
    """

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.in_force: dict[Expr, Expr] = {}
        self.decided: list[Expr] = []
        self.assigned: set[Variable] = set()
        self.set_once: set[Variable] = set()
        self.switched_off = False
        self.calls: list[str] = []
        self._actual: dict[Expr, Expr] = {}

    def actual(self, value: Expr) -> Expr:
        """An expression with the parameters in force."""
        return rewritten([value], lambda part: self.in_force.get(part, part), self._actual)[value]

    def decide(self, value: Expr, where: Tree, what: str) -> float:
        if (result := self.actual(value)).op != "number":
            raise error(where, f"{what} must depend on parameters alone, and not on a state")
        self.decided.append(value)
        return result.value

    def run(self, tree: Tree) -> None:
        while tree.data in ("statement", "analog"):
            tree = tree.children[-1]
        with self.nested(tree):
            getattr(self, f"_{tree.data}")(*tree.children)

    def assign(self, name: Token, value: Value) -> None:
        variable = self.lookup(name)
        if not isinstance(variable, Variable):
            raise error(name, f"'{name}' is a parameter, which cannot be assigned")
        if variable in self.set_once:
            raise memory_error(name)
        self.values[variable] = converted(value, variable.integer).expr
        if not self.switched_off:
            self.assigned.add(variable)

    def fork(self, condition: Expr, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
        """Run both sides, and make each value that either changes a selection between the two."""
        if condition.op == "number":
            return then() if condition.value else otherwise()
        if condition.op == "select" and condition.args[1:] == (ZERO, ONE):
            condition, then, otherwise = condition.args[0], otherwise, then
        before, known, was_off, sides = self.values, self.known, self.switched_off, []
        actual = self.actual(condition)
        for outcome, side in ((True, then), (False, otherwise)):
            off = actual.op == "number" and bool(actual.value) != outcome
            self.values, self.known = before.new_child(), {**known, condition: outcome}
            self.switched_off = was_off or off
            try:
                side()
            except InputError:
                if not off:  # What the parameters switch off need not be supported.
                    raise
                self.decided.append(condition)
                self.values = before.new_child()
            sides.append(self.values)
        self.values, self.known, self.switched_off = before, known, was_off
        for key in {**sides[0].maps[0], **sides[1].maps[0]}:
            missing = self.read(key) if isinstance(key, Variable) else ZERO
            before[key] = select(condition, *(side.get(key, missing) for side in sides))

    def call_function(self, name: Token, arguments: list[Any]) -> Value:
        if name in self.calls:
            raise error(name, f"the function '{name}' calls itself, which Verilog-A does not allow")
        parts: list[Any] = self.module.functions[name].children
        kind, _, *items, body = parts
        ports = [
            (port, item) for item in items if item.data == "directions" for port in item.children[-1].children
        ]
        if len(arguments) != len(ports):
            raise error(name, f"{name}() takes {len(ports)} arguments, not {len(arguments)}")
        inputs, outputs = {}, {}
        for (port, item), argument in zip(ports, arguments, strict=True):
            if keyword(item.children[0]) != "output":
                inputs[port] = self.value(argument)
            if keyword(item.children[0]) != "input":
                if argument.data != "name":
                    raise error(argument, f"{name}() writes to this argument, so it must be a variable")
                outputs[port] = argument.children[0]
        scope: dict[str, Any] = {
            port: Variable(port, keyword(item.children[-2]) == "integer") for port, item in ports
        }
        scope[name] = Variable(name, keyword(kind) == "integer")
        names, values, calls = self.names, self.values, self.calls
        self.names, self.values, self.calls = ChainMap(scope, names.maps[-1]), ChainMap(), [*calls, name]
        try:
            for item in items:
                if item.data == "variables":
                    self.run(item)
            self.values.update({v: ZERO for v in scope.values() if v not in self.values})
            for port, value in inputs.items():
                self.assign(port, value)
            self.run(body)
            results = {port: self._name(port) for port in (name, *outputs)}
        finally:
            self.names, self.values, self.calls = names, values, calls
        for port, target in outputs.items():
            self.assign(target, results[port])
        return results[name]
