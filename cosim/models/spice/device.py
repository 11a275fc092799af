"""A memory device that the user wrote as a subcircuit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from cosim.errors import suggestion
from cosim.models.device import CLOCK, DeviceModel, State, integrator, recoverable
from cosim.models.spice.definitions import Scope, read_definitions
from cosim.models.spice.elements import Element, combine
from cosim.models.spice.expressions import Token, expression_text
from cosim.models.spice.subcircuit import FlatCircuit, choose_subcircuit, flatten

SUFFIXES = (".sub", ".subckt", ".ckt", ".cir", ".sp", ".spi", ".spice", ".lib", ".mod", ".inc", ".net")


def load_spice_device(
    path: Path,
    parameters: Mapping[str, float],
    state: Sequence[str],
    state_range: Sequence[tuple[float, float]],
) -> DeviceModel:
    """The file's subcircuit as a device.

    Each state is one of its parameters, or a node or port with a capacitor to ground.
    """
    ranges = tuple((low, high) for low, high in state_range)
    return _lower(read_definitions(path), path, tuple(parameters.items()), tuple(state), ranges)


@lru_cache(maxsize=64)  # A file that has changed gives another `top`.
def _lower(
    top: Scope,
    path: Path,
    parameters: tuple[tuple[str, float], ...],
    state: tuple[str, ...],
    state_range: tuple[tuple[float, float], ...],
) -> DeviceModel:
    scope = choose_subcircuit(top, path, None)
    assert scope.header
    names = [name.lower() for name in state]
    if not names or len(state_range) != len(names) or len(set(names)) < len(names):
        hint = "Add 'state = NAME', a node or parameter of the subcircuit, and 'state_range = [LOW, HIGH]'."
        raise scope.header.error(
            "the design must name each state of this device once, with its range", "", hint
        )
    aliases = {name: f"state{index}" for index, name in enumerate(names) if name in scope.parameters}
    flat = flatten((top,), scope, dict(parameters), aliases)

    terminals = [flat.instance.node(port) for port in scope.ports if port not in names]
    inner = {node for element in flat.elements for node in element.nodes} - {"0", *terminals}
    nodes = {index: flat.instance.node(name) for index, name in enumerate(names) if name not in aliases}
    for missing in (names[index] for index, node in nodes.items() if node not in inner):
        near = suggestion(missing, {*inner, *scope.parameters})
        raise scope.header.error(f"{scope.name!r} has no inner node or parameter {missing!r}", hint=near)
    if len(terminals) not in (2, 3):
        message = f"a device has the ports top, bottom and perhaps gate, but this one has {len(terminals)}"
        raise scope.header.error(message, hint="A further port may carry a state, if 'state' names it.")

    name = "device_" + re.sub(r"\W", "_", scope.name, flags=re.ASCII)
    states = tuple(State(given, *limits) for given, limits in zip(state, state_range, strict=True))
    starts = {f"state{index}": given.low for index, given in enumerate(states)}
    state_ports = [DeviceModel.state_node(index) for index in nodes]
    flat.hints = [hint for hint in flat.hints if hint[1] not in nodes.values()]
    dynamic, integrators = _integrating(flat, nodes, len(states))
    frozen = _holding(flat, {node: f"state{index}" for index, node in nodes.items()})
    driven = _holding(
        flat, {node: f"v({port})" for node, port in zip(nodes.values(), state_ports, strict=True)}
    )
    return DeviceModel(
        name=name,
        gated=len(terminals) == 3,
        states=states,
        assumed=(),
        dynamic=recoverable(dynamic.text(name, terminals, starts | {"pinned": 0}, integrators)),
        frozen=frozen.text(name, terminals, starts, []),
        driven=None if aliases else driven.text(name, terminals + state_ports, {}, []),
        parameters=flat.parameters,
    )


def _is_shunt(element: Element, node: str) -> bool:
    return set(element.nodes[:2]) == {node, "0"}


def _integrating(flat: FlatCircuit, nodes: Mapping[int, str], count: int) -> tuple[FlatCircuit, list[str]]:
    """Move each state from the user's capacitor to one of 1 F, whose current is then the state's rate."""
    assert flat.instance.scope.header
    elements, lines = flat.elements, [CLOCK]
    for index in range(count):
        held, rate = DeviceModel.state_node(index), "0"
        if node := nodes.get(index):
            capacitors = [e for e in elements if e.name[0] == "c" and node in e.nodes]
            if not capacitors:
                raise flat.instance.scope.header.error(f"the state {node!r} has no capacitor to ground")
            total: list[Token] = [0.0]
            for capacitor in capacitors:
                total = combine(total, "+", _capacitance(capacitor, node))
            elements = [e for e in elements if e not in capacitors]
            lines.append(f"e_state{index} {node} 0 {held} 0 1")
            rate = f"i(e_state{index})/({expression_text(total)})"
        lines += integrator(index, rate)
    return replace(flat, elements=elements), lines


def _capacitance(capacitor: Element, node: str) -> list[Token]:
    value = capacitor.fields[0] if capacitor.fields else capacitor.values.get("c")
    if not (_is_shunt(capacitor, node) and isinstance(value, list) and value != [0.0]):
        raise capacitor.statement.error(
            "a capacitor on a state must go to ground and have a value above zero"
        )
    return combine(value, "*", capacitor.values.get("m", [1.0]))


def _holding(flat: FlatCircuit, voltages: Mapping[str, str]) -> FlatCircuit:
    """Fix each state node at a voltage, leaving out what only moved it, since an array has thousands."""
    assert flat.instance.scope.header
    spellings = {probe: value for node, value in voltages.items() for probe in (f"v({node})", f"v({node},0)")}
    elements = []
    for element in flat.elements:
        if element.name[0] in "crigfb" and any(_is_shunt(element, node) for node in voltages):
            continue
        if element.name[0] == "b":  # Only here: any other element would stop being behavioural.
            values = {
                key: [spellings.get(token, token) if isinstance(token, str) else token for token in value]
                for key, value in element.values.items()
            }
            element = replace(element, values=values)
        elements.append(element)
    used = {node for element in elements for node in (*element.nodes, *element.read_nodes())}
    header = flat.instance.scope.header
    elements += [
        Element(f"b_hold_{n}", [n, "0"], header, values={"v": [v]}) for n, v in voltages.items() if n in used
    ]
    return replace(flat, elements=elements)
