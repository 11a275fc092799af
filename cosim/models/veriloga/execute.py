"""Running a module's statements on expressions, which leaves one expression for each branch."""

from functools import partial, reduce
from typing import Any

from lark import Token, Tree

from cosim.models.veriloga.arithmetic import converted, negation
from cosim.models.veriloga.declarations import Branch, Module, keyword
from cosim.models.veriloga.evaluate import Variable
from cosim.models.veriloga.expressions import ONE, ZERO, Expr, apply, select, walk
from cosim.models.veriloga.paths import Paths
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


class Executor(Paths):
    """For each branch, `values` also holds its ("flow", b), its ("potential", b) and ("is potential", b)."""

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.changing = _changing(module)
        self.contributions: dict[Branch, Tree] = {}
        self.probe_free: set[Expr] = set()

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
        before, set_once = self.values, self.set_once
        self.values, self.set_once = before.new_child(), set()
        try:
            self.run(body)
        finally:
            changed, self.values, self.set_once = self.values.maps[0], before, set_once
        parts = walk(changed.values(), self.probe_free)
        probes = any(part.op in ("potential", "flow") for part in parts)
        if probes or not all(isinstance(key, Variable) for key in changed):
            hint = "cosim sets each state's starting value by itself."
            raise error(body, "code for the initial step can neither probe nor contribute", hint)
        self.probe_free.update(parts)
        for variable, value in changed.items():
            if variable.name not in self.changing:
                before[variable] = value
                set_once.add(variable)

    def _task(self, name: Token, listed: Tree | None = None) -> None:
        if name in _MESSAGES:
            return
        if name not in _STOPS:
            raise error(name, f"{name} is not supported")
        tests = [test if outcome else negation(test) for test, outcome in self.known.items()]
        reached = self.actual(reduce(lambda a, b: select(a, b, ZERO), tests, ONE))
        if reached.op != "number":
            raise error(name, f"{name} is supported only where parameters alone decide whether it is reached")
        if reached.value:
            texts = (
                [str(text) for part in listed.find_data("string") for text in part.children] if listed else []
            )
            raise error(
                name, f"with these parameters, the model stops itself by {name}", " ".join(texts) or None
            )
