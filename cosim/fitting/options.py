"""What a fit may be told, as text in the design language or as numbers in SI units."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from cosim.design import ModelSource, kinds
from cosim.design.device import Model
from cosim.design.kinds import AnyQuantity, ListOf, Name, Number
from cosim.design.pulse import DURATION, VOLTAGE
from cosim.errors import InputError, suggestion
from cosim.language.convert import Converter
from cosim.language.params import Params
from cosim.language.syntax import Reader

_COMMON = "name sheet unit seed cell cycle"
_MODEL = "model free state state_range temperature"
_READINGS = "conductance resistance current voltage read"
_PULSES = "pulse amplitude reset_amplitude width"
OPTIONS_OF = {
    "iv": f"{_COMMON} {_MODEL} max_misfit voltage current held_at series up_to".split(),
    "pulses": f"{_COMMON} {_MODEL} {_READINGS} {_PULSES} max_misfit window table".split(),
    "retention": f"{_COMMON} {_READINGS} max_misfit time".split(),
    "spread": f"{_COMMON} {_READINGS} max_misfit time level target".split(),
}
SPREAD_MISFIT = 0.3  # A block keeps the variance of a spread whatever its shape, so more passes.
ROLES = (
    "voltage",
    "current",
    "conductance",
    "resistance",
    "time",
    "pulse",
    "cell",
    "cycle",
    "level",
    "target",
)
_KINDS: dict[str, kinds.Kind] = {
    "name": Name(),
    "seed": kinds.SEED,
    "model": Model(),
    "free": ListOf(Name(), 0, 32),
    "state": ListOf(Name(), 1, 8),
    "state_range": ListOf(ListOf(AnyQuantity(), 2, 2), 1, 8, single=True),
    "held_at": AnyQuantity(),
    "temperature": Number("degC", above=-273.15, at_most=1000),
    "max_misfit": Number("%", above=0, at_most=10),
    "read": VOLTAGE,
    "series": Number("ohm", at_least=0),
    "up_to": Number("V", above=0),
    "window": ListOf(Number("S", above=0, at_most=1), 2, 2),
    "amplitude": VOLTAGE,
    "reset_amplitude": VOLTAGE,
    "width": DURATION,
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """`columns` holds the columns that were named for each role."""

    name: str
    columns: Mapping[str, str] = field(default_factory=dict)
    unit: tuple[str, ...] = ()
    sheet: str | None = None
    seed: int = 0
    model: ModelSource | None = None
    free: tuple[str, ...] | None = None
    state: tuple[str, ...] = ()
    state_range: tuple[tuple[float, float], ...] = ()
    held_at: float | None = None
    temperature: float = 27.0
    max_misfit: float = 0.1
    read: float | None = None
    series: float = 0.0
    up_to: float | None = None
    window: tuple[float, float] | None = None
    table: bool = False
    amplitude: float | None = None
    reset_amplitude: float | None = None
    width: float | None = None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def read_options(kind: str, given: Mapping[str, Any]) -> Options:
    if kind not in OPTIONS_OF:
        raise InputError(f"There is no kind of fit named '{kind}'.", hint=suggestion(str(kind), OPTIONS_OF))
    values: dict[str, Any] = {"name": kind, "columns": {}}
    if kind == "spread":
        values["max_misfit"] = SPREAD_MISFIT
    for name, value in given.items():
        if value is None or value is False:
            continue
        if name not in OPTIONS_OF[kind]:
            hint = suggestion(flag(name), map(flag, OPTIONS_OF[kind]))
            raise InputError(f"'fit {kind}' has no option {flag(name)}.", hint=hint)
        if name in ROLES:
            values["columns"][name] = _joined(value)
        elif name == "unit":
            values[name] = tuple(word.strip() for word in _joined(value).split(","))
        else:
            values[name] = _value(name, value) if name in _KINDS else value
    for name in ("read", "amplitude", "reset_amplitude"):
        if values.get(name) == 0:
            raise InputError(f"{flag(name)} cannot be 0 V.")
    if (window := values.get("window")) and window[0] >= window[1]:
        raise InputError("--window must be LOW,HIGH with LOW below HIGH.")
    return Options(**values)


def _joined(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple | range) else str(value)


def _value(name: str, value: Any) -> Any:
    kind = _KINDS[name]
    if name == "model" and (isinstance(value, PathLike) or re.search(r"\.\w+$", str(value))):
        value = ModelSource(Path(fspath(value)))
    if isinstance(value, str) and name != "name":
        listed = isinstance(kind, ListOf) and not value.lstrip().startswith("[")
        node = Reader(f"[{value}]" if listed else value.strip(), flag(name), Path.cwd()).parse("sum")
        return Converter(Params({}), {}).value(kind, node, flag(name))
    try:
        return kind.validate(value)
    except InputError as error:
        raise InputError(f"{flag(name)} {error.message}", hint=error.hint) from None
