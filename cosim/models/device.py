"""A memory device as the rest of cosim sees it: its states, and three SPICE subcircuits."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

# Above zero only once a transient is under way. `time` will not do: a `dc` sweep sets it to the swept value.
CLOCK = "v_transient node_transient 0 dc 0 pwl(0 0 1 1)"
# Each function's straight continuation beyond 1e34. ngspice limits exp itself.
_TAILS = {"sinh": "sinh(80)*(x-sgn(x)*79)", "cosh": "cosh(80)*(abs(x)-79)"}


@dataclass(frozen=True)
class State:
    """A quantity that a device remembers, in the model's own unit, with the range in which it is used."""

    name: str
    low: float
    high: float


@dataclass(frozen=True)
class DeviceModel:
    """A device lowered to ngspice. Each text is one `.subckt <name>`, so a deck holds only one of them.

    All three have the ports `top bottom`, then `gate` if `gated`. The first state decides the read. The
    conductance may rise or fall with it.

    `dynamic` is the whole model. Its instance parameters `state0`, `state1`.. give the states at the start
    of a `tran`, with or without `uic`, and throughout an `op` or `dc`. The model's own parameters can be
    set per instance. To measure a write, give the instance `pinned=1` and hold every state with a source,
    `Vpin x1.<state_node(0)> 0 0.3`: in `op` and `dc`, `i(Vpin)` in amperes is then d(state)/dt per second.

    `frozen` holds the states at the instance parameters `state0`, `state1`.., for reads.

    `driven` takes each state as the voltage of a further, trailing port, which draws no current.

    `parameters` holds the real-valued parameters that an instance of `dynamic` can set, with their values
    in force. `assumed` names the parameters in force that the model marks as assumed. `units` holds the
    units that it declares for them.
    """

    name: str
    gated: bool
    states: tuple[State, ...]
    assumed: tuple[str, ...]
    dynamic: str
    frozen: str
    driven: str | None
    parameters: Mapping[str, float] = field(default_factory=dict, hash=False)
    units: Mapping[str, str] = field(default_factory=dict, hash=False)

    @staticmethod
    def state_node(index: int) -> str:
        """The node inside `dynamic` whose voltage to ground is that state."""
        return f"node_state{index}"


def integrator(index: int, rate: str) -> list[str]:
    """The elements that hold a state in `dynamic`, which also needs `CLOCK` once. `rate` is d(state)/dt."""
    held = DeviceModel.state_node(index)
    return [
        f"c_state{index} {held} 0 1 ic={{state{index}}}",
        f"b_state{index} 0 {held} i={{(pinned+v(node_transient)>0) ? {rate} : state{index}-v({held})}}",
    ]


def recoverable(subcircuit: str) -> str:
    """A `dynamic` subcircuit whose functions cannot overflow.

    Abrupt switching throws an iteration far out, and ngspice retries with a shorter step only if the model
    can still be evaluated there.
    """
    parts, enclosing, used = [], [], {}
    for part in re.split(r"(\b\w+\(|[()])", subcircuit):
        if part.endswith("("):
            enclosing.append(part[:-1] in _TAILS)
            if enclosing[-1]:  # ngspice finds a function after `?` or `:` only in parentheses.
                used[part[:-1]], part = _TAILS[part[:-1]], f"(finite_{part}"
        elif part == ")" and enclosing.pop():
            part = "))"
        parts.append(part)
    definitions = (
        f"* {name}, continued as a straight line where it would overflow\n"
        f".func finite_{name}(x) {{((abs(x)<80) ? {name}(x) : ({tail}))}}\n"
        for name, tail in used.items()
    )
    return "".join([*definitions, *parts])
