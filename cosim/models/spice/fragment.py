"""A bench's own SPICE: sources and passive elements, one analysis, and `.measure` lines."""

import re
from dataclasses import dataclass

from cosim.errors import InputError, Location, suggestion
from cosim.models.spice.definitions import Formula, Scope
from cosim.models.spice.elements import read_element
from cosim.models.spice.environment import Environment, Symbols
from cosim.models.spice.expressions import expression_text, number_text
from cosim.models.spice.statements import Statement, split_statements

MAX_CHARACTERS = 20_000_000

_ELEMENTS = "vibefghrclk"
_ALLOWED = "A stimulus may hold sources, R, C, L and K, .param, .func, one analysis and .measure lines."
# analysis -> the pattern of its arguments (number, sweep, source, probe, uic), and how a user writes them
_ANALYSES = {
    ".op": ("", ""),
    ".dc": ("(snnn){1,2}", "SOURCE START STOP STEP"),
    ".ac": ("wnnn", "dec|oct|lin POINTS START STOP"),
    ".tran": ("n{2,4}u?", "STEP STOP [START [MAX_STEP]] [uic]"),
    ".noise": ("pswnnnn?", "v(NODE) SOURCE dec|oct|lin POINTS START STOP"),
}
_MEASURED = ("tran", "dc", "ac")
_MEASURE_KINDS = (
    "trig",
    "find",
    "when",
    "avg",
    "min",
    "max",
    "min_at",
    "max_at",
    "pp",
    "rms",
    "integ",
    "param",
)
_MEASURE_WORDS = (*_MEASURE_KINDS, "targ", "val", "td", "rise", "fall", "cross", "last", "at", "from", "to")
_NAME = r"\w[\w.]*"
_PROBE = re.compile(rf"(?:i|v|vdb|vm|vp|vr|vi)\({_NAME}(?:,{_NAME})?\)", re.ASCII)
_WORD = re.compile(r"\w+\s*\(\s*'[^']*'\s*\)|\w++\s*+\([^()]*+\)|\{[^{}]*+\}|'[^']*+'|=|[^\s=]+")


@dataclass(frozen=True)
class Line:
    """One safe line of SPICE, with its values worked out.

    `name` is the element's or the measure's, or the kind of analysis, such as `tran`. `nodes` are an
    element's, and `arguments` an analysis's.
    """

    name: str
    text: str
    location: Location
    nodes: tuple[str, ...] = ()
    arguments: tuple[str | float, ...] = ()


@dataclass(frozen=True)
class Fragment:
    """Names are the user's own, in lower case, so that they meet the bench's nodes."""

    elements: tuple[Line, ...]
    analysis: Line | None
    measures: tuple[Line, ...]


def load_fragment(text: str, origin: Location | str) -> Fragment:
    """Parse a stimulus. `origin` is its file's name, or the place in a file where `text` starts."""
    file, line = (origin.file, origin.line) if isinstance(origin, Location) else (origin, 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the stimulus in {file} is longer than {MAX_CHARACTERS:,} characters")
    environment = Environment(Scope(), Symbols(verbatim=True))
    elements: dict[str, Statement] = {}
    analysis, measures = None, []
    for statement in split_statements(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")), file, line):
        keyword = statement.keyword
        if keyword in (".param", ".func"):
            environment.scope.define(statement)
        elif keyword in (".meas", ".measure"):
            measures.append(statement)
        elif keyword in _ANALYSES:
            if analysis:
                raise statement.error(f"a bench has one analysis, and line {analysis.line} gives it")
            analysis = statement
        elif keyword and keyword[0] in _ELEMENTS:
            if elements.setdefault(keyword, statement) is not statement:
                raise statement.error(f"there are two elements named {keyword!r}")
        elif keyword not in (".end", ".title"):
            raise statement.refusal(_ALLOWED)
    parsed = [read_element(statement, environment) for statement in elements.values()]
    lines = tuple(Line(e.name, e.text(), e.statement.location(), tuple(e.nodes)) for e in parsed)
    run = _analysis(analysis, environment) if analysis else None
    return Fragment(lines, run, tuple(_measure(statement, run, environment) for statement in measures))


def _words(statement: Statement) -> list[str]:
    """The words after the keyword. A probe is one word, without spaces."""
    words = _WORD.findall(statement.text())[1:]
    return [tight if _PROBE.fullmatch(tight := "".join(word.split())) else word for word in words]


def _analysis(statement: Statement, environment: Environment) -> Line:
    arguments: list[str | float] = []
    shape = ""
    for word in _words(statement):
        is_source = (
            re.fullmatch(r"[vir]\w*|temp", word, re.ASCII) and word not in environment.scope.parameters
        )
        code = "w" if word in ("dec", "oct", "lin") else "u" if word == "uic" else "s" if is_source else "n"
        code = "p" if _PROBE.fullmatch(word) else code
        arguments.append(environment.number(Formula(word, statement)) if code == "n" else word)
        shape += code
    pattern, usage = _ANALYSES[statement.keyword]
    if not re.fullmatch(pattern, shape):
        raise statement.error(f"expected '{f'{statement.keyword} {usage}'.strip()}'")
    words = [word if isinstance(word, str) else number_text(word) for word in arguments]
    text = " ".join([statement.keyword, *words])
    return Line(statement.keyword[1:], text, statement.location(), arguments=tuple(arguments))


def _measure(statement: Statement, analysis: Line | None, environment: Environment) -> Line:
    words = _words(statement)
    if len(words) < 4 or words[0] not in _MEASURED or not re.fullmatch(r"[a-z]\w*", words[1], re.ASCII):
        raise statement.error(f"expected '.measure {'|'.join(_MEASURED)} NAME ...'")
    kind, name, *rest = words
    if analysis and kind != analysis.name:
        raise statement.error(
            f"this measures a '{kind}' analysis, but the bench runs '{analysis.name}'", kind
        )
    if name in environment.values or name in environment.scope.parameters:
        raise statement.error(f"the name '{name}' is already taken", name)
    if rest[0] not in _MEASURE_KINDS:
        raise statement.error(
            f"unknown kind of measure {rest[0]!r}", rest[0], suggestion(rest[0], _MEASURE_KINDS)
        )
    written = [".measure", kind, name]
    for word in rest:
        if rest[0] == "param" and written[-1] == "=":
            written.append(f"'{expression_text(environment.resolve(Formula(word, statement)))}'")
        elif (
            word in ("=", "last") or _PROBE.fullmatch(word) or (word in _MEASURE_WORDS and written[-1] != "=")
        ):
            written.append(word)
        elif re.match(r"par\s*\(", word):
            written.append(f"par('{expression_text(environment.resolve(Formula(word[3:], statement)))}')")
        elif written[-1] == "=":
            value = environment.resolve(Formula(word, statement))
            if environment.symbols.open_among(value):
                raise statement.error("only 'param=' can use the result of another measure", word)
            written.append(number_text(environment.fixed(value, statement)))
        else:
            hint = suggestion(word, _MEASURE_WORDS)
            raise statement.error(f"unexpected {word!r} in a measure", word, hint)
    environment.values[name] = [name]  # Later measures may use this one.
    environment.symbols.open.add(name)
    return Line(name, " ".join(written).replace(" = ", "="), statement.location())
