"""A bench's own SPICE file: sources and passive elements, one analysis, and `.measure` lines."""

from dataclasses import dataclass
from pathlib import Path

from cosim.errors import InputError
from cosim.models.spice.definitions import Scope
from cosim.models.spice.expressions import FUNCTIONS
from cosim.models.spice.measures import Measurement, read_measure
from cosim.models.spice.statements import Statement, read_statements

MAX_BYTES = 2_000_000
MAX_ELEMENTS = 5_000
MAX_MEASURES = 200

_ELEMENTS = "vibefghrclk"
_ANALYSES = (".tran", ".dc", ".ac")
_ALLOWED = (
    "A stimulus may hold sources, R, C, L and K, .param, .func, one .tran, .dc or .ac, and .measure lines. "
    "A title starts with '*'."
)
_RESERVED = (*FUNCTIONS, "time", "temper", "hertz", "pi")


@dataclass(frozen=True)
class Fragment:
    """What the file says, before any value is worked out. `scope` holds its parameters and functions."""

    scope: Scope
    elements: tuple[Statement, ...]
    analysis: Statement
    measures: tuple[Measurement, ...]


def read_fragment(path: Path) -> Fragment:
    scope, elements, measure_lines = Scope(), dict[str, Statement](), []
    analysis = None
    for statement in read_statements(path, MAX_BYTES):
        keyword = statement.keyword
        if keyword in (".param", ".params", ".func"):
            scope.define(statement)
        elif keyword in (".meas", ".measure"):
            measure_lines.append(statement)
        elif keyword in _ANALYSES:
            if analysis:
                raise statement.error(f"a bench has one analysis, and line {analysis.line} gives it")
            analysis = statement
        elif keyword and keyword[0] in _ELEMENTS:
            if elements.setdefault(keyword, statement) is not statement:
                raise statement.error(f"there are two elements named {keyword!r}")
            if len(elements) > MAX_ELEMENTS:
                raise statement.error(f"a stimulus can have at most {MAX_ELEMENTS:,} elements")
        elif keyword not in (".end", ".title"):
            raise statement.refusal(_ALLOWED)
    if not (analysis and measure_lines):
        raise InputError(f"{path} has no {'.measure line' if analysis else 'analysis'}", hint=_ALLOWED)
    if measure_lines[MAX_MEASURES:]:
        raise measure_lines[MAX_MEASURES].error(f"a stimulus can have at most {MAX_MEASURES} measures")
    measures: dict[str, Measurement] = {}
    for statement in measure_lines:
        measure = read_measure(statement, analysis.keyword[1:])
        if measure.name in (*measures, *scope.parameters, *_RESERVED):
            raise statement.error(f"the name '{measure.name}' is already taken", measure.name)
        measures[measure.name] = measure
    return Fragment(scope, tuple(elements.values()), analysis, tuple(measures.values()))
