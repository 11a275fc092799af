"""Pass 3: a syntax tree to equations, one for each branch and one for each state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lark import Token, Tree

from cosim.models.device import State
from cosim.models.veriloga.declarations import GROUND, Branch, Module, declarations
from cosim.models.veriloga.execute import Executor
from cosim.models.veriloga.expressions import ZERO, Expr, leaf, leaves, rewritten
from cosim.models.veriloga.parameters import bind_parameters
from cosim.models.veriloga.states import choose_states, rate_of
from cosim.models.veriloga.tokens import error

_STATE_FORM = "Write its equation as I({0}) <+ ddt(V({0})) - rate."


@dataclass(frozen=True)
class Source:
    """A branch's flow or, if `is_potential`, its potential."""

    branch: Branch
    is_potential: bool
    value: Expr
    where: Tree


@dataclass(frozen=True)
class Equations:
    """`parameters` holds those that are still symbols, with their values. No state's node is left."""

    name: Token
    terminals: list[str]
    states: tuple[State, ...]
    rates: list[Expr]
    sources: list[Source]
    parameters: dict[Expr, Expr]
    assumed: tuple[str, ...]


def elaborate(
    tree: Tree, overrides: Mapping[str, float], names: Sequence[str], ranges: Sequence[tuple[float, float]]
) -> Equations:
    module = declarations(tree)
    states = choose_states(module, names, ranges)
    terminals = [str(port) for port in module.ports if all(port != state.name for state in states)]
    if len(terminals) not in (2, 3):
        message = f"a device has the ports top, bottom and perhaps gate, but this one has {len(terminals)}"
        raise error(module.name, message, "A further port may carry a state, if 'state' names it.")

    executor = Executor(module)
    bind_parameters(executor, overrides, states)
    executor.names = executor.names.new_child()  # Functions see the parameters and not the variables.
    for part in [*module.variables, *sorted(module.behaviour, key=lambda block: block.data != "initial")]:
        executor.run(part)
    sources, rates = _separate_states(module, states, _sources(executor))
    if not any(set(source.branch[:2]) & set(terminals) for source in sources):
        raise error(module.name, f"'{module.name}' contributes nothing to its ports")
    return Equations(
        name=module.name,
        terminals=terminals,
        states=states,
        rates=rates,
        sources=sources,
        parameters={
            symbol: value for symbol, value in executor.in_force.items() if symbol not in executor.fixed
        },
        assumed=tuple(
            str(name)
            for name in module.parameters
            if module.attributes[name].get("source", "").startswith('"assumed') and name not in executor.given
        ),
    )


def _sources(executor: Executor) -> list[Source]:
    """What was contributed. A branch whose flow is only probed is a short circuit."""
    sources = []
    for branch, where in executor.contributions.items():
        if ("flow", branch) in executor.values:
            switch = executor.values["is potential", branch]
            is_potential = bool(executor.decide(switch, where, "the choice between a voltage and a current"))
            value = executor.values["potential" if is_potential else "flow", branch]
            sources.append(Source(branch, is_potential, value, where))

    def settled(part: Expr) -> Expr:
        if part.op == "unset" and part.value not in executor.assigned:
            return ZERO
        return executor.in_force[part] if part in executor.fixed else part

    new = rewritten([source.value for source in sources], settled)
    sources = [replace(source, value=new[source.value]) for source in sources]
    values = [source.value for source in sources]
    for unset in leaves(values, "unset"):
        name = unset.value.name
        message = f"'{name}' can be read before it is assigned, so it would remember the last time step"
        raise error(
            name, message, "Assign it first on every path. Hold a state on an internal node, with ddt."
        )
    actual = rewritten(values, lambda part: executor.in_force.get(part, part))
    if undefined := leaves((actual[value] for value in values), "undefined"):
        culprit = next(
            source for source in sources if undefined[0] in leaves([actual[source.value]], "undefined")
        )
        raise error(culprit.where, f"this contribution has no value: it needs {undefined[0].value}")
    driven = {source.branch for source in sources}
    probed = [flow.value for flow in leaves(values, "flow") if flow.value not in driven]
    return sources + [Source(branch, True, ZERO, executor.branches[branch]) for branch in probed]


def _separate_states(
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

    def held(part: Expr) -> Expr:
        if part.op == "flow" and references.keys() & part.value[:2]:
            where = next(source.where for source in sources if source.branch == part.value)
            raise error(where, "the current of a state's branch cannot be probed")
        if part.op != "potential":
            return part
        ends = tuple(references.get(node, node) for node in part.value)
        plus, minus = (symbols.get(node, ZERO) for node in part.value)
        return plus - minus + (ZERO if ends[0] == ends[1] else leaf("potential", ends))

    new = rewritten([source.value for source in sources], held)
    sources = [replace(source, value=new[source.value]) for source in sources]
    rates = []
    for name, symbol in symbols.items():
        own = [source for source in sources if name in source.branch[:2]]
        outflow = sum((s.value if s.branch.plus == name else -s.value for s in own), ZERO)
        rate = ZERO if name in module.parameters else rate_of(symbol, outflow)
        if rate is None:
            message = f"the equation of the state '{name}' cannot be solved for ddt(V({name}))"
            raise error(own[0].where if own else module.name, message, _STATE_FORM.format(name))
        rates.append(rate)
    rest = [source for source in sources if not references.keys() & source.branch[:2]]
    connected = {GROUND, *module.ports, *(node for source in rest for node in source.branch[:2])}
    for probe in leaves([*rates, *(source.value for source in rest)], "potential"):
        for node in (node for node in module.disciplines if node in probe.value and node not in connected):
            raise error(node, f"the node '{node}' is probed, but nothing is contributed to it")  # type: ignore[arg-type]
    return rest, rates
