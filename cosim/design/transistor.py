"""The size of a transistor, as `nmos(w = ..., l = ...)` or `pmos(w = ..., l = ...)`."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from cosim.design.block import Record, key
from cosim.design.kinds import Number

_CHANNEL_SIZE = Number("m", at_least=1e-9, at_most=1e-2)


@dataclass(frozen=True, kw_only=True)
class Channel(Record):
    kind: ClassVar[Literal["nfet", "pfet", "nfet_thick"]]  # its subcircuit in the process

    w: float = key(_CHANNEL_SIZE, "The channel's width.")
    l: float = key(_CHANNEL_SIZE, "The channel's length.")  # noqa: E741


@dataclass(frozen=True, kw_only=True)
class Transistor(Channel):
    """An n-channel transistor of the process."""

    keyword, kind = "nmos", "nfet"


@dataclass(frozen=True, kw_only=True)
class PTransistor(Channel):
    """A p-channel transistor of the process."""

    keyword, kind = "pmos", "pfet"
