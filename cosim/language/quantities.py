"""Numbers with dimensions. They are decimal until a key takes them, so `3 * 0.1 V` is exactly `300 mV`."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from unicodedata import normalize

from cosim.design.kinds import AnyQuantity, Number
from cosim.design.units import DECIMALS, PREFIXES, UNITS, Dimension
from cosim.errors import InputError, Location, suggestion
from cosim.language.nodes import Literal, Node

_PLAIN, _KELVIN, _CELSIUS = (UNITS[symbol].dimension for symbol in ("", "K", "degC"))
_ZERO_CELSIUS = Decimal("273.15")
_SYNONYMS = {"μ": "u", "Ohm": "ohm", "Ω": "ohm", "°C": "degC", "°": "deg"}
_SPELLINGS = {symbol: (symbol, unit.exponent) for symbol, unit in UNITS.items()} | {
    prefix + symbol: (symbol, exponent)
    for symbol, unit in UNITS.items()
    for prefix, exponent in PREFIXES.items()
    if unit.takes_prefix
}
_SECONDS = {"minute": 60, "hour": 3600, "day": 86_400, "year": 31_557_600}
# What a bare suffix means in SPICE, which ignores case.
_SPICE_PREFIXES = {prefix.lower(): prefix for prefix in PREFIXES} | {"m": "m", "meg": "M"}
_UNITS_THAT_SPICE_READS_AS_PREFIXES = ("m", "K", "F")
_OPERATIONS = {"+": DECIMALS.add, "-": DECIMALS.subtract, "*": DECIMALS.multiply, "/": DECIMALS.divide}


@dataclass(frozen=True)
class Quantity(Node):
    """Without a `dimension` it is a number from Python, which fits any key.

    `literal` is its spelling, unless it was computed. `spice_like` is any part such as `1m` or `10K`.
    """

    value: Decimal
    dimension: Dimension | None
    literal: Literal | None = None
    spice_like: Literal | None = None

    def __post_init__(self) -> None:
        if not math.isfinite(self.value):
            raise InputError("this number is not finite, or is too large", self.at)


def _symbol(literal: Literal) -> str:
    symbol = normalize("NFKC", literal.unit)
    for synonym, usual in _SYNONYMS.items():
        symbol = symbol.replace(synonym, usual)
    return symbol


def _respell(literal: Literal, unit: str | None) -> str | None:
    """A hint with what the user probably meant, for a key in `unit`. None stands for an unknown unit."""
    symbol, number = _symbol(literal), literal.number
    if not symbol:
        return f"Write {number} {unit}."
    prefix = _SPICE_PREFIXES.get(symbol.lower())
    if prefix and (unit is None or UNITS[unit].takes_prefix or not unit):

        def spell(prefix: str) -> str:
            if unit == "":
                return f"{DECIMALS.create_decimal(number).scaleb(PREFIXES[prefix], DECIMALS):f}"[:40]
            return f"{number} {prefix}{unit or 'ohm'}"

        start = "Write" if unit is not None else "Add the unit, as in"
        if symbol == "M":
            return f"{start} {spell('M')} for mega, or {spell('m')} for milli, which is what SPICE's M means."
        return f"{start} {spell(prefix)}."
    fitting = [spelling for spelling, (base, _) in _SPELLINGS.items() if spelling and unit in (None, base)]
    meant = symbol.lower().replace("meg", "m")
    alike = [each for each in fitting if each.lower() in (meant, meant.replace("ohms", "ohm"))]
    if alike:
        return f"Did you mean {' or '.join(f'{number} {each}' for each in alike)}? Units are case-sensitive."
    known = [unit] if unit else [*filter(None, UNITS)]
    return suggestion(symbol, [*known, *_SECONDS] if "s" in known else known) if unit != "" else None


def read_literal(literal: Literal, unit: str | None) -> Quantity:
    """`unit` is that of the key, if there is one, and only improves the hints."""
    symbol = _symbol(literal)
    if seconds := _SECONDS.get(symbol.removesuffix("s")):
        value = DECIMALS.multiply(DECIMALS.create_decimal(literal.number), seconds)
        return Quantity(literal.at, value, UNITS["s"].dimension, literal)
    if symbol not in _SPELLINGS:
        problem = "is a prefix without a unit" if symbol.lower() in _SPICE_PREFIXES else "is not a known unit"
        raise InputError(f"'{literal.unit}' {problem}", literal.at, _respell(literal, unit))
    base, exponent = _SPELLINGS[symbol]
    value = DECIMALS.create_decimal(literal.number).scaleb(exponent, DECIMALS)
    spice_like = symbol in _UNITS_THAT_SPICE_READS_AS_PREFIXES and not literal.spaced
    return Quantity(literal.at, value, UNITS[base].dimension, literal, literal if spice_like else None)


def negate(quantity: Quantity) -> Quantity:
    return replace(quantity, value=DECIMALS.minus(quantity.value), literal=None)


def calculate(operator: str, left: Quantity, right: Quantity, at: Location) -> Quantity:
    first, second = left.dimension or _PLAIN, right.dimension or _PLAIN
    if _CELSIUS in (first, second):
        dimension = _celsius_result(operator, first, second, at)
    elif operator in "*/":
        dimension = first * second if operator == "*" else first / second
    elif first == second:
        dimension = first
    else:
        raise InputError(f"'{operator}' cannot combine {first} with {second}", at)
    if operator == "/" and not right.value:
        raise InputError("division by zero", right.at)
    value = _OPERATIONS[operator](left.value, right.value)
    return Quantity(at, value, dimension, spice_like=left.spice_like or right.spice_like)


def _celsius_result(operator: str, first: Dimension, second: Dimension, at: Location) -> Dimension:
    if (operator, first, second) == ("-", _CELSIUS, _CELSIUS):
        return _KELVIN
    if (operator in "+-" and second == _KELVIN) or (operator == "+" and first == _KELVIN):
        return _CELSIUS
    hint = "Write a change of temperature in kelvin, as in 27 degC + 10 K."
    raise InputError(f"'{operator}' has no meaning for this temperature in degC", at, hint)


def to_float(quantity: Quantity, kind: Number) -> float:
    """The value that a key of this kind stores. An error's message reads on from the key's name."""
    value, dimension = quantity.value, quantity.dimension
    if isinstance(kind, AnyQuantity):
        if literal := quantity.spice_like:
            hint = f"For the unit, write {literal.number} {literal.unit}. For SPICE's prefix: "
            hint += str(_respell(literal, None))
            raise InputError(f"has the ambiguous value {literal.number}{literal.unit}", hint=hint)
        return float(DECIMALS.add(value, _ZERO_CELSIUS) if dimension == _CELSIUS else value)
    if kind.unit == "degC" and dimension == _KELVIN:
        return float(DECIMALS.subtract(value, _ZERO_CELSIUS))
    if dimension not in (None, UNITS[kind.unit].dimension):
        spelling = _respell(quantity.literal, kind.unit) if quantity.literal else None
        raise InputError(f"must be {kind.noun}, not {dimension}", hint=spelling)
    return float(value)
