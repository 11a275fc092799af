"""The kinds of value that a key can hold. Each validates a value and describes itself."""

import math
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from reprlib import repr as brief
from typing import Any, ClassVar, TypeGuard

from cosim.design.units import UNITS, format_quantity
from cosim.errors import InputError, suggestion

MAX_NAME_LENGTH = 200


def is_finite_number(value: Any) -> TypeGuard[float]:
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:
        return False


def indefinite(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


class Kind(ABC):
    assignable: ClassVar[bool] = True

    @property
    def inner(self) -> Kind:
        """The kind of a value that is not `none`."""
        return self

    @abstractmethod
    def describe(self) -> str:
        """What a value must be, as a noun phrase."""

    @abstractmethod
    def validate(self, value: Any) -> Any:
        """The value in its stored form. The message of an `InputError` reads on from the key's name."""

    def refuse(self, shown: str, hint: str | None = None) -> InputError:
        return InputError(f"must be {self.describe()}, not {shown}", hint=hint)


@dataclass(frozen=True)
class Number(Kind):
    """A finite float in `unit`, which is a key of `UNITS`."""

    unit: str = ""
    above: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def noun(self) -> str:
        return "a share (%)" if self.unit == "%" else str(UNITS[self.unit].dimension)

    def describe(self) -> str:
        bounds = {"above": self.above, "at least": self.at_least, "at most": self.at_most}
        words = [f"{word} {self.show(bound)}" for word, bound in bounds.items() if bound is not None]
        return f"{self.noun}, {' and '.join(words)}" if words else self.noun

    def show(self, value: float) -> str:
        return format_quantity(value, self.unit, digits=12)

    def allows(self, value: float) -> bool:
        return (
            (self.above is None or value > self.above)
            and (self.at_least is None or value >= self.at_least)
            and (self.at_most is None or value <= self.at_most)
        )

    def validate(self, value: Any) -> float:
        if not is_finite_number(value):
            raise self.refuse(brief(value))
        number = float(value)
        if self.allows(number):
            return number
        if self.unit == "%" and self.allows(number / 100):
            hint = f"For a percentage, write {format_quantity(number)} %."
            raise self.refuse(self.show(number), hint)
        raise self.refuse(self.show(number))


@dataclass(frozen=True)
class Count(Number):
    at_least: float = 1
    at_most: float = 10**9

    @property
    def noun(self) -> str:
        return "a whole number"

    def validate(self, value: Any) -> int:
        number = super().validate(value)
        if not number.is_integer():
            raise self.refuse(repr(number))
        return int(number)


SEED = Count(at_least=0, at_most=2**32 - 1)


@dataclass(frozen=True)
class AnyQuantity(Number):
    """A number whose dimension only a device model knows."""

    @property
    def noun(self) -> str:
        return "a number in any unit"


@dataclass(frozen=True)
class Choice(Kind):
    words: tuple[str, ...]

    def describe(self) -> str:
        return f"one of {', '.join(self.words)}"

    def validate(self, value: Any) -> str:
        if not isinstance(value, str) or value not in self.words:
            raise self.refuse(brief(value), suggestion(str(value), self.words))
        return value


@dataclass(frozen=True)
class Name(Kind):
    """A word that is safe in a netlist and in a file name."""

    pattern: str = r"[A-Za-z_][A-Za-z0-9_]*"
    rule: str = "letters, digits and _, with no digit first"

    def describe(self) -> str:
        return f"a name ({self.rule})"

    def validate(self, value: Any) -> str:
        if not isinstance(value, str) or not re.fullmatch(self.pattern, value):
            raise self.refuse(brief(value))
        if len(value) > MAX_NAME_LENGTH:
            raise InputError(f"is longer than the limit of {MAX_NAME_LENGTH} characters")
        return value


SPICE_NAME = Name(r"[A-Za-z0-9_][A-Za-z0-9_.\-]*", "letters, digits and _, and after the first also . and -")


@dataclass(frozen=True)
class File(Kind):
    """An existing file, stored as an absolute path."""

    def describe(self) -> str:
        return 'a file("path")'

    def validate(self, value: Any) -> Path:
        if not isinstance(value, str | Path):
            raise self.refuse(brief(value))
        try:
            path = Path(value).resolve()
            if path.is_file():
                return path
            neighbours = [other.name for other in path.parent.glob("*") if other.is_file()]
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"names a file that cannot be read: {error}") from None
        problem = "is not a file" if path.exists() else "does not exist"
        alike = [name for name in neighbours if Path(name).suffix.lower() == path.suffix.lower()]
        raise InputError(f"names {path}, which {problem}", hint=suggestion(path.name, alike))


@dataclass(frozen=True)
class Maybe(Kind):
    """A value, or `none`."""

    kind: Kind

    @property
    def inner(self) -> Kind:
        return self.kind

    def describe(self) -> str:
        return f"{self.kind.describe()}, or none"

    def validate(self, value: Any) -> Any:
        return None if value is None else self.kind.validate(value)


@dataclass(frozen=True)
class ListOf(Kind):
    """A tuple. With `single`, a design file may give one item without the brackets around it."""

    item: Kind
    shortest: int
    longest: int
    single: bool = False

    def describe(self) -> str:
        length = self.longest if self.shortest == self.longest else f"{self.shortest} to {self.longest}"
        if self.single:
            return f"{self.item.describe()}; or a list of up to {self.longest} of those"
        return f"a list of {length} items, each {self.item.describe()}"

    def validate(self, value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple):
            raise self.refuse(brief(value))
        if not self.shortest <= len(value) <= self.longest:
            raise self.refuse(f"a list of {len(value)}")
        return tuple(self.item.validate(item) for item in value)


@dataclass(frozen=True)
class Spread(Kind):
    """Pairs of a model's parameter and the standard deviation of its logarithm."""

    keyword: ClassVar[str] = "lognormal"
    sigma: ClassVar[Number] = Number("%", at_least=0, at_most=3)

    def describe(self) -> str:
        return f"{self.keyword}(PARAMETER = SHARE, ...)"

    def validate(self, value: Any) -> tuple[tuple[str, float], ...]:
        try:
            pairs = dict(value).items()
        except TypeError, ValueError:
            raise self.refuse(brief(value)) from None
        return tuple(sorted((Name().validate(name), self.sigma.validate(sigma)) for name, sigma in pairs))


@dataclass(frozen=True)
class Instance(Kind):
    """An object of class `of`, which validated itself when it was built."""

    of: type[Any]

    def describe(self) -> str:
        return f"a {self.of.__name__}"

    def validate(self, value: Any) -> Any:
        if not isinstance(value, self.of):
            raise InputError(f"must be a {self.of.__name__} object, not {brief(value)}")
        return value


@dataclass(frozen=True)
class Reference(Instance):
    """Another block. With `implied`, a file that leaves the key out gets its only block of that kind."""

    implied: bool = False

    def describe(self) -> str:
        return f"the name of {indefinite(self.of.keyword)} block".replace("block block", "block")


@dataclass(frozen=True)
class ReferenceOrFile(Reference):
    """Another block, or a file that stands for what that block gives."""

    def describe(self) -> str:
        return f"{super().describe()}, or {File().describe()}"

    def validate(self, value: Any) -> Any:
        return value if isinstance(value, self.of) else File().validate(value)


@dataclass(frozen=True)
class Part(Instance):
    """A record that is written in place, such as `nmos(w = 1 um, l = 0.15 um)`, or one of `subclasses`."""

    subclasses: tuple[type[Any], ...] | None = None

    @property
    def options(self) -> dict[str, type[Any]]:
        return {each.keyword: each for each in ((self.of,) if self.subclasses is None else self.subclasses)}

    def describe(self) -> str:
        if self.subclasses is not None:
            return f"one of {', '.join(f'{keyword}(...)' for keyword in self.options)}"
        return f"{self.of.keyword}({', '.join(f'{name} = ...' for name in self.of.declared())})"
