"""A device's network of branches, and the removal of its states' nodes from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lark import Tree

from cosim.models.device import State
from cosim.models.veriloga.declarations import GROUND, Branch, Module
from cosim.models.veriloga.expressions import ZERO, Expr, leaf, leaves, substituted, walk
from cosim.models.veriloga.states import rate_of
from cosim.models.veriloga.tokens import error

_STATE_FORM = "Write its equation as I({0}) <+ ddt(V({0})) - rate."


@dataclass(frozen=True)
class Source:
    """A branch's flow or, if `is_potential`, its potential."""

    branch: Branch
    is_potential: bool
    value: Expr
    where: Tree


def with_values(sources: list[Source], values: Mapping[Expr, Expr]) -> list[Source]:
    new = substituted([source.value for source in sources], values)
    return [replace(source, value=new[source.value]) for source in sources]


def by_node(sources: list[Source]) -> dict[str, list[Source]]:
    on_node: dict[str, list[Source]] = {}
    for source in sources:
        for node in source.branch[:2]:
            if node != GROUND:
                on_node.setdefault(node, []).append(source)
    return on_node


def separate_states(
    module: Module, states: Sequence[State], sources: list[Source]
) -> tuple[list[Source], list[Expr]]:
    """Replace each state's node by its rate. The state is the potential of the branches on that node."""
    symbols = {state.name: leaf("state", index) for index, state in enumerate(states)}
    references: dict[str, str] = {}
    for source in sources:
        for node, other in (source.branch[:2], source.branch[1::-1]):
            if node in symbols and (
                source.is_potential or other in symbols or references.setdefault(node, other) != other
            ):
                message = f"the state '{node}' must have current contributions only, all to the same node"
                raise error(source.where, message, _STATE_FORM.format(node))

    held = {}
    for probe in leaves((source.value for source in sources), "potential", "flow"):
        if probe.op == "potential":
            ends = tuple(references.get(node, node) for node in probe.value)
            plus, minus = (symbols.get(node, ZERO) for node in probe.value)
            held[probe] = plus - minus + (ZERO if ends[0] == ends[1] else leaf("potential", ends))
        elif references.keys() & probe.value[:2]:
            where = next(source.where for source in sources if source.branch == probe.value)
            raise error(where, "the current of a state's branch cannot be probed")
    sources = with_values(sources, held)

    rates, on_node = [], by_node(sources)
    for name, symbol in symbols.items():
        own = on_node.get(name, [])
        outflow = sum((s.value if s.branch.plus == name else -s.value for s in own), ZERO)
        rate = ZERO if name in module.parameters else rate_of(symbol, outflow)
        if rate is None:
            message = f"the equation of the state '{name}' cannot be solved for ddt(V({name}))"
            raise error(own[0].where if own else module.name, message, _STATE_FORM.format(name))
        rates.append(rate)
    return [source for source in sources if not references.keys() & source.branch[:2]], rates


def check_nodes(module: Module, terminals: list[str], sources: list[Source], rates: list[Expr]) -> None:
    """Refuse a network in which nothing fixes an inner node's potential in DC."""
    on_node = by_node(sources)
    if not on_node.keys() & terminals:
        raise error(module.name, f"'{module.name}' contributes nothing to its ports")
    values = [source.value for source in sources]
    probed = {node for probe in leaves([*values, *rates], "potential") for node in probe.value}
    # What a contribution depends on in DC. The terminals are left out, since the circuit fixes those.
    outer = {GROUND, *terminals}
    inward: set[Expr] = set()
    for part in walk(values):
        inner = part.op == "flow" or (part.op == "potential" and not outer.issuperset(part.value))
        if inner or (part.op != "ddt" and not inward.isdisjoint(part.args)):
            inward.add(part)
    for node in (node for node in module.disciplines if node in probed and node not in outer):
        if node not in on_node:
            raise error(node, f"the node '{node}' is probed, but nothing is contributed to it")
        if not any(source.is_potential or source.value in inward for source in on_node[node]):
            hint = "If it holds a state, name it in 'state'."
            raise error(node, f"nothing fixes the potential of the node '{node}' in DC", hint)
