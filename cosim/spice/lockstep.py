"""DC solutions of one loaded circuit, for source values that are chosen one solve at a time."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from cosim.circuits.deck import Deck
from cosim.spice.analysis import require_finite, vector_names
from cosim.spice.failures import Failure, reported, time_limit
from cosim.spice.pool import take_worker

INDEX_SOURCE = "vlockstep_index"
# ngspice stores every point of a sweep, so it restarts after this many values, at a first solve's cost.
STORED_VALUES = 4_000_000


class LockStep:
    """Keeps a deck loaded, so that `solve` costs one DC solution from the previous one.

    `sources` name top-level V sources of the deck. Their values there and the deck's analysis are not
    used: the sources become `external`, and ngspice waits between the points of a dummy sweep.
    """

    def __init__(self, deck: Deck, sources: Sequence[str], timeout: float | None = None) -> None:
        self._deck = replace(deck, analysis="op")
        self._sources = [name.lower() for name in sources]
        self._limit = time_limit(self._deck, timeout)
        self._started = False

    def __enter__(self) -> Self:
        # 'dc 0 external' crashes ngspice 39.
        text = self._text_with(["external"] * len(self._sources))
        self._loaded = replace(self._deck, text=f"{text}\n{INDEX_SOURCE} lockstep_index 0 0")
        self._worker, self._started = take_worker(), False
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()

    def solve(self, source_values: np.ndarray) -> np.ndarray:
        """The probes' values, in the deck's order, with the sources at these volts."""
        values = np.asarray(source_values, dtype=float)
        if values.shape != (len(self._sources),) or not np.isfinite(values).all():
            raise ValueError(f"Expected {len(self._sources)} finite source values.")
        if not self._worker.close.alive:
            raise ValueError("This lock-step run has ended.")
        try:
            solution = self._worker.ask(values, self._limit) if self._started else self._start(values)
            if solution is None:
                raise Failure("found no DC solution")
            require_finite(self._deck.probes, np.isfinite(solution))
        except BaseException as error:
            complaints = self._worker.complaints()
            self._worker.close()
            if not isinstance(error, Failure):
                raise
            frozen = replace(self._deck, text=self._text_with(map(repr, values.tolist())))
            raise reported(error, complaints, frozen) from None
        return solution

    def _start(self, values: np.ndarray) -> np.ndarray | None:
        self._started = True
        self._worker.load(self._loaded, self._limit)
        points = max(2, STORED_VALUES // (len(self._deck.probes) + 1))
        sweep = f"dc {INDEX_SOURCE} 1 {points} 1"
        request = ("step", sweep, points, self._sources, vector_names(self._deck.probes), values)
        return self._worker.ask(request, self._limit)

    def _text_with(self, values: Iterable[str]) -> str:
        return with_source_values(self._deck.text, self._sources, values)


def with_source_values(text: str, sources: Sequence[str], values: Iterable[str]) -> str:
    """A deck's text with a new value for each of these top-level V sources, named in lower case."""
    pending = dict(zip(sources, values, strict=True))
    if len(pending) < len(sources):
        raise ValueError("A lock-step source is named twice.")
    title, *lines = re.split(r"\n(?![ \t]*\+)", text)
    depth = 0
    for at, line in enumerate(lines):
        words = re.sub(r"\n\s*\+", " ", line).split(maxsplit=3)
        name = words[0].lower() if words else ""
        depth += (name == ".subckt") - (name == ".ends")
        if depth == 0 and name.startswith("v") and name in pending:
            lines[at] = " ".join([*words[:3], pending.pop(name)])
    if pending:
        raise ValueError(f"The deck has no top-level V source named {next(iter(pending))}.")
    return "\n".join([title, *lines])
