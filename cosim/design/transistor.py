"""The size of a transistor, as `nmos(w = ..., l = ...)` or `pmos(w = ..., l = ...)`."""

from dataclasses import dataclass

from cosim.design.block import Record, key
from cosim.design.kinds import Number

_CHANNEL_SIZE = Number("m", at_least=1e-9, at_most=1e-2)


@dataclass(frozen=True, kw_only=True)
class Channel(Record):
    w: float = key(_CHANNEL_SIZE, "The channel's width.")
    l: float = key(_CHANNEL_SIZE, "The channel's length.")  # noqa: E741


@dataclass(frozen=True, kw_only=True)
class Transistor(Channel):
    """An n-channel transistor of the process."""

    keyword = "nmos"


@dataclass(frozen=True, kw_only=True)
class PTransistor(Channel):
    """A p-channel transistor of the process."""

    keyword = "pmos"
