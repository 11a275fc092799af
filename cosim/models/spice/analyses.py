"""A stimulus's `.tran`, `.dc` or `.ac` line, and the pulses that its transient must not miss."""

import math
import re
from dataclasses import dataclass

from cosim.models.spice.definitions import Formula
from cosim.models.spice.elements import Element
from cosim.models.spice.environment import Environment
from cosim.models.spice.expressions import Token, number_text
from cosim.models.spice.measures import words_of
from cosim.models.spice.statements import Statement

MAX_POINTS = 1_000_000
MAX_PULSES = 2_000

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


def spell_out_pulses(source: Element, analysis: Analysis, environment: Environment) -> None:
    """Rewrite a PULSE as a PWL. ngspice steps over short pulses of the first, without a message."""
    if analysis.kind != "tran" or "pulse" not in source.fields:
        return
    first, values = source.fields.index("pulse"), []
    for part in source.fields[first + 1 :]:
        if not isinstance(part, list):
            break
        values.append(environment.fixed(part, source.statement))
    if not 2 <= len(values) <= 7 or min(values[2:], default=0) < 0:
        raise source.statement.error("expected 'pulse(LOW HIGH DELAY RISE FALL WIDTH PERIOD)'", "pulse")
    low, high, delay, rise, fall, width, period = [*values, 0, 0, 0, 0, 0][:7]
    # As in ngspice, a time of 0 stands for its default.
    rise, fall, width = rise or analysis.step, fall or analysis.step, width or analysis.stop
    count = max(1, math.ceil((analysis.stop - delay) / period - 1e-9)) if period else 1
    if count > MAX_PULSES:
        raise source.statement.error(f"a source can give at most {MAX_PULSES:,} pulses", "pulse")
    if count > 1 and rise + width + fall > period * (1 + 1e-9):
        raise source.statement.error("the pulse, with its edges, is longer than its period", "pulse")
    shape = ((0, low), (rise, high), (rise + width, high), (rise + width + fall, low))
    corners = [(0.0, low)]
    for time, value in (
        (delay + index * period + at, value) for index in range(count) for at, value in shape
    ):
        if time > corners[-1][0] * (1 + 1e-13):
            corners.append((time, value))
    numbers: list[list[Token]] = [[float(number)] for corner in corners for number in corner]
    source.fields[first : first + 1 + len(values)] = ["pwl", *numbers]
