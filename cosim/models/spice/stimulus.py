"""A stimulus with its values worked out, as lines that ngspice measures correctly."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from textwrap import wrap

from cosim.models.spice.analyses import MAX_CORNERS, Analysis, read_analysis, spell_out
from cosim.models.spice.definitions import Formula
from cosim.models.spice.elements import Element, read_element
from cosim.models.spice.environment import Environment, Symbols, is_live
from cosim.models.spice.expressions import expression_text, number_text
from cosim.models.spice.fragment import Fragment
from cosim.models.spice.measures import STATISTICS, Measurement, Probe
from cosim.models.spice.statements import Statement

# ngspice compares a position with points that carry rounding, so it is moved by this share of the range.
SLACK = 1e-10


@dataclass(frozen=True)
class MeasureLine:
    """`needs` are the measures that it is computed from. A statistic covers the points in `window`."""

    name: str
    text: str
    needs: frozenset[str] = frozenset()
    window: tuple[float, float] | None = None


@dataclass
class Stimulus:
    """`readers` has a source for each probe, whose first node carries it.

    A transient must stop at each of `marks`: the waveforms' corners and the windows' ends.
    """

    analysis: Analysis
    elements: list[Element]
    environment: Environment
    probes: list[Probe]
    readers: dict[str, Element] = field(default_factory=dict)  # by the probe's expression
    measures: list[MeasureLine] = field(default_factory=list)
    marks: set[float] = field(default_factory=set)

    def vector(self, probe: Probe) -> str:
        """The vector that ngspice saves for a probe."""
        reader = self.readers[probe.expression]
        return probe.expression if _is_direct(probe) else f"v({reader.nodes[0]})"

    def connected_nodes(self) -> list[str]:
        """The node at each terminal that carries current."""
        return [node for element in self.elements for node in element.nodes[:2]]

    def read_nodes(self) -> set[str]:
        return {node for element in (*self.elements, *self.readers.values()) for node in element.read_nodes()}

    def lines(self) -> list[str]:
        """The elements, the sources that the probes need, and the measures."""
        lines = ["* The stimulus", *(_wrapped(element.text()) for element in self.elements)]
        if computed := dict.fromkeys(probe.expression for probe in self.probes if not _is_direct(probe)):
            lines += ["", "* Probes that ngspice cannot measure directly"]
            lines += [self.readers[expression].text() for expression in computed]
        lines += ["", "* The measures. Positions are moved by a hair, so that rounding loses no point."]
        return lines + [measure.text for measure in self.measures]


def resolve_fragment(fragment: Fragment, values: Mapping[str, float]) -> Stimulus:
    """`values` are parameters that the bench provides. The file's own `.param` lines win."""
    symbols = Symbols(verbatim=True)
    environment = Environment(fragment.scope, symbols)
    environment.values |= {name: [x] for name, x in values.items() if name not in fragment.scope.parameters}
    analysis = read_analysis(fragment.analysis, environment)
    elements = [read_element(line, environment) for line in fragment.elements]
    probes = dict.fromkeys(probe for measure in fragment.measures for probe in measure.probes)
    stimulus = Stimulus(analysis, elements, environment, list(probes))
    corners = 0
    for element in stimulus.elements:
        stimulus.marks.update(spell_out(element, analysis, environment))
        if (corners := corners + len(element.fields) // 2) > MAX_CORNERS:
            raise element.statement.error(f"the waveforms have more than {MAX_CORNERS:,} corners together")
    for measure in fragment.measures:
        for probe in measure.probes:
            name, value = f"bench_probe{len(stimulus.readers)}", Formula(probe.expression, measure.statement)
            reader = Element(
                f"b{name}", [name, "0"], measure.statement, values={"v": environment.resolve(value)}
            )
            stimulus.readers.setdefault(probe.expression, reader)
    for measure in fragment.measures:
        stimulus.measures.append(_measure_line(measure, stimulus))
        environment.values[measure.name] = [measure.name]  # Later measures may use this one.
        symbols.open.add(measure.name)
    return stimulus


def _wrapped(line: str) -> str:
    return "\n+ ".join(wrap(line, 108, break_long_words=False, break_on_hyphens=False))


def _is_direct(probe: Probe) -> bool:
    """ngspice measures one node's voltage, or the current of a source if that is real."""
    letter, inside = probe.expression[0], probe.expression[2:-1]
    simple = probe.label[:3] != "par" and inside.isidentifier() and inside != "gnd"
    return simple and not (letter == "i" and probe.part)


def _measure_line(measure: Measurement, stimulus: Stimulus) -> MeasureLine:
    analysis, environment, statement = stimulus.analysis, stimulus.environment, measure.statement
    head = f".measure {analysis.kind} {measure.name}"
    if measure.kind == "param":
        tokens = environment.resolve(Formula(str(measure.terms[0][1]), statement))
        needs = environment.symbols.open_among(tokens)
        if environment.symbols.derived or not needs or is_live(tokens):
            raise statement.error("'param=' must be arithmetic on earlier measures and on numbers", "param")
        return MeasureLine(measure.name, f"{head} param='{expression_text(tokens)}'", frozenset(needs))

    def spelled(word: str | Probe) -> str:
        return word if isinstance(word, str) else stimulus.vector(word).replace("(", f"{word.part}(", 1)

    words, window = [head], {"from": analysis.start, "to": analysis.stop}
    slack = SLACK * (analysis.stop - analysis.start)
    for word, value in measure.terms:
        if isinstance(value, str) and not (value == "last" and word in ("rise", "fall", "cross")):
            number = _number(value, statement, environment)
            if analysis.kind == "ac":
                slack = SLACK * number
            if word in ("rise", "fall", "cross") and not (number >= 1 and number.is_integer()):
                raise statement.error(f"'{word}' counts from 1, or is 'last'", str(word))
            if word in ("from", "to"):
                _check_position(number, str(word), analysis, statement, slack)
                window[str(word)] = number
                stimulus.marks.add(number)
                number += slack if word == "to" else -slack if number > analysis.start else 0
            elif word == "at" and abs(number - analysis.stop) <= slack:
                number = analysis.stop - slack
            value = number_text(number)
        words.append(spelled(word) if value is None else f"{spelled(word)}={spelled(value)}")
    if window["from"] >= window["to"]:
        raise statement.error("'from' must come before 'to'", "from")
    covered = (window["from"] - slack, window["to"] + slack) if measure.kind in STATISTICS else None
    return MeasureLine(measure.name, " ".join(words), window=covered)


def _number(text: str, statement: Statement, environment: Environment) -> float:
    tokens = environment.resolve(Formula(text, statement))
    if environment.symbols.open_among(tokens):
        raise statement.error("only 'param=' can use the result of another measure", text)
    return environment.fixed(tokens, statement)


def _check_position(number: float, word: str, analysis: Analysis, statement: Statement, slack: float) -> None:
    """ngspice would give 0 for a window outside the analysis, or quietly shorten it."""
    if not analysis.start - slack <= number <= analysis.stop + slack:
        message = (
            f"'{word}' lies outside the analysis, which runs from {analysis.start:g} to {analysis.stop:g}"
        )
        raise statement.error(message, word)
