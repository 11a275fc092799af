"""A user's subcircuit, as one flat `.subckt` that can share a deck with cosim's own."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from cosim.errors import InputError, suggestion
from cosim.models.process import INTERFACE, POLARITY, Kind, Size, library_definitions
from cosim.models.spice.definitions import Scope, parse_definitions, read_definitions
from cosim.models.spice.elements import Element, combine
from cosim.models.spice.environment import Environment, NeedsNumberError, Symbols, value_text
from cosim.models.spice.expressions import Token, number_text
from cosim.models.spice.flatten import Flattener, Writer, comment_text, shift_threshold

MAX_PARAMETERS = 500

_PROCESS_TRANSISTORS = parse_definitions("".join(f".subckt {k} {INTERFACE}\n.ends\n" for k in POLARITY), "")
_RESERVED = re.compile(r"pinned|(state|derived_value)\d+|dvt_[mx].*")


@dataclass(frozen=True)
class Subcircuit:
    """`text` defines `.subckt <name>` and its models, and needs only `process_text` for `sizes`.

    `ports` are as the user named them. `parameters` are those that an instance can set, with their
    defaults; one that decides a transistor's size is fixed when the file is loaded. `thresholds` has a
    further instance parameter for each transistor, which acts like `dvt`, with the transistor's total size.
    """

    name: str
    ports: tuple[str, ...]
    parameters: dict[str, float]
    sizes: tuple[Size, ...]
    thresholds: dict[str, Size]
    text: str


@dataclass
class FlatCircuit:
    """A subcircuit's elements, with the instance that they came from."""

    instance: Environment
    parameters: dict[str, float]
    elements: list[Element]
    hints: list[tuple[str, str, list[Token]]]

    def text(self, name: str, ports: list[str], extra: Mapping[str, float], tail: list[str]) -> str:
        """The `.subckt`, with further parameters and further lines."""
        scope, writer = self.instance.scope, Writer(name)
        assert scope.header
        body = [writer.line(element) for element in self.elements]
        defaults = [f"{key}={number_text(value)}" for key, value in {**self.parameters, **extra}.items()]
        lines = [
            f"* {comment_text(scope.name)} from {comment_text(Path(scope.header.file).name)}, flattened",
            *writer.models(local=False),
            " ".join([".subckt", name, *ports, *defaults]),
            *(f".param {key}={value_text(value)}" for key, value in self.instance.symbols.derived.items()),
            *writer.models(local=True),
            *body,
            *(f"{keyword} v({node})={value_text(value)}" for keyword, node, value in self.hints),
            *tail,
            f".ends {name}",
        ]
        return "\n".join(lines) + "\n"


def load_subcircuit(
    path: Path,
    name: str | None,
    prefix: str,
    *,
    library: Path | None = None,
    corner: str = "tt",
    values: Mapping[str, float] | None = None,
) -> Subcircuit:
    """The subcircuit `name` of a file, or its only outermost one, renamed to the identifier `prefix`.

    It may use its own models, anything in that corner of the design's `library`, or `nfet` and `pfet`.
    `values` replace the defaults of its parameters.
    """
    top = read_definitions(path)
    scope = choose_subcircuit(top, path, name)
    outer = (_PROCESS_TRANSISTORS, library_definitions(library, corner), top)
    flat = flatten(outer, scope, values or {}, {})
    sizes, thresholds = _add_threshold_parameters(flat)
    ports = [flat.instance.node(port) for port in scope.ports]
    text = flat.text(prefix, ports, dict.fromkeys(thresholds, 0.0), [])
    return Subcircuit(prefix, scope.ports, flat.parameters, tuple(dict.fromkeys(sizes)), thresholds, text)


def choose_subcircuit(top: Scope, path: Path, name: str | None) -> Scope:
    """The subcircuit of that name, or else the only one that no other uses."""
    if name:
        if scope := top.subcircuits.get(name.lower()):
            return scope
        raise InputError(f"{path} has no subcircuit {name!r}", hint=suggestion(name, top.subcircuits))
    scopes = list(top.subcircuits.values())
    scopes = [s for s in scopes if s.header and s.header.file == str(path.absolute())] or scopes
    used = {line.parts()[0][-1] for s in scopes for line in s.body if line.keyword[0] == "x"}
    outermost = [scope for scope in scopes if scope.name not in used] or scopes
    if len(outermost) == 1:
        return outermost[0]
    if not outermost:
        raise InputError(f"{path} defines no .subckt outside a .lib section")
    listed = ", ".join(scope.name for scope in outermost[:10])
    raise InputError(
        f"{path} has several subcircuits: {listed}", hint="Name one, or give it a file of its own."
    )


def flatten(
    outer: tuple[Scope, ...], scope: Scope, values: Mapping[str, float], aliases: Mapping[str, str]
) -> FlatCircuit:
    """Expand `scope` inside the scopes `outer`, leaving open each parameter that can be.

    `aliases` maps some of its parameters to instance parameters that the caller declares.
    """
    assert scope.header
    values = {key.lower(): float(value) for key, value in values.items()}
    if key := next((key for key in values if key not in scope.parameters), None):
        raise scope.header.error(
            f"{scope.name!r} has no parameter {key!r}", "", suggestion(key, scope.parameters)
        )
    if len(set(scope.ports)) < len(scope.ports) or "0" in scope.ports:
        raise scope.header.error("each port needs a name of its own, other than 0")
    candidates = [key for key in scope.header.parts()[1] if key.isidentifier() and key not in aliases]
    if len(candidates) > MAX_PARAMETERS:
        raise scope.header.error(f"{scope.name!r} has more than {MAX_PARAMETERS} parameters")
    defaults = {}
    for key in candidates:  # A default that follows another parameter has to keep following it.
        others = {other: other for other in (*candidates, *aliases) if other != key}
        tokens = _instance(outer, scope, values, others).parameter(key)
        if isinstance(tokens[0], float) and not _RESERVED.fullmatch(key):
            defaults[key] = tokens[0]
    while True:
        instance = _instance(outer, scope, values, {**{key: key for key in defaults}, **aliases})
        flattener = Flattener(kept=tuple(_PROCESS_TRANSISTORS.subcircuits.values()))
        try:
            flattener.expand(instance, [1.0])
            for element in flattener.elements:
                if element.name[0] in "mx":
                    _geometry(element, instance)
        except NeedsNumberError as error:
            if not error.parameters & defaults.keys():
                raise scope.header.error("a state cannot decide a transistor's size or an '.if'") from None
            defaults = {key: value for key, value in defaults.items() if key not in error.parameters}
        else:
            flat = FlatCircuit(instance, defaults, flattener.elements, flattener.hints)
            _check_references(flat)
            return flat


def _instance(
    outer: tuple[Scope, ...], scope: Scope, values: Mapping[str, float], left_open: Mapping[str, str]
) -> Environment:
    symbols, caller = Symbols(open=set(left_open.values())), None
    for level in outer:
        caller = Environment(level, symbols, caller)
    bound: dict[str, list[Token]] = {key: [value] for key, value in values.items()}
    bound |= {key: [name] for key, name in left_open.items()}
    ports = {port: symbols.unique("node", "", port) for port in scope.ports}
    return Environment(scope, symbols, caller, "", ports, bound)


def _check_references(flat: FlatCircuit) -> None:
    """Refuse a probe of something that is not there, which ngspice would not report with its line."""
    nodes = {"0", *flat.instance.nodes.values(), *(node for e in flat.elements for node in e.nodes)}
    sources = {element.name for element in flat.elements if element.name[0] in "vehlb"}
    for name, statement in flat.instance.symbols.probed.items():
        if name not in sources:
            raise statement.error(f"there is no voltage source {name!r} to read a current from", name)
    for element in flat.elements:
        if missing := min(element.read_nodes() - nodes, default=None):
            raise element.statement.error(f"nothing is connected to the node {missing!r}", missing)


def _geometry(transistor: Element, instance: Environment) -> list[float]:
    """Width, length and the number of copies."""
    values: dict[str, list[Token]] = {"m": [1.0], **transistor.values}
    keys = ("w", "l", "m" if transistor.card else "mult")
    geometry = [instance.fixed(values.get(key, [0.0]), transistor.statement) for key in keys]
    if min(geometry) <= 0:
        raise transistor.statement.error("a transistor needs 'w', 'l' and a number of copies above zero")
    return geometry


def _add_threshold_parameters(flat: FlatCircuit) -> tuple[list[Size], dict[str, Size]]:
    """Give each transistor its parameter. Returns the sizes taken from the process, and all parameters."""
    sizes, thresholds, elements = [], {}, []
    for element in flat.elements:
        shift, card, values = f"dvt_{element.name}", element.card, element.values
        if element.name[0] not in "mx":
            elements.append(element)
            continue
        w, length, copies = _geometry(element, flat.instance)
        if card:
            kind: Kind = "nfet" if card.type == "nmos" else "pfet"
            elements += shift_threshold(element, shift)
        else:
            kind = cast(Kind, element.fields[0])
            sizes.append(Size(kind, w, length))
            values["dvt"] = combine(values.get("dvt", [0.0]), "+", [shift])
            elements.append(element)
        thresholds[shift] = Size(kind, w * copies, length)
    flat.elements = elements
    return sizes, thresholds
