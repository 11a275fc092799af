"""Pass 4: equations to the three subcircuits of a `DeviceModel`."""

import re
from collections.abc import Mapping

from cosim.models.device import CLOCK, DeviceModel, integrator, recoverable
from cosim.models.veriloga.branches import Source, by_node, with_values
from cosim.models.veriloga.declarations import GROUND
from cosim.models.veriloga.elaborate import Equations
from cosim.models.veriloga.expressions import FUNCTIONS, ZERO, Expr, leaf, leaves, number, substituted
from cosim.models.veriloga.spelling import Speller
from cosim.models.veriloga.tokens import error

_TERMINALS = ("top", "bottom", "gate")
_TYPICAL = {"temperature": 27, "potential": 0.37, "flow": 1e-5}
_NGSPICE_WORDS = """e pi m v i time temp temper hertz log pow pwr min max sqr sgn int nint u u2 uramp pwl
ddt arctan ternary_fcn gauss agauss unif aunif limit defined not and or div mod params pinned gnd table value
poly dc ac ic finite_sinh finite_cosh"""
_RESERVED = {*FUNCTIONS, *_TERMINALS, *_NGSPICE_WORDS.split()}


def lower(equations: Equations) -> DeviceModel:
    name = "device_" + re.sub(r"\W", "_", equations.name).lower()
    names = _instance_names(equations)
    parameters = {names[symbol]: value.value for symbol, value in equations.parameters.items()}
    starts = {f"state{index}": state.low for index, state in enumerate(equations.states)}
    held = {leaf("state", index): leaf("parameter", start) for index, start in enumerate(starts)}
    renamed = {symbol: leaf("parameter", text) for symbol, text in names.items()}
    ports = list(_TERMINALS[: len(equations.terminals)])
    state_ports = [DeviceModel.state_node(index) for index in range(len(starts))]

    def subcircuit(ports: list[str], defaults: Mapping[str, float], lines: list[str]) -> str:
        header = [".subckt", name, *ports, *(f"{key}={value!r}" for key, value in defaults.items())]
        return "\n".join([" ".join(header), *lines, f".ends {name}", ""])

    return DeviceModel(
        name=name,
        gated=len(ports) == 3,
        states=equations.states,
        assumed=equations.assumed,
        units=equations.units,
        dynamic=recoverable(
            subcircuit(ports, starts | {"pinned": 0} | parameters, _body(equations, renamed, equations.rates))
        ),
        frozen=subcircuit(ports, starts, _body(equations, equations.parameters | held, [])),
        driven=subcircuit(ports + state_ports, {}, _body(equations, equations.parameters, [])),
        parameters=parameters,
    )


def _instance_names(equations: Equations) -> dict[Expr, str]:
    """Each parameter's own name, with a prefix where ngspice would take it for something else."""
    names, taken = {}, set(_RESERVED)
    for symbol in equations.parameters:
        name = symbol.value.replace("$", "_")
        while name.lower() in taken or re.fullmatch(r"(?i)(state|folded)\d+|(node)?_.*", name):
            name = f"p_{name}"
        names[symbol] = name
        taken.add(name.lower())
    return names


def _needed(sources: list[Source], terminals: list[str], rates: list[Expr]) -> list[Source]:
    """The sources that the terminals or the rates depend on. A read leaves out what only moves a state."""
    on_node = by_node(sources)
    kept, seen, waiting = set(), set(), [*rates, *(leaf("potential", (node, GROUND)) for node in terminals)]
    while waiting:
        if (part := waiting.pop()) not in seen:
            seen.add(part)
            waiting += part.args
            for node in part.value[:2] if part.op in ("potential", "flow") else ():
                for source in on_node.pop(node, []):
                    kept.add(source.branch)
                    waiting += [source.value, leaf("flow", source.branch)]
    return [source for source in sources if source.branch in kept]


def _body(equations: Equations, values: Mapping[Expr, Expr], rates: list[Expr]) -> list[str]:
    """The elements of one subcircuit, with `values` in place of some parameters and states."""
    new = substituted(rates, values)
    rates = [new[rate] for rate in rates]
    sources = _needed(with_values(equations.sources, values), equations.terminals, rates)
    roots = [*rates, *(source.value for source in sources)]
    for undefined in leaves(roots, "undefined"):
        raise error(equations.name, f"the model has no value: it needs {undefined.value}")
    nodes = {GROUND: GROUND, **dict(zip(equations.terminals, _TERMINALS, strict=False))}
    for node in (node for source in sources for node in source.branch[:2]):
        nodes.setdefault(node, f"n{len(nodes)}_" + re.sub(r"\W", "_", node).lower())
    numbers = {source.branch: index for index, source in enumerate(sources)}
    middles = {leaf("state", i): number(0.4 * s.low + 0.6 * s.high) for i, s in enumerate(equations.states)}
    likely = {values.get(symbol, symbol): value for symbol, value in (equations.parameters | middles).items()}

    def name_of(part: Expr) -> str:
        match part.op:
            case "potential":
                plus, minus = (nodes[node] for node in part.value)
                return (
                    f"v({plus})"
                    if minus == GROUND
                    else f"(0-v({minus}))"
                    if plus == GROUND
                    else f"v({plus},{minus})"
                )
            case "flow":
                return f"i(v_branch{numbers[part.value]})"
            case "state":
                return f"v({DeviceModel.state_node(part.value)})"
        return "temper" if part.op == "temperature" else part.value

    def typical(part: Expr) -> Expr:
        return number(_TYPICAL[part.op]) if part.op in _TYPICAL else likely.get(part, part)

    spell = Speller(roots, name_of, typical)
    probed = {flow.value for flow in leaves(roots, "flow")}
    lines = [CLOCK] if rates else []
    for index, rate in enumerate(rates):
        lines += integrator(index, spell(rate))
    for index, source in enumerate(sources):
        plus, minus = (nodes[node] for node in source.branch[:2])
        if source.is_potential and source.value is ZERO:
            lines.append(f"v_branch{index} {plus} {minus} 0")
            continue
        if source.branch in probed:
            lines.append(f"v_branch{index} {plus} node_branch{index} 0")
            plus = f"node_branch{index}"
        lines.append(
            f"b_branch{index} {plus} {minus} {'v' if source.is_potential else 'i'}={{{spell(source.value)}}}"
        )
    return spell.lines + lines
