"""Expands a subcircuit into plain elements, and writes them out with the models that they use."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from cosim.errors import suggestion
from cosim.models.spice.cards import Card
from cosim.models.spice.definitions import CONDITIONALS, DEFINITIONS, Formula, Scope
from cosim.models.spice.elements import Element, combine, read_element
from cosim.models.spice.environment import Environment
from cosim.models.spice.expressions import ExpressionError, Token
from cosim.models.spice.statements import MAX_DEPTH, Statement

MAX_ELEMENTS = 20_000


@dataclass
class Flattener:
    """Collects the elements of an instance. Instances of the `kept` scopes stay as they are."""

    kept: Collection[Scope] = ()
    elements: list[Element] = field(default_factory=list)
    hints: list[tuple[str, str, list[Token]]] = field(default_factory=list)  # (.ic or .nodeset, node, value)
    _seen: int = 0

    def expand(self, instance: Environment, copies: list[Token], depth: int = 0) -> None:
        """Add the body of `instance`, as `copies` parallel copies."""
        names = set()
        for statement in _active(instance):
            self._seen += 1
            if self._seen > MAX_ELEMENTS:
                raise statement.error(f"the subcircuit has more than {MAX_ELEMENTS:,} elements")
            if statement.keyword in names:
                raise statement.error(f"there are two elements named {statement.keyword!r}")
            try:
                if statement.keyword in (".ic", ".nodeset"):
                    self._hint(statement, instance)
                    continue
                if statement.keyword[0] == "x":
                    self._instance(statement, instance, copies, depth)
                else:
                    self.elements.append(_multiplied(read_element(statement, instance), copies))
            except ExpressionError as error:
                raise statement.error(error.message, error.word, error.hint) from None
            names.add(statement.keyword)
            if copies != [1.0] and statement in instance.symbols.probed.values():
                raise statement.error("a subcircuit that senses a current cannot have parallel copies")

    def _hint(self, statement: Statement, instance: Environment) -> None:
        fields, values = statement.parts()
        for probe, text in values.items():
            if fields[1:] or not (found := re.fullmatch(r"v\s*\(\s*(\S+?)\s*\)", probe)):
                raise statement.error(f"expected '{statement.keyword} v(NODE)=VALUE'")
            value = instance.resolve(Formula(text, statement))
            self.hints.append((statement.keyword, instance.node(found[1]), value))

    def _instance(self, statement: Statement, caller: Environment, copies: list[Token], depth: int) -> None:
        fields, written = statement.parts()
        name, nodes, target = fields[0], [caller.node(node) for node in fields[1:-1]], fields[-1]
        visible = {n: s for level in [*caller.outwards()][::-1] for n, s in level.scope.subcircuits.items()}
        if not (scope := visible.get(target)):
            raise statement.error(f"unknown subcircuit {target!r}", target, suggestion(target, visible))
        if len(nodes) != len(scope.ports):
            raise statement.error(f"{target!r} has {len(scope.ports)} ports, not {len(nodes)}", target)
        if depth > MAX_DEPTH:
            raise statement.error(
                f"{target!r} contains itself, or is nested more than {MAX_DEPTH} deep", target
            )
        values = {key: caller.resolve(Formula(text, statement)) for key, text in written.items()}
        if "m" in values and "m" not in scope.parameters:
            copies = combine(copies, "*", values.pop("m"))
        if scope in self.kept:
            if key := next((key for key in values if key not in scope.parameters), None):
                raise statement.error(
                    f"'{target}' has no parameter {key!r}", key, suggestion(key, scope.parameters)
                )
            values["mult"] = combine(values.get("mult", [1.0]), "*", copies)
            self.elements.append(Element(caller.element(name), nodes, statement, [target], values))
            return
        # As in ngspice, a parameter that the subcircuit does not declare has no effect.
        bound = {key: caller.bind(value) for key, value in values.items() if key in scope.parameters}
        ports = dict(zip(scope.ports, nodes, strict=True))
        instance = Environment(scope, caller.symbols, caller, f"{caller.path}{name}_", ports, bound)
        self.expand(instance, copies, depth + 1)


def _active(instance: Environment) -> Iterator[Statement]:
    """The statements of a body that its `.if` lines select."""
    branches: list[tuple[bool, bool, Statement]] = []  # Is it taken, is the choice made, and its `.if`.
    for statement in instance.scope.body:
        keyword = statement.keyword
        if keyword not in CONDITIONALS:
            if keyword in DEFINITIONS:
                raise statement.refusal("Only elements can stand between .if and .endif.")
            if not branches or branches[-1][0]:
                yield statement
            continue
        if keyword == ".if":
            made, opening = bool(branches) and not branches[-1][0], statement
        elif branches:
            _, made, opening = branches.pop()
        else:
            raise statement.error(f"'{keyword}' has no '.if'")
        if keyword != ".endif":
            condition = Formula(statement.text().removeprefix(keyword), statement)
            taken = not made and (keyword == ".else" or instance.number(condition) != 0)
            branches.append((taken, made or taken, opening))
    if branches:
        raise branches[-1][2].error("this '.if' has no '.endif'")


def _multiplied(element: Element, copies: list[Token]) -> Element:
    """The element as parallel copies. Copies of a voltage source are that source."""
    letter = element.name[0]
    if copies == [1.0] or letter in "vehk" or element.values.keys() & {"v", "vol"}:
        return element
    if letter in "sw":
        raise element.statement.error("a subcircuit with a switch cannot have parallel copies")
    key = "i" if letter == "b" else "m"
    element.values[key] = combine(element.values.get(key, [1.0]), "*", copies)
    return element


def shift_threshold(element: Element, shift: str) -> list[Element]:
    """A MOS transistor whose threshold's magnitude is raised by the parameter `shift`."""
    card = element.card
    assert card
    signed: list[Token] = [shift] if card.type == "nmos" else ["-", shift]
    if card.has_delvto:
        element.values["delvto"] = combine(element.values.get("delvto", [0.0]), "+", signed)
        return [element]
    gate, element.nodes[1] = element.nodes[1], f"{element.name}_shifted_gate"
    return [Element(f"v{element.name}_shift", [gate, element.nodes[1]], element.statement, [signed]), element]


@dataclass
class Writer:
    """Writes elements, and gives each distinct model one name that starts with `prefix`."""

    prefix: str
    _models: dict[tuple[str, ...], tuple[str, Card]] = field(default_factory=dict)

    def line(self, element: Element) -> str:
        if not (card := element.card):
            return element.text()
        key = (card.type, *map("=".join, card.values.items()))
        name = self._models.setdefault(key, (f"{self.prefix}_model{len(self._models)}", card))[0]
        return element.text(name)

    def models(self, *, local: bool) -> list[str]:
        """The models that depend on an instance's parameters, or the rest, which go at the top level."""
        return [
            f"* {comment_text(card.name)}\n{card.text(name)}"
            for name, card in self._models.values()
            if card.is_open == local
        ]


def comment_text(text: str) -> str:
    """A user's name, made harmless for a comment."""
    return re.sub(r"[^\w.+-]", "_", text, flags=re.ASCII)
