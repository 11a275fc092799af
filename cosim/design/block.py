"""The base of every block: keys that are declared once and validated on construction."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Any, ClassVar

from cosim.design.kinds import Kind, Name
from cosim.errors import InputError, Location, suggestion


@dataclass(frozen=True)
class Key:
    kind: Kind
    meaning: str
    default: Any

    @property
    def required(self) -> bool:
        return self.default is MISSING


def key(kind: Kind, meaning: str, default: Any = MISSING) -> Any:
    """Declare a field as a key of the design language. Without a default it is required."""
    return field(default=default, metadata={"key": Key(kind, meaning, default)})


@dataclass(frozen=True, kw_only=True)
class Record:
    """A set of keys. `locations` says where each was written, and under "" where the record was."""

    keyword: ClassVar[str]
    locations: Mapping[str, Location] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    @cache
    def declared(cls) -> Mapping[str, Key]:
        return {each.name: each.metadata["key"] for each in fields(cls) if "key" in each.metadata}

    @classmethod
    def key(cls, name: str, location: Location | None = None) -> Key:
        """The declaration of a key that can be written as `name = value`."""
        keys = {each: key for each, key in cls.declared().items() if key.kind.assignable}
        if name not in keys:
            raise InputError(f"{cls.keyword} has no key '{name}'", location, suggestion(name, keys))
        return keys[name]

    @property
    def title(self) -> str:
        return self.keyword

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            self._store(name, declared.kind)
        self._validate()

    def _store(self, name: str, kind: Kind) -> None:
        try:
            object.__setattr__(self, name, kind.validate(getattr(self, name)))
        except InputError as error:
            raise self.error(name, f"'{name}' {error.message}", error.hint) from None

    def _validate(self) -> None:
        """Apply the rules that concern several keys. Each key is already valid on its own."""

    def error(self, key: str, message: str, hint: str | None = None) -> InputError:
        """An error that points at `key`, or at the block if that key was left at its default."""
        return InputError(f"{self.title}: {message}", self.locations.get(key) or self.locations.get(""), hint)


@dataclass(frozen=True, kw_only=True)
class Block(Record):
    """A named record. A block that is built without a name takes its keyword as one."""

    keyword = "block"

    name: str = ""

    @property
    def title(self) -> str:
        return f"{self.keyword} '{self.name}'"

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self.keyword)
        self._store("name", Name())
        super().__post_init__()
