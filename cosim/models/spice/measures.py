"""`.measure` lines and the analysis that they measure, as checked words."""

import re
from dataclasses import dataclass

from cosim.errors import suggestion
from cosim.models.spice.statements import Statement

MAX_TERMS = 20
STATISTICS = ("avg", "min", "max", "min_at", "max_at", "pp", "rms", "integ")
_OPTIONS = r"( (td|from|to)=N)*"
_COUNT = r" (rise|fall|cross)=N"
_WHEN = rf"when P=[NP]{_OPTIONS}({_COUNT})?{_OPTIONS}"
_EDGE = rf"(at=N|P( td=N)?( val=N( td=N)?{_COUNT}|{_COUNT}( td=N)? val=N)( td=N)?)"
_CROSSING = "when PROBE=VALUE [rise|fall|cross=N] [td=X] [from=X] [to=X]"
# kind -> its pattern, in which P is a probe and N a number, and how a user writes it
_FORMS = {
    **{kind: (rf"{kind} P( (from|to)=N)*", f"{kind} PROBE [from=X] [to=X]") for kind in STATISTICS},
    "find": (rf"find P (at=N|{_WHEN})", f"find PROBE at=X', or 'find PROBE {_CROSSING}"),
    "when": (_WHEN, _CROSSING),
    "trig": (f"trig {_EDGE} targ {_EDGE}", "trig PROBE val=X rise|fall|cross=N targ PROBE val=X rise=N"),
    "param": ("param=N", "param='EXPRESSION"),
}
_NAME = r"\w[\w.]*"
_PROBE = re.compile(rf"([vi])(|db|m|p|r|i)\(({_NAME})(?:,({_NAME}))?\)", re.ASCII)
_WORD = re.compile(r"\w+\s*\(\s*'[^']*'\s*\)|\w++\s*+\([^()]*+\)|\{[^{}]*+\}|'[^']*+'|=|[^\s=]+")
_UNIT_COMMENT = re.compile(r"(?:[;$]|//)\s*unit\s*[=:]\s*(\S+)", re.IGNORECASE)


@dataclass(frozen=True)
class Probe:
    """What a measure reads. `expression` is a voltage, a current or the inside of `par(...)`.

    `part` is the part of an AC value: db, m, p, r or i.
    """

    label: str
    expression: str
    part: str = ""


@dataclass(frozen=True)
class Measurement:
    """`terms` are its words, each with what follows its `=`. `unit` is from a `; unit = X` comment."""

    name: str
    terms: tuple[tuple[str | Probe, str | Probe | None], ...]
    unit: str | None
    statement: Statement

    @property
    def kind(self) -> str:
        return str(self.terms[0][0])

    @property
    def probes(self) -> list[Probe]:
        return [word for term in self.terms for word in term if isinstance(word, Probe)]


def words_of(statement: Statement) -> list[str]:
    """The words after the keyword. A call or a quoted expression is one word."""
    return _WORD.findall(statement.text())[1:]


def read_measure(statement: Statement, analysis: str) -> Measurement:
    words = words_of(statement)
    if (
        len(words) < 4
        or words[0] not in ("tran", "dc", "ac")
        or not re.fullmatch(r"[a-z][a-z0-9_]*", words[1])
    ):
        raise statement.error(f"expected '.measure {analysis} NAME ...'")
    if words[0] != analysis:
        raise statement.error(
            f"this measures a '{words[0]}' analysis, but the bench runs '{analysis}'", words[0]
        )
    name, kind = words[1], "integ" if words[2] == "integral" else words[2]
    if kind not in _FORMS:
        raise statement.error(f"unknown kind of measure {kind!r}", kind, suggestion(kind, _FORMS))
    terms: list[tuple[str | Probe, str | Probe | None]] = []
    pending = [kind, *words[3:]][::-1]
    while pending:
        word, value = _probe(pending.pop(), statement, analysis), None
        if pending[1:] and pending[-1] == "=":
            value = pending[-2] if word == "param" else _probe(pending[-2], statement, analysis)
            del pending[-2:]
        terms.append((word, value))
    pattern, usage = _FORMS[kind]
    if len(terms) > MAX_TERMS or not re.fullmatch(pattern, " ".join(_shape(*term) for term in terms)):
        hint = "A PROBE is v(NODE), v(NODE, NODE), i(SOURCE) or par('EXPRESSION')."
        raise statement.error(f"expected '{usage}'", kind, hint)
    unit = _UNIT_COMMENT.search(statement.raw.partition("\n*")[0])
    return Measurement(name, tuple(terms), unit[1] if unit else None, statement)


def _shape(word: str | Probe, value: str | Probe | None) -> str:
    after = "" if value is None else "=P" if isinstance(value, Probe) else "=N"
    return ("P" if isinstance(word, Probe) else word) + after


def _probe(word: str, statement: Statement, analysis: str) -> str | Probe:
    """The word as a probe, if it is one."""
    tight = "".join(word.split())
    if tight.startswith("par("):
        if analysis == "ac":
            raise statement.error("ngspice would linearise par(...) in an AC analysis", "par")
        return Probe(tight, word[3:])
    if not (found := _PROBE.fullmatch(tight)):
        return word
    letter, part = found[1], found[2]
    inside = tight[tight.index("(") :]
    if part and analysis != "ac":
        raise statement.error(f"{tight} is for an AC analysis", letter + part, f"Write {letter}{inside}.")
    if not part and analysis == "ac":
        hint = (
            f"Write {letter}m{inside} for the magnitude, {letter}db for its level or {letter}p for the phase."
        )
        raise statement.error(f"ngspice would measure only the real part of {tight}", letter, hint)
    return Probe(tight, letter + inside, part)
