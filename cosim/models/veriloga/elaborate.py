"""Pass 3: a syntax tree to equations, one for each branch and one for each state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lark import Token, Tree

from cosim.models.device import State
from cosim.models.veriloga.branches import Source, check_nodes, separate_states, with_values
from cosim.models.veriloga.declarations import declarations
from cosim.models.veriloga.execute import Executor
from cosim.models.veriloga.expressions import ZERO, Expr, leaves, walk
from cosim.models.veriloga.parameters import bind_parameters
from cosim.models.veriloga.paths import memory_error
from cosim.models.veriloga.states import choose_states
from cosim.models.veriloga.tokens import error

MAX_OPERATIONS = 20_000
_FAULTS = ("unset", "undefined", "string")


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
    units: dict[str, str]


def elaborate(
    tree: Tree, overrides: Mapping[str, float], names: Sequence[str], ranges: Sequence[tuple[float, float]]
) -> Equations:
    module = declarations(tree)
    states = choose_states(module, names, ranges)
    terminals = [str(port) for port in module.ports if all(port != state.name for state in states)]
    terminals[2:] = [port for port in terminals[2:] if port not in module.outputs]  # These are monitors.
    if len(terminals) not in (2, 3):
        message = f"a device has the ports top, bottom and perhaps gate, but this one has {len(terminals)}"
        raise error(module.name, message, "A further port may carry a state, if 'state' names it.")

    executor = Executor(module)
    bind_parameters(executor, overrides, states)
    executor.names = executor.names.new_child()  # Functions see the parameters and not the variables.
    for part in [*module.variables, *sorted(module.behaviour, key=lambda block: block.data != "initial")]:
        executor.run(part)
    sources, parameters = _sources(executor)
    sources, rates = separate_states(module, states, sources)
    check_nodes(module, terminals, sources, rates)
    return Equations(
        name=module.name,
        terminals=terminals,
        states=states,
        rates=rates,
        sources=sources,
        parameters=parameters,
        assumed=tuple(
            str(name)
            for name in module.parameters
            if module.attributes[name].get("source", "").startswith('"assumed') and name not in executor.given
        ),
        units={
            str(alias): module.attributes[name].get("units", "").strip('"')
            for alias, name in ({name: name for name in module.parameters} | module.aliases).items()
            if name in module.parameters
        },
    )


def _sources(executor: Executor) -> tuple[list[Source], dict[Expr, Expr]]:
    """What was contributed, and the parameters that can still vary."""
    sources = []
    for branch, where in executor.contributions.items():
        if ("flow", branch) in executor.values:
            switch = executor.values["is potential", branch]
            is_potential = bool(executor.decide(switch, where, "the choice between a voltage and a current"))
            value = executor.values["potential" if is_potential else "flow", branch]
            sources.append(Source(branch, is_potential, value, where))
    parts = walk(source.value for source in sources)
    if len(parts) > MAX_OPERATIONS:
        raise error(
            executor.module.name, f"the equations have more than {MAX_OPERATIONS:,} different operations"
        )

    # An instance must not be able to steer a condition towards what has no value.
    faulty: set[Expr] = set()
    for part in parts:
        if part.op in _FAULTS or not faulty.isdisjoint(part.args):
            faulty.add(part)
    steering = [
        part.args[0] for part in faulty if part.op == "select" and executor.actual(part.args[0]).constant
    ]
    fixed = {
        symbol: executor.in_force[symbol] for symbol in leaves([*executor.decided, *steering], "parameter")
    }
    never_set = {part: ZERO for part in faulty if part.op == "unset" and part.value not in executor.assigned}
    sources = with_values(sources, fixed | never_set)

    seen: set[Expr] = set()
    for source in sources:
        for part in walk([source.value, executor.actual(source.value)], seen):
            seen.add(part)
            if part.op == "unset":
                raise memory_error(part.value.name)
            if part.op in _FAULTS:
                raise error(source.where, f"this contribution has no value: it needs {part.value}")
    # A branch whose flow is only probed is a short circuit.
    driven = {source.branch for source in sources}
    probed = [flow.value for flow in leaves((s.value for s in sources), "flow") if flow.value not in driven]
    sources += [Source(branch, True, ZERO, executor.branches[branch]) for branch in probed]
    return sources, {symbol: value for symbol, value in executor.in_force.items() if symbol not in fixed}
