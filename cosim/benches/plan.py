"""What a test hands to the bench: decks to run, and a way to read their solutions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cosim.circuits.deck import Deck
from cosim.spice import Solution


@dataclass(frozen=True)
class Trace:
    """`style` is "line", "dashed" (for a formula or a limit) or "points"."""

    label: str
    x: np.ndarray
    y: np.ndarray
    style: str = "line"


@dataclass(frozen=True)
class Axis:
    """`unit` is a unit of the design language. Values are in SI units, with fractions for "%"."""

    label: str
    unit: str = ""
    log: bool = False


@dataclass(frozen=True)
class Panel:
    """One plot in a bench's figure."""

    title: str
    x: Axis
    y: Axis
    traces: Sequence[Trace]


@dataclass(frozen=True)
class Outcome:
    """Has every measure that the test declares. One that cannot be taken is NaN, and fails any check."""

    measures: Mapping[str, float]
    panels: Sequence[Panel] = ()


@dataclass(frozen=True)
class Plan:
    """The first deck is exported as NAME.cir after the bench, and each other as NAME_<its own name>.cir.

    `evaluate` gets one solution for each deck, in order.
    """

    decks: Sequence[Deck]
    evaluate: Callable[[Sequence[Solution]], Outcome]
