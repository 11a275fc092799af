"""A stimulus's `.tran`, `.dc` or `.ac` line, and the pulses that its transient must not miss."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import cast

from cosim.models.spice.definitions import Formula
from cosim.models.spice.elements import Element
from cosim.models.spice.environment import Environment
from cosim.models.spice.expressions import Token, number_text
from cosim.models.spice.measures import words_of
from cosim.models.spice.statements import Statement

MAX_POINTS = 1_000_000
MAX_PULSES = 2_000
MAX_CORNERS = 200_000
SAME_TIME = 1e-13  # Times that differ by less than this share differ only by rounding.
JUMP = 1e-3  # The length of a vertical edge, in steps of the analysis.

type Corner = tuple[float, float]  # a time and a value
_PWL_OPTIONS = {"td": 0.0, "r": -1.0}

# analysis -> the pattern of its arguments (number, word, uic), and how a user writes them
_FORMS = {
    "tran": ("n{2,4}u?", "STEP STOP [START [MAX_STEP]] [uic]"),
    "dc": ("wnnn", "SOURCE START STOP STEP"),
    "ac": ("wnnn", "dec|oct|lin POINTS START STOP"),
}
_SPACINGS = {"dec": 10, "oct": 2, "lin": None}


@dataclass(frozen=True)
class Analysis:
    """Its results run from `start` to `stop`. `source` is the one that a `dc` sweeps."""

    kind: str
    command: str
    start: float
    stop: float
    step: float
    source: str
    statement: Statement


def read_analysis(statement: Statement, environment: Environment) -> Analysis:
    kind, words = statement.keyword[1:], words_of(statement)
    shape = "".join(
        "w" if kind != "tran" and not at else "un"[word != "uic"] for at, word in enumerate(words)
    )
    pattern, usage = _FORMS[kind]
    if not re.fullmatch(pattern, shape) or (kind == "ac" and words[0] not in _SPACINGS):
        raise statement.error(f"expected '.{kind} {usage}'")
    numbers = {
        at: environment.number(Formula(words[at], statement)) for at, c in enumerate(shape) if c == "n"
    }
    values, source = list(numbers.values()), words[0] if kind == "dc" else ""
    if kind == "tran":
        step, stop, start, longest = [*values, 0, 0][:4]
        points = stop / (longest or step) if step > 0 <= min(start, longest) else 0
    elif kind == "dc":
        start, stop, step = values
        points = (stop - start) / step if step > 0 else 0
    else:
        step, start, stop = values
        per = _SPACINGS[words[0]]
        points = step * (math.log(stop / start, per) if per else 1) if 0 < start < stop and step >= 1 else 0
    if start >= stop or points < 1:
        raise statement.error(f"the analysis must run upwards, in at least one step: '.{kind} {usage}'")
    if points > MAX_POINTS:
        raise statement.error(f"the analysis has more than {MAX_POINTS:,} points")
    written = [number_text(numbers[at]) if at in numbers else word for at, word in enumerate(words)]
    return Analysis(kind, " ".join([kind, *written]), start, stop, step, source, statement)


def spell_out(source: Element, analysis: Analysis, environment: Environment) -> list[float]:
    """Rewrite a PULSE, or a PWL with a delay or repeats, as a plain PWL, and give the times of its corners.

    ngspice steps over short pulses of the first two, without a message.
    """
    waveform = next((word for word in _CORNERS if word in source.fields), None)
    if analysis.kind != "tran" or not waveform:
        return []
    first = source.fields.index(waveform)
    arguments = takewhile(lambda part: isinstance(part, list), source.fields[first + 1 :])
    values = [environment.fixed(cast(list[Token], part), source.statement) for part in arguments]
    corners: list[Corner] = []
    for time, value in _CORNERS[waveform](source, values, analysis, environment):
        if not corners or time > corners[-1][0] * (1 + SAME_TIME):
            corners.append((time, value))
    numbers: list[list[Token]] = [[float(number)] for corner in corners for number in corner]
    source.fields[first : first + 1 + len(values)] = ["pwl", *numbers]
    return [time for time, _ in corners if 0 < time < analysis.stop]


def _pulse(source: Element, values: list[float], analysis: Analysis, _: Environment) -> list[Corner]:
    if not 2 <= len(values) <= 7 or min(values[2:], default=0) < 0:
        raise source.statement.error("expected 'pulse(LOW HIGH DELAY RISE FALL WIDTH PERIOD)'", "pulse")
    low, high, delay, rise, fall, width, period = [*values, 0, 0, 0, 0, 0][:7]
    # As in ngspice, a time of 0 stands for its default.
    rise, fall, width = rise or analysis.step, fall or analysis.step, width or analysis.stop
    turns = max(1, (analysis.stop - delay) / period - 1e-9) if period else 1
    if turns > MAX_PULSES:
        raise source.statement.error(f"a source can give at most {MAX_PULSES:,} pulses", "pulse")
    pulses = math.ceil(turns)
    if pulses > 1 and rise + width + fall > period * (1 + 1e-9):
        raise source.statement.error("the pulse, with its edges, is longer than its period", "pulse")
    shape = ((0, low), (rise, high), (rise + width, high), (rise + width + fall, low))
    return [(0, low), *((delay + turn * period + at, level) for turn in range(pulses) for at, level in shape)]


def _pwl(source: Element, values: list[float], analysis: Analysis, environment: Environment) -> list[Corner]:
    statement, times = source.statement, values[::2]
    if not values or len(values) % 2 or times[0] < 0 or times != sorted(times):
        raise statement.error("expected 'pwl(TIME VALUE TIME VALUE ...)', with times that rise from 0", "pwl")
    delay, again = (
        environment.fixed(source.values.pop(key, [default]), statement)
        for key, default in _PWL_OPTIONS.items()
    )
    corners = list(zip(times, values[1::2], strict=True))
    if again >= 0:
        if again not in times[: times.index(times[-1])]:
            raise statement.error("'r' must be one of the waveform's times, before its last", "r")
        period, repeated = times[-1] - again, corners[times.index(again) :]
        turns = max(0, (analysis.stop - delay - times[-1]) / period)
        if turns > MAX_PULSES:
            raise statement.error(f"a source can repeat at most {MAX_PULSES:,} times", "r")
        if turns * len(repeated) > MAX_CORNERS:
            raise statement.error(f"the waveform has more than {MAX_CORNERS:,} corners", "r")
        corners += [(at + (turn + 1) * period, x) for turn in range(math.ceil(turns)) for at, x in repeated]
    return list(_without_jumps([(delay + time, value) for time, value in corners], analysis.step))


def _without_jumps(corners: list[Corner], step: float) -> Iterator[Corner]:
    """Two values at one time become an edge that is far shorter than what follows it."""
    yield corners[0]
    ahead = [*(time for time, _ in corners[2:]), math.inf]
    for (before, was), (time, value), after in zip(corners, corners[1:], ahead, strict=False):
        jumps = value != was and time <= before * (1 + SAME_TIME)
        yield time + jumps * JUMP * min(step, after - time), value


_CORNERS = {"pulse": _pulse, "pwl": _pwl}
