"""`.model` cards: the choice of a bin, and the card with its values worked out."""

import re
from dataclasses import dataclass
from functools import lru_cache
from textwrap import wrap

from cosim.errors import suggestion
from cosim.models.spice.definitions import Formula
from cosim.models.spice.environment import Environment, value_text
from cosim.models.spice.expressions import Token
from cosim.models.spice.statements import Statement

BIN_TOLERANCE = 1e-9  # metres, as in ngspice

# The model types that each kind of element may use. None of them reads a file or loads code.
MODEL_TYPES = {
    "m": ("nmos", "pmos"),
    "d": ("d",),
    "q": ("npn", "pnp"),
    "j": ("njf", "pjf"),
    "r": ("r", "res"),
    "c": ("c",),
    "l": ("l",),
    "s": ("sw",),
    "w": ("csw",),
}
# The MOS levels built into ngspice. It would replace any other by a default model.
_MOS_LEVELS = (1, 2, 3, 4, 5, 6, 8, 9, 10, 14, 44, 45, 49, 54, 55, 56, 57, 58, 60, 68, 73)
_BSIM3_LEVELS, _BSIM4_LEVELS = (8, 49), (14, 54)
_LABELS = ("mfg", "type")
_LIMITS = ("wmin", "wmax", "lmin", "lmax")


@dataclass(frozen=True)
class Card:
    """A model with its parameters resolved."""

    name: str
    type: str
    level: float
    values: dict[str, str]
    owner: Environment
    is_open: bool  # It depends on an instance's parameters, so it cannot leave its subcircuit.

    @property
    def has_delvto(self) -> bool:
        """Whether an instance can shift its threshold."""
        old = self.values.get("version", "3.3") < "3.2"
        return self.level in _BSIM4_LEVELS or (self.level in _BSIM3_LEVELS and not old)

    def text(self, name: str) -> str:
        words = " ".join(f"{key}={value.replace(' ', '')}" for key, value in self.values.items())
        lines = wrap(words, 108, break_long_words=False, break_on_hyphens=False)
        return "\n+ ".join([f".model {name} {self.type}", *lines])


@lru_cache(maxsize=2048)
def _parts(statement: Statement) -> tuple[list[str], dict[str, str]]:
    fields, values = statement.parts()
    if len(fields) != 3:
        raise statement.error("expected '.model NAME TYPE NAME=VALUE ...'", fields[-1])
    return fields, values


def find_model(environment: Environment, name: str) -> Environment | None:
    """The instance whose scope defines the model."""
    return next((level for level in environment.outwards() if name in level.scope.models), None)


def model_owner(environment: Environment, name: str, user: Statement) -> Environment:
    """As `find_model`, for a model that `user` needs."""
    if owner := find_model(environment, name):
        return owner
    known = (known for level in environment.outwards() for known in level.scope.models)
    raise user.error(f"unknown model {name!r}", name, suggestion(name, known))


def model_type(statement: Statement) -> str:
    return _parts(statement)[0][2]


def option(name: str, *environments: Environment) -> float | None:
    """An `.option` of the first of these instances whose file sets it."""
    for environment in environments:
        if formula := environment.scope.options.get(name):
            return environment.number(formula)
    return None


def choose_bin(owner: Environment, name: str, w: float, length: float) -> Statement:
    """The card that covers a size in metres. On a shared edge the first one wins, as in ngspice."""
    bins = owner.scope.models[name]
    ranges = []
    for statement in [bins[name]] if name in bins else bins.values():
        values = _parts(statement)[1]
        limits = [
            owner.number(Formula(values.get(key, str(int("max" in key))), statement)) for key in _LIMITS
        ]
        edges = zip((w, length), limits[::2], limits[1::2], strict=True)
        if all(low - BIN_TOLERANCE < size < high + BIN_TOLERANCE for size, low, high in edges):
            return statement
        ranges.append(limits)
    low_w, high_w, low_l, high_l = (
        f"{pick(column) * 1e6:g}"
        for pick, column in zip((min, max) * 2, zip(*ranges, strict=True), strict=True)
    )
    raise statement.error(
        f"no bin of the model {name!r} covers W = {w * 1e6:g} um, L = {length * 1e6:g} um",
        hint=f"Its bins lie within W = {low_w} to {high_w} um and L = {low_l} to {high_l} um.",
    )


def read_card(owner: Environment, statement: Statement, letter: str) -> Card:
    """The card of `statement`, for an element of the kind `letter`."""
    (_, name, kind), written = _parts(statement)
    if kind not in MODEL_TYPES[letter]:
        hint = f"An element '{letter}' takes a model of type {' or '.join(MODEL_TYPES[letter])}."
        raise statement.error(f"a model of type {kind!r} cannot be used here", kind, hint)
    level = owner.number(Formula(written.get("level", "1"), statement))
    if letter == "m" and level not in _MOS_LEVELS:
        raise statement.error(f"ngspice has no built-in MOS model of level {level:g}", "level")
    values: dict[str, str] = {}
    used: list[Token] = []
    for key, text in written.items():
        if not key.isidentifier():
            raise statement.error(f"{key!r} is not a model parameter", key)
        if key == "version" and re.fullmatch(r"[0-9.]+", text):
            values[key] = text
        elif key not in _LABELS:
            used += (tokens := owner.resolve(Formula(text, statement)))
            values[key] = value_text(tokens)
    if "level" in values:
        values["level"] = value_text([level])
    if letter not in "sw" and "tnom" not in values and (tnom := option("tnom", owner)) is not None:
        values["tnom"] = value_text([tnom])
    return Card(name, kind, level, values, owner, bool(owner.symbols.open_among(used)))
