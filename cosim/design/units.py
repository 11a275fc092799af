"""Units, their dimensions, and how a quantity is shown."""

import math
from dataclasses import dataclass
from decimal import Context, Decimal
from operator import add, sub

DECIMALS = Context(prec=34, traps=[])

# Degrees Celsius, angles and decibels are bases of their own, so that none passes for another kind of number.
_BASES = ("V", "A", "s", "m", "K", "degC", "deg", "dB")


@dataclass(frozen=True)
class Dimension:
    """The power of each base unit."""

    powers: tuple[int, ...]

    def __mul__(self, other: Dimension) -> Dimension:
        return Dimension(tuple(map(add, self.powers, other.powers, strict=True)))

    def __truediv__(self, other: Dimension) -> Dimension:
        return Dimension(tuple(map(sub, self.powers, other.powers, strict=True)))

    def __str__(self) -> str:
        for symbol, unit in UNITS.items():
            if unit.dimension == self:
                return f"{unit.noun} ({symbol})" if symbol else unit.noun
        powers = zip(_BASES, self.powers, strict=True)
        return "a quantity in " + " ".join(b if p == 1 else f"{b}^{p}" for b, p in powers if p)


@dataclass(frozen=True)
class Unit:
    """`exponent` is the power of ten that takes a number in this unit to the stored value."""

    noun: str
    dimension: Dimension
    takes_prefix: bool = True
    exponent: int = 0


def _dimension(**powers: int) -> Dimension:
    return Dimension(tuple(powers.get(base, 0) for base in _BASES))


UNITS = {
    "": Unit("a plain number", _dimension(), takes_prefix=False),
    "%": Unit("a share", _dimension(), takes_prefix=False, exponent=-2),
    "V": Unit("a voltage", _dimension(V=1)),
    "A": Unit("a current", _dimension(A=1)),
    "ohm": Unit("a resistance", _dimension(V=1, A=-1)),
    "S": Unit("a conductance", _dimension(V=-1, A=1)),
    "F": Unit("a capacitance", _dimension(V=-1, A=1, s=1)),
    "s": Unit("a time", _dimension(s=1)),
    "Hz": Unit("a frequency", _dimension(s=-1)),
    "m": Unit("a length", _dimension(m=1)),
    "W": Unit("a power", _dimension(V=1, A=1)),
    "J": Unit("an energy", _dimension(V=1, A=1, s=1)),
    "K": Unit("a temperature", _dimension(K=1)),
    "degC": Unit("a temperature", _dimension(degC=1), takes_prefix=False),
    "deg": Unit("an angle", _dimension(deg=1), takes_prefix=False),
    "dB": Unit("a level", _dimension(dB=1), takes_prefix=False),
}

PREFIXES = {"a": -18, "f": -15, "p": -12, "n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12}
_PREFIX_OF = {exponent: prefix for prefix, exponent in PREFIXES.items()}


def format_quantity(value: float, unit: str = "", digits: int | None = 4) -> str:
    """A stored value as the language spells it: `20 uS`, or `84 %` for 0.84.

    `unit` is a key of `UNITS`. Whole plain numbers are never rounded. With `digits=None` nothing is, and the
    text reads back as the same float.
    """
    if not math.isfinite(value):
        return f"{value} {unit}".rstrip()
    exact = digits is None or (not unit and value == int(value))
    number = Decimal(repr(float(value)) if exact else f"{value:.{digits}g}")
    number = number.scaleb(-UNITS[unit].exponent, DECIMALS)
    exponent = 3 * (number.adjusted() // 3)
    if number and UNITS[unit].takes_prefix and exponent in _PREFIX_OF:
        number, unit = number.scaleb(-exponent, DECIMALS), _PREFIX_OF[exponent] + unit
    number = number.normalize(DECIMALS)
    return f"{number:{'f' if -6 <= number.adjusted() < 15 else 'e'}} {unit}".rstrip()
