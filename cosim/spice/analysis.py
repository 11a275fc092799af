"""Running a deck's analysis, and deciding from its results whether it worked."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cosim.circuits.deck import PHASES_IN_DEGREES, Deck, spice_number
from cosim.spice.failures import Failure, reported, time_limit
from cosim.spice.pool import borrowed_worker

SCALE_NAMES = {
    "op": [],
    "dc": ["v-sweep", "i-sweep", "temp-sweep", "res-sweep"],
    "tran": ["time"],
    "ac": ["frequency"],
    "noise": ["frequency"],
}


@dataclass(frozen=True)
class Solution:
    """The probes of one analysis: `solution[probe]` has a value for each point of `scale`.

    `scale` is the time, the frequency or the fastest swept value, and [0] for `op`. `seconds` is the time
    in the analysis, without loading. `point_seconds` splits that of a `dc` sweep by point, with set-up and
    matrix ordering in the first. It is empty for other analyses. `measures` has the results of the
    deck's `.measure` lines, with NaN for each that failed.
    """

    vectors: Mapping[str, np.ndarray]
    scale: np.ndarray
    seconds: float
    point_seconds: np.ndarray
    measures: Mapping[str, float] = field(default_factory=dict)

    def __getitem__(self, probe: str) -> np.ndarray:
        return self.vectors[probe.lower()]


def simulate(deck: Deck, timeout: float | None = None) -> Solution:
    """Run a deck in a worker, or raise SimulatorError. Threads that call this run in parallel."""
    limit = time_limit(deck, timeout)
    names, scale_names = vector_names(deck.probes), SCALE_NAMES[deck.kind]
    with borrowed_worker() as worker:
        try:
            worker.load(deck, limit)
            if deck.measures:
                worker.ask(("command", PHASES_IN_DEGREES), limit)
            reply = worker.ask(("analyse", deck.command(), names + scale_names, deck.kind == "dc"), limit)
            found = reply["vectors"]
            scale = next((found[name].real for name in scale_names if name in found), np.zeros(1))
            if not (reply["finished"] and _reaches_end(deck, scale)):
                where = f" beyond {scale[-1]:g}" if len(scale) > 1 else ""
                raise Failure(f"found no solution to '{deck.analysis}'{where}")
            values = [found.get(name, np.array(np.nan)) for name in names]
            require_finite(deck.probes, [np.isfinite(value).all() for value in values])
            worker.ask(("unload",), limit)
            measures = {name: _measured(name, reply["output"]) for name in deck.measures}
            if any(map(math.isnan, measures.values())):
                worker.close()  # The parameter that it left undefined could break the next circuit.
        except Failure as failure:
            raise reported(failure, worker.complaints(), deck) from None
    vectors = dict(zip(map(str.lower, deck.probes), values, strict=True))
    return Solution(vectors, scale, reply["seconds"], reply["point_seconds"], measures)


def running_integral(wave: np.ndarray, time: np.ndarray) -> np.ndarray:
    from scipy.integrate import cumulative_trapezoid  # slow to import, and writing a deck does not need it

    return np.asarray(cumulative_trapezoid(wave, time, initial=0))


def vector_names(probes: Sequence[str]) -> list[str]:
    """What ngspice calls each probe."""
    patterns = {"v(": "{}", "i(": "{}#branch"}
    lowered = map(str.lower, probes)
    return [patterns[probe[:2]].format(probe[2:-1]) if probe[:2] in patterns else probe for probe in lowered]


def require_finite(probes: Sequence[str], finite: Sequence[np.bool_] | np.ndarray) -> None:
    if not np.all(finite):
        raise Failure(f"gave no finite value for {probes[int(np.argmin(finite))]}")


def _measured(name: str, output: str) -> float:
    """ngspice prints `name = value`, and for a measure that failed nothing or a word."""
    found = re.search(rf"^{re.escape(name)} *= *([+-]?\d\S*)", output, re.MULTILINE | re.IGNORECASE)
    return float(found[1]) if found else math.nan


def _reaches_end(deck: Deck, scale: np.ndarray) -> bool:
    words = deck.analysis.lower().split()
    if deck.kind in ("op", "dc"):
        return len(scale) == math.prod(sweep.points for sweep in deck.sweeps())
    if deck.kind == "tran":
        return scale[-1] >= spice_number(words[2]) * (1 - 1e-9)
    at = next(at for at in reversed(range(len(words))) if words[at] in ("dec", "oct", "lin"))
    count, start, stop = map(spice_number, words[at + 1 : at + 4])
    if words[at] == "lin":
        return scale[-1] + (stop - start) / count >= stop * (1 - 1e-9)
    return scale[-1] * (10 if words[at] == "dec" else 2) ** (1 / count) >= stop
