"""A write pulse, and the thick-oxide transistor that passes one above the supply."""

from dataclasses import dataclass

from cosim.design.block import Record, key
from cosim.design.kinds import Maybe, Number
from cosim.design.transistor import Channel

VOLTAGE = Number("V", at_least=-100, at_most=100)
DURATION = Number("s", at_least=1e-10, at_most=1e10)


@dataclass(frozen=True, kw_only=True)
class ThickTransistor(Channel):
    """The process's thick-oxide n-channel transistor."""

    keyword, kind = "thick_nmos", "nfet_thick"


DEFAULT_SELECTOR = ThickTransistor(w=1e-6, l=0.5e-6)
GENERIC_THICK_RATING = 5.0  # V


@dataclass(frozen=True, kw_only=True)
class Pulse(Record):
    """A pulse across a two-terminal cell, or on the write line of a gated one."""

    keyword = "pulse"

    amplitude: float = key(
        VOLTAGE, "Not 0. A two-terminal cell takes a negative pulse as a positive one on its source line."
    )
    width: float = key(DURATION, "The time at the full amplitude.")
    edge: float = key(DURATION, "The time of the rise, and of the fall.", 5e-9)
    word: float | None = key(
        Maybe(Number("V", above=0, at_most=100)),
        "The gate voltage of the transistor that passes the pulse. With none, the supply.",
        None,
    )

    def _validate(self) -> None:
        if self.amplitude == 0:
            raise self.error("amplitude", "'amplitude' cannot be 0 V")
