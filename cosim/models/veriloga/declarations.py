"""What a module declares: its nodes, branches, parameters, variables and functions."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lark import Token, Tree

from cosim.errors import suggestion
from cosim.models.veriloga.tokens import error

GROUND = "0"
# The functions that access the potential and the flow of each standard discipline.
DISCIPLINES = {
    "electrical": ("V", "I"),
    "voltage": ("V", None),
    "thermal": ("Temp", "Pwr"),
    "magnetic": ("MMF", "Phi"),
    "kinematic": ("Pos", "F"),
    "kinematic_v": ("Vel", "F"),
    "rotational": ("Theta", "Tau"),
    "rotational_omega": ("Omega", "Tau"),
}


class Branch(NamedTuple):
    plus: str
    minus: str
    name: str = ""


@dataclass(frozen=True)
class Parameter:
    name: Token
    type: str | None
    local: bool
    default: Tree
    constraints: list[Tree]


@dataclass
class Module:
    """`attributes` holds the text of each declared name's attributes, in the order of declaration."""

    name: Token
    ports: list[Token] = field(default_factory=list)
    disciplines: dict[Any, str] = field(default_factory=dict)
    outputs: set[str] = field(default_factory=set)
    grounds: set[str] = field(default_factory=set)
    branches: dict[str, list[Token]] = field(default_factory=dict)
    parameters: dict[str, Parameter] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    functions: dict[str, Tree] = field(default_factory=dict)
    variables: list[Tree] = field(default_factory=list)
    behaviour: list[Tree] = field(default_factory=list)
    attributes: dict[str, dict[str, Token]] = field(default_factory=dict)

    def node(self, name: Token) -> str:
        if name in self.grounds:
            return GROUND
        if name not in self.disciplines:
            raise error(name, f"'{name}' is not a declared node", suggestion(name, self.disciplines))
        return str(name)

    def declare(self, name: Token, attributes: dict[str, Token]) -> None:
        if name in self.attributes:
            raise error(name, f"'{name}' is declared twice")
        self.attributes[name] = attributes

    def declare_nodes(self, discipline: Token, names: list[Token], attributes: dict[str, Token]) -> None:
        if discipline not in DISCIPLINES:
            hint = suggestion(discipline, [*DISCIPLINES, "parameter", "real", "integer"])
            raise error(discipline, f"'{discipline}' is not a known discipline or type", hint)
        for name in names:
            self.declare(name, attributes)
            self.disciplines[name] = discipline


def keyword(part: Any) -> str | None:
    """The word of a `type`, `direction` or the like."""
    return str(part.children[0]) if isinstance(part, Tree) else None


def declarations(tree: Tree) -> Module:
    parts: list[Any] = tree.children
    _, name, ports, *items = parts
    module = Module(name)
    direction = discipline = None
    for port in ports.children:
        *before, name = port.children
        if name in module.ports:
            raise error(name, f"the port '{name}' is listed twice")
        module.ports.append(name)
        if before:
            direction = keyword(before[0])
            discipline = before[-1] if isinstance(before[-1], Token) else None
        if direction == "output":
            module.outputs.add(name)
        if discipline:
            module.declare_nodes(discipline, [name], {})
    for item in items:
        listed, declaration = item.children
        texts = {a.children[0]: a.children[-1] for a in listed.children}
        attributes = {
            key: text.children[0] for key, text in texts.items() if getattr(text, "data", "") == "string"
        }
        _declare(module, declaration, attributes)
    for port in module.ports:
        if module.node(port) == GROUND:
            raise error(port, "a port cannot be the ground")
    return module


def _declare(module: Module, declaration: Tree, attributes: dict[str, Token]) -> None:
    parts: list[Any] = declaration.children
    match declaration.data:
        case "nets" | "directions" | "grounds":
            names = parts[-1].children
            if len(parts) > 1 and isinstance(parts[-2], Token):
                module.declare_nodes(parts[-2], names, attributes)
            if declaration.data == "grounds":
                module.grounds.update(names)
            elif keyword(parts[0]) == "output":
                module.outputs.update(names)
        case "branches":
            for name in parts[1].children:
                module.declare(name, attributes)
                module.branches[name] = parts[0].children
        case "parameters":
            for name, default, *constraints in (part.children for part in parts[2:]):
                module.declare(name, attributes)
                local = keyword(parts[0]) == "localparam"
                module.parameters[name] = Parameter(name, keyword(parts[1]), local, default, constraints)
        case "alias":
            if parts[1] not in module.parameters:
                raise error(parts[1], f"'{parts[1]}' is not a parameter")
            module.declare(parts[0], {})
            module.aliases[parts[0]] = parts[1]
        case "variables":
            for variable in parts:
                if variable.data == "variable":
                    module.declare(variable.children[0], {})
            module.variables.append(declaration)
        case "function":
            module.declare(parts[1], {})
            module.functions[parts[1]] = declaration
        case _:
            module.behaviour.append(declaration)
