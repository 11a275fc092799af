"""Running a module's statements on expressions, which leaves one expression for each branch."""

from collections import ChainMap
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from lark import Token, Tree

from cosim.errors import InputError
from cosim.models.veriloga.arithmetic import Value, converted, negation
from cosim.models.veriloga.declarations import Branch, Module, keyword
from cosim.models.veriloga.evaluate import Evaluator, Variable
from cosim.models.veriloga.expressions import ONE, ZERO, Expr, apply, leaves, select, substitute
from cosim.models.veriloga.tokens import error

_MESSAGES = ("$strobe", "$display", "$write", "$monitor", "$debug", "$info", "$warning")
_STOPS = ("$error", "$fatal", "$finish", "$stop")


def _changing(module: Module) -> set[str]:
    """The names that are assigned outside the code for the initial step."""
    names, waiting = set(), list[Any](module.behaviour)
    while waiting:
        tree = waiting.pop()
        if isinstance(tree, Tree) and tree.data not in ("initial", "event"):
            waiting += tree.children
            if tree.data == "assignment":
                names.add(str(tree.children[0]))
    return names


class Executor(Evaluator):
    """For each branch, `values` also holds its ("flow", b), its ("potential", b) and ("is potential", b).

    `in_force` has the number for each parameter. Those in `fixed` decided the model's structure.
    """

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.in_force: dict[Expr, Expr] = {}
        self.fixed: set[Expr] = set()
        self.assigned: set[Variable] = set()
        self.changing = _changing(module)
        self.contributions: dict[Branch, Tree] = {}
        self.calls: list[str] = []

    def decide(self, value: Expr, where: Tree | Token, what: str) -> float:
        """The number that an expression has with the parameters in force, which can then no longer vary."""
        result = substitute(value, self.in_force)
        if result.op != "number":
            raise error(where, f"{what} must depend on parameters alone, and not on a state")
        self.fixed.update(leaves([value], "parameter"))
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
        self.values[variable] = converted(value, variable.integer).expr
        self.assigned.add(variable)

    def fork(self, condition: Expr, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
        """Run both sides, and make each value that either changes a selection between the two."""
        if condition.op == "number":
            return then() if condition.value else otherwise()
        if condition.op == "select" and condition.args[1:] == (ZERO, ONE):
            condition, then, otherwise = condition.args[0], otherwise, then
        before, known, sides = self.values, self.known, []
        for outcome, side in ((True, then), (False, otherwise)):
            self.values, self.known = before.new_child(), {**known, condition: outcome}
            try:
                side()
            except InputError:
                # What the parameters switch off need not be supported.
                actual = substitute(condition, self.in_force)
                if actual.op != "number" or bool(actual.value) == outcome:
                    raise
                self.fixed.update(leaves([condition], "parameter"))
                self.values = before.new_child()
            sides.append(self.values)
        self.values, self.known = before, known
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

    def _attributes(self, *_: Tree) -> None:
        """They describe a statement and do nothing."""

    def _variables(self, *parts: Any) -> None:
        integer = parts[0].data != "type" or keyword(parts[0]) != "real"
        for name, *start in (part.children for part in parts if part.data == "variable"):
            self.names[name] = Variable(name, integer)
            if start:
                self._initial(Tree("assignment", [name, *start]))

    def _block(self, *parts: Tree | Token) -> None:
        names = self.names
        self.names = names.new_child()
        try:
            for part in parts:
                if isinstance(part, Tree):
                    self.run(part)
        finally:
            self.names = names

    def _assignment(self, name: Token, value: Tree) -> None:
        self.assign(name, self.value(value))

    def _contribution(self, target: Tree, source: Tree) -> None:
        if self.calls:
            raise error(target, "a function cannot make a contribution")
        branch, flow, sign = self.access(target)
        self.contributions.setdefault(branch, target)
        kind, other = ("flow", "potential") if flow else ("potential", "flow")
        self.values[kind, branch] = self.values.get((kind, branch), ZERO) + self.value(source).expr * sign
        self.values[other, branch] = ZERO
        self.values["is potential", branch] = ZERO if flow else ONE

    def _branching(self, condition: Tree, then: Tree, otherwise: Tree | None = None) -> None:
        alternative = partial(self.run, otherwise) if otherwise else self._block
        self.fork(self.value(condition).expr, partial(self.run, then), alternative)

    def _case(self, subject: Tree, *choices: Any) -> None:
        value, tested = self.value(subject).expr, []
        for *labels, body in sorted(
            (choice.children for choice in choices), key=lambda parts: len(parts) == 1
        ):
            tests = [apply("==", value, self.value(label).expr) for label in labels]
            tested.append((reduce(lambda a, b: select(a, ONE, b), tests or [ONE]), body))

        def choose(index: int) -> None:
            while index < len(tested) and tested[index][0] is ZERO:
                index += 1
            if index < len(tested):
                test, body = tested[index]
                with self.nested(body):
                    self.fork(test, partial(self.run, body), partial(choose, index + 1))

        choose(0)

    def _while_loop(self, condition: Tree, *body: Tree) -> None:
        while self.decide(self.value(condition).expr, condition, "a loop's condition"):
            self._block(*body)

    def _for_loop(self, start: Tree, condition: Tree, step: Tree, body: Tree) -> None:
        self.run(start)
        self._while_loop(condition, body, step)

    def _repeat_loop(self, count: Tree, body: Tree) -> None:
        for _ in range(int(self.decide(converted(self.value(count), True).expr, count, "a loop's count"))):
            self.run(body)

    def _event(self, *parts: Any) -> None:
        for event in parts[:-1]:
            if event.data != "name" or event.children[0] != "initial_step":
                hint = "The only event that is supported is a plain @(initial_step)."
                raise error(event, f"the event '{self.first_word(event)}' is not supported", hint)
        self._initial(parts[-1])

    def _initial(self, body: Tree) -> None:
        """Code that runs once. A variable that other code changes too starts each time step unset."""
        if self.calls:
            return self.run(body)
        before = self.values
        self.values = before.new_child()
        self.run(body)
        changed, self.values = self.values.maps[0], before
        for variable, value in changed.items():
            if not isinstance(variable, Variable) or leaves([value], "potential", "flow"):
                raise error(body, "code for the initial step can neither probe nor contribute")
            if variable.name not in self.changing:
                before[variable] = value

    def _task(self, name: Token, listed: Tree | None = None) -> None:
        if name in _MESSAGES:
            return
        if name not in _STOPS:
            raise error(name, f"{name} is not supported")
        tests = [test if outcome else negation(test) for test, outcome in self.known.items()]
        reached = substitute(reduce(lambda a, b: select(a, b, ZERO), tests, ONE), self.in_force)
        if reached.op != "number":
            raise error(name, f"{name} is supported only where parameters alone decide whether it is reached")
        if reached.value:
            raise error(name, f"with these parameters, the model stops itself by {name}")
