"""One transient whose sources are chosen as it runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import TracebackType
from typing import Self

import numpy as np

from cosim.circuits.deck import Deck, spice_number
from cosim.circuits.pulses import through
from cosim.spice.analysis import Solution, require_finite, vector_names
from cosim.spice.failures import Failure, reported, time_limit
from cosim.spice.lockstep import with_source_values
from cosim.spice.pool import borrowed_worker


class SteeredTransient:
    """Runs a deck's `tran` in stretches, between which ngspice waits.

    `levels` has the first volts of top-level V sources, which become `external`. The analysis must end later
    than the last stretch.
    """

    def __init__(self, deck: Deck, levels: Mapping[str, float]) -> None:
        self._deck, self._limit = deck, time_limit(deck, None)
        self._levels = {name.lower(): float(volts) for name, volts in levels.items()}
        self._column = {probe.lower(): at for at, probe in enumerate(deck.probes, 1)}
        self._corners = [(0.0, list(self._levels.values()))]
        self._stretches: list[np.ndarray] = []  # each [point, the time and then each probe]

    def __enter__(self) -> Self:
        self._loan = borrowed_worker()
        self._worker = self._loan.__enter__()
        names, first = ["time", *vector_names(self._deck.probes)], np.array(self._corners[0][1])
        self._ask(("steer", self._deck.analysis, list(self._levels), names, first), load=True)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if error:
            self._worker.close()
        else:
            try:  # An analysis that runs to its end leaves the worker fit for another.
                beyond = 2 * spice_number(self._deck.analysis.split()[2])
                self._worker.ask((np.array(self._corners[-1][1]), beyond, beyond, []), self._limit)
                self._worker.ask(("unload",), self._limit)
            except Failure:
                self._worker.close()
        self._loan.__exit__(None, None, None)

    @property
    def now(self) -> float:
        return float(self._stretches[-1][-1, 0])

    def __getitem__(self, probe: str) -> float:
        """A probe's present value."""
        return float(self._stretches[-1][-1, self._column[probe.lower()]])

    def run(self, levels: Mapping[str, float], edge: float, end: float, watch: Sequence[str] = ()) -> None:
        """Moves these sources in `edge` seconds. Runs to the time `end`, or a watched probe's passing 0."""
        held = list(self._levels.values())
        self._levels |= {name.lower(): float(volts) for name, volts in levels.items()}
        targets, reached = list(self._levels.values()), float(self.now + edge)
        if targets != held:
            self._corners += [(self.now, held)] * (self.now > self._corners[-1][0])
            self._corners += [(reached, targets)] * (reached > self._corners[-1][0])
        watched = [self._column[probe.lower()] for probe in watch]
        end = max(end, reached)
        self._ask((np.array(targets), end if targets == held else reached, end, watched))

    @property
    def waves(self) -> Solution:
        """Every point so far."""
        points = np.concatenate(self._stretches)
        return Solution(
            {name: points[:, at] for name, at in self._column.items()}, points[:, 0], 0, np.zeros(0)
        )

    @property
    def recording(self) -> Deck:
        """The deck with the sources' courses so far written out, which plain ngspice can run."""
        times, levels = map(np.array, zip(*self._corners, strict=True))
        return self._with([through(times, course) for course in levels.T])

    def _with(self, values: Sequence[str]) -> Deck:
        return replace(self._deck, text=with_source_values(self._deck.text, list(self._levels), values))

    def _ask(self, request: tuple[object, ...], load: bool = False) -> None:
        try:
            if load:
                self._worker.load(self._with(["external"] * len(self._levels)), self._limit)
            points = self._worker.ask(request, self._limit)
            if points is None:
                raise Failure(
                    f"found no solution beyond {self.now:g} s" if self._stretches else "found no start"
                )
            require_finite(self._deck.probes, np.isfinite(points[:, 1:]).all(axis=0))
        except BaseException as error:
            complaints = self._worker.complaints()
            self._worker.close()
            if not isinstance(error, Failure):
                raise
            raise reported(error, complaints, self.recording) from None
        self._stretches.append(points)
