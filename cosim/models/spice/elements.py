"""One element line, parsed into checked names and values, and written out again."""

import re
from dataclasses import dataclass, field
from itertools import chain, combinations_with_replacement, count

from cosim.models.spice.cards import (
    MODEL_TYPES,
    Card,
    choose_bin,
    find_model,
    model_owner,
    option,
    read_card,
)
from cosim.models.spice.definitions import Formula
from cosim.models.spice.environment import Environment, value_text
from cosim.models.spice.expressions import ExpressionError, Token, is_probe
from cosim.models.spice.statements import Statement

# letter -> (nodes, names of other elements that follow them)
_SHAPES = dict.fromkeys("rclvibd", (2, 0)) | dict.fromkeys("egms", (4, 0)) | dict.fromkeys("fhw", (2, 1))
_SHAPES |= {"q": (3, 0), "j": (3, 0), "k": (0, 2)}
_WAVEFORMS = ("pulse", "pwl", "sin", "sine", "exp", "sffm", "am")
_WORDS = dict.fromkeys("vi", ("dc", "ac", *_WAVEFORMS)) | dict.fromkeys("mdqjsw", ("on", "off"))
_REFUSED_WORDS = ("file", "external", "trnoise", "trrandom", "table", "laplace", "freq")
# The power of `.option scale` in each instance parameter.
_LENGTHS = dict.fromkeys(("w", "l"), 1)
_MOS_GEOMETRY = _LENGTHS | dict.fromkeys(("pd", "ps", "sa", "sb", "sd", "sc"), 1) | {"ad": 2, "as": 2}
_DIODE_GEOMETRY = _LENGTHS | {"pj": 1, "area": 2}


@dataclass(eq=False)
class Element:
    """An element of a flat circuit. A positional field is a checked word, a value or a model."""

    name: str
    nodes: list[str]
    statement: Statement
    fields: list[str | list[Token] | Card] = field(default_factory=list)
    values: dict[str, list[Token]] = field(default_factory=dict)

    @property
    def card(self) -> Card | None:
        return next((part for part in self.fields if isinstance(part, Card)), None)

    def read_nodes(self) -> set[str]:
        """The nodes whose voltages control it."""
        return self._probed("v").union(self.nodes[2:] if self.name[0] in "egs" else ())

    def read_sources(self) -> set[str]:
        """The elements whose currents it reads, or that it couples."""
        references = self.fields[: _SHAPES.get(self.name[0], (0, 0))[1]]
        return self._probed("i") | {part for part in references if isinstance(part, str)}

    def _probed(self, letter: str) -> set[str]:
        values = [*self.values.values(), *(part for part in self.fields if isinstance(part, list))]
        probes = (str(token) for value in values for token in value if is_probe(token))
        return {name for probe in probes if probe[0] == letter for name in probe[2:-1].split(",")}

    def text(self, model_name: str = "") -> str:
        words, closing = [self.name, *self.nodes], ""
        for part in self.fields:
            if isinstance(part, str):
                words[-1] += closing
                closing = ")" if part in _WAVEFORMS and self.name[0] in "vi" else ""
                words.append(f"{part}(" if closing else part)
            else:
                words.append(model_name if isinstance(part, Card) else value_text(part))
        words[-1] += closing
        words += [f"{key}={value_text(value)}" for key, value in self.values.items()]
        return " ".join(words).replace("( ", "(")


def combine(first: list[Token], sign: str, second: list[Token]) -> list[Token]:
    """The product or sum of two resolved values."""
    neutral = [1.0 if sign == "*" else 0.0]
    if neutral in (first, second):
        return second if first == neutral else first
    match first, second:
        case [float(a)], [float(b)]:
            return [a * b if sign == "*" else a + b]
    left, right = (part if len(part) == 1 else ["(", *part, ")"] for part in (first, second))
    return [*left, sign, *right]


def read_element(statement: Statement, environment: Environment) -> Element:
    """Any element but a subcircuit's instance."""
    try:
        return _read(statement, environment)
    except ExpressionError as error:
        raise statement.error(error.message, error.word, error.hint) from None


def _read(statement: Statement, environment: Environment) -> Element:
    if statement.keyword[:1] not in _SHAPES:
        kinds = " ".join(sorted([*_SHAPES, "x"])).upper()
        raise statement.refusal(f"Elements may be {kinds}. Code models and compiled models never run.")
    (name, *fields), values = _parts(statement)
    letter = name[0]
    if word := next((w for w in _REFUSED_WORDS if w in (*fields[2:3], *values)), None):
        raise statement.error(f"{word!r} cannot be used: give the values or an expression in place", word)
    if letter in "efgh" and (formula := _behaviour(statement, letter, fields, values)):
        kind = "v" if letter in "eh" else "i"
        letter, fields, values = "b", fields[:2], {kind: formula, **values}
    nodes, references = _SHAPES[letter]
    if letter == "q" and len(fields) > 4 and not find_model(environment, fields[3]):
        nodes += 1
    needs_model = letter in MODEL_TYPES and letter not in "rcl"
    if len(fields) < nodes + references + needs_model or not (fields[nodes:] or values or letter in "vi"):
        raise statement.error(
            f"{name!r} needs {nodes} nodes and then its {'model' if needs_model else 'value'}"
        )

    element = Element(environment.element(name), [environment.node(n) for n in fields[:nodes]], statement)
    if letter != name[0]:
        element = _as_behavioural(element, values)
    for key, text in values.items():
        if not key.isidentifier():
            raise statement.error(f"{key!r} is not a parameter", key)
        element.values[key] = environment.resolve(Formula(text, statement))
    for reference in fields[nodes : nodes + references]:
        element.fields.append(environment.element(reference))
        if letter != "k":
            environment.symbols.probed[environment.element(reference)] = statement
    for index, word in enumerate(fields[nodes + references :]):
        if (needs_model and index == 0) or (letter in "rcl" and find_model(environment, word)):
            element.fields.append(_card(element, word, environment))
        elif word in _WORDS.get(letter, ()):
            element.fields.append(word)
        elif letter in "bm" or (letter not in "vi" and any(isinstance(f, list) for f in element.fields)):
            raise statement.error(f"unexpected {word!r}", word)
        else:
            element.fields.append(environment.resolve(Formula(word, statement)))
    return element


def _parts(statement: Statement) -> tuple[list[str], dict[str, str]]:
    fields, values = statement.parts()
    if statement.keyword[0] in "vi" and ("dc" in values or "ac" in values):  # `dc=1` means `dc 1`.
        raw = re.sub(r"(?i)\b(dc|ac)\s*=", r"\1 ", statement.raw)
        return Statement(statement.keyword, raw, statement.file, statement.line).parts()
    return fields, values


def _as_behavioural(element: Element, values: dict[str, str]) -> Element:
    """A controlled source given by an expression. A voltage source keeps a name for `i(...)` to find."""
    if "v" in values and element.name[0] == "e":
        values["vol"] = values.pop("v")
    else:
        element.name = f"b_{element.name}"
    return element


def _behaviour(statement: Statement, letter: str, fields: list[str], values: dict[str, str]) -> str | None:
    """The expression of a controlled source written with `value` or `poly`, which is taken from `values`."""
    for key in ("value", "vol", "cur"):
        if key in values:
            return values.pop(key)
    if fields[2:3] == ["value"] and len(fields) == 4:
        return fields[3]
    if fields[2:3] != ["poly"]:
        return None
    width = 2 if letter in "eg" else 1
    inputs = int(fields[3]) if re.fullmatch("[1-9][0-9]?", "".join(fields[3:4])) else 0
    controls, coefficients = fields[4 : 4 + width * inputs], fields[4 + width * inputs :]
    if not (inputs and coefficients):
        raise statement.error("expected 'poly(N)', N inputs and the coefficients", "poly")
    probe = "v" if width == 2 else "i"
    probes = [f"{probe}({','.join(controls[i : i + width])})" for i in range(0, len(controls), width)]
    if inputs == len(coefficients) == 1:
        coefficients = ["0", *coefficients]  # A lone coefficient is the gain.
    terms = chain.from_iterable(combinations_with_replacement(probes, degree) for degree in count())
    return "+".join("*".join((f"({c})", *term)) for c, term in zip(coefficients, terms, strict=False))


def _card(element: Element, name: str, environment: Environment) -> Card:
    """The element's model. Its geometry becomes metres, since a deck has only one `.option scale`."""
    letter, statement = element.name[0], element.statement
    owner = model_owner(environment, name, statement)
    scale = option("scale", owner, environment) or 1.0
    chosen = next(iter(owner.scope.models[name].values()))
    if letter == "m":
        if not {"w", "l"} <= element.values.keys():
            raise statement.error("a transistor needs both 'w' and 'l'")
        w, length, fingers = (
            environment.fixed(element.values.get(k, [1.0]), statement) for k in ("w", "l", "nf")
        )
        if min(w, length, fingers) <= 0:
            raise statement.error("a transistor's 'w', 'l' and 'nf' must be above zero")
        chosen = choose_bin(
            owner, name, w * scale / (fingers if option("wnflag", owner) else 1), length * scale
        )
    card = read_card(owner, chosen, letter)
    geometry = {"m": _MOS_GEOMETRY, "r": _LENGTHS, "c": _LENGTHS}.get(letter, {})
    if letter == "d" and card.level == 3:
        geometry = _DIODE_GEOMETRY
        if not element.values.keys() & {"area", "w"} and "area" not in card.values:
            element.values["area"] = [1.0]
    for key in geometry.keys() & element.values.keys():
        element.values[key] = combine(element.values[key], "*", [scale ** geometry[key]])
    return card
