"""The `amplifier` block."""

import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cosim.design.block import Block, key
from cosim.design.device import Model, ModelSource
from cosim.design.kinds import SPICE_NAME, ListOf, Maybe, Name, Number, Part, Reference
from cosim.design.process import Process
from cosim.design.transistor import PTransistor, Transistor
from cosim.errors import InputError, suggestion

if TYPE_CHECKING:
    from cosim.models.spice.subcircuit import Subcircuit

# An op-amp's ports in order, with the names that designers give to each and to no other.
PORT_NAMES = {
    "plus": r"plus|pos|noninv|v?in?_?(p|\+)",
    "minus": r"minus|neg|inv|v?in?_?(n|m|-)",
    "out": r"v?out(put)?|vo",
    "vdd": r"a?v(dd|cc)a?|vpwr",
    "vss": r"a?v(ss|ee)a?|vgnd",
    "bias": r"i_?(bias|ref)",
}
MAX_COPIES = 10_000
# The output transistor's current over its transconductance, in moderate inversion.
DRIVER_VOLTS = 0.2

_CURRENT = Number("A", at_least=1e-9, at_most=1)
_PORT = Name(r"[^\s=(),]+", "a port of the subcircuit")


@dataclass(frozen=True)
class OpampModel(Model):
    def describe(self) -> str:
        return 'a file("path") that holds a SPICE subcircuit'

    def validate(self, value: object) -> ModelSource:
        source = super().validate(value)
        if source.path.suffix.lower() == ".va":
            raise self.refuse(f"the Verilog-A model {source.path.name}")
        return source


@dataclass(frozen=True, kw_only=True)
class Amplifier(Block):
    """A transimpedance amplifier and its comparator, on rails at half the supply each side of ground."""

    keyword = "amplifier"

    process: Process = key(
        Reference(Process, implied=True), "The transistors, the supply and the temperature.", Process()
    )
    feedback: float = key(Number("ohm", at_least=1, at_most=1e10), "The feedback resistor, R_L.", 1e3)
    feedback_capacitor: float = key(
        Number("F", at_least=0, at_most=1e-6), "The capacitor across the feedback resistor.", 1e-12
    )
    bias: float = key(_CURRENT, "The reference current, which each side of the input pair carries.", 10e-6)
    output_current: float = key(
        _CURRENT,
        "The output stage's standing current, rounded up to a multiple of `bias`. It can sink no more.",
        700e-6,
    )
    pair: Transistor = key(Part(Transistor), "Each input transistor.", Transistor(w=80e-6, l=1e-6))
    mirror: PTransistor = key(
        Part(PTransistor), "Each load, and the unit of the output driver.", PTransistor(w=16e-6, l=0.5e-6)
    )
    sink: Transistor = key(
        Part(Transistor), "The unit of the current sinks, which carries `bias`.", Transistor(w=10e-6, l=1e-6)
    )
    compensation: float = key(Number("F", at_least=0, at_most=1e-6), "The Miller capacitor.", 3e-12)
    nulling: float | None = key(
        Maybe(Number("ohm", above=0, at_most=1e9)),
        "The resistor in series with the Miller capacitor. With none, it is 0.2 V over the output current.",
        None,
    )
    comparator_bias: float = key(_CURRENT, "The comparator's reference current.", 10e-6)
    comparator_pair: Transistor = key(
        Part(Transistor), "Each input transistor of the comparator.", Transistor(w=80e-6, l=1e-6)
    )
    comparator_source: PTransistor = key(
        Part(PTransistor), "The unit of its current sources and cascodes.", PTransistor(w=20e-6, l=1e-6)
    )
    comparator_mirror: Transistor = key(
        Part(Transistor), "Each side of its mirror, and its driver.", Transistor(w=5e-6, l=2e-6)
    )
    logic: Transistor = key(
        Part(Transistor),
        "The unit of logic gates and switches. P-channel ones are twice as wide.",
        Transistor(w=1e-6, l=0.15e-6),
    )
    model: ModelSource | None = key(
        Maybe(OpampModel()),
        'Your own op-amp in place of the built-in one: `file("amp.sub", cc = 2 pF)`. Its ports are plus, '
        "minus, out, vdd, vss and, if it has a sixth, one that `bias` flows into.",
        None,
    )
    subcircuit: str | None = key(Maybe(SPICE_NAME), "Which `.subckt` of `model`, if it has several.", None)
    ports: tuple[str, ...] = key(
        ListOf(_PORT, 0, len(PORT_NAMES)),
        "Your names for plus, minus, out, vdd, vss and bias, if `model` has them in another order.",
        (),
    )

    @property
    def copies(self) -> int:
        """How many unit transistors the output stage has on each side."""
        return math.ceil(self.output_current / self.bias * (1 - 1e-9))

    @property
    def nulling_resistance(self) -> float:
        return self.nulling or DRIVER_VOLTS / (self.copies * self.bias)

    @property
    def own_opamp(self) -> Subcircuit | None:
        """The user's op-amp, as `.subckt own_opamp`, from its file as that now stands."""
        if not self.model:
            return None
        from cosim.models.spice.subcircuit import load_subcircuit

        try:
            return load_subcircuit(
                self.model.path,
                self.subcircuit,
                "own_opamp",
                library=self.process.library,
                corner=self.process.corner,
                values=dict(self.model.parameters),
            )
        except InputError as error:
            if error.location:
                raise
            raise self.error("model", error.message, error.hint) from None

    def port_roles(self) -> list[str]:
        """What each port of the user's op-amp is, in the file's order."""
        assert self.own_opamp
        found = self.own_opamp.ports
        roles = dict(zip([port.lower() for port in self.ports] or found, PORT_NAMES, strict=False))
        return [roles[port] for port in found]

    def _validate(self) -> None:
        if self.own_opamp:
            self._check_ports(self.own_opamp.ports)
            return
        for name in ("subcircuit", "ports"):
            if getattr(self, name):
                raise self.error(name, f"'{name}' describes your own op-amp, but there is no 'model'")
        if self.copies > MAX_COPIES:
            raise self.error("output_current", f"'output_current' can be at most {MAX_COPIES} times 'bias'")

    def _check_ports(self, found: tuple[str, ...]) -> None:
        order = "plus, minus, out, vdd, vss and an optional bias"
        if len(found) not in (5, 6):
            raise self.error("model", f"an op-amp has the ports {order}, but this one has {len(found)}")
        if self.ports:
            named = [port.lower() for port in self.ports]
            if unknown := next((port for port in named if port not in found), None):
                raise self.error("ports", f"the op-amp has no port '{unknown}'", suggestion(unknown, found))
            if sorted(named) != sorted(found):
                raise self.error("ports", f"'ports' must name each of {', '.join(found)} once")
            return
        for port, role in zip(found, PORT_NAMES, strict=False):
            if any(re.fullmatch(names, port) for other, names in PORT_NAMES.items() if other != role):
                hint = f"Add 'ports = [...]', with your names for {order}, in that order."
                raise self.error("model", f"the op-amp's port '{port}' stands where {role} belongs", hint)
