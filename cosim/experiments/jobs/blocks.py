"""Walks the blocks of an experiment, whatever their kinds."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cosim.datasets import SOURCES
from cosim.design import Experiment

type OnFile = Callable[[Path, object], Any]  # is given a file, and the record whose key names it


def described(value: Any, on_file: OnFile, owner: object = None) -> Any:
    """All that decides a run, as plain data. Checks decide nothing, and `on_file` stands in for each file."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Path):
        return on_file(value, owner)
    if isinstance(value, tuple | list):
        return [described(item, on_file, owner) for item in value]
    if isinstance(value, Mapping):
        return described(list(value.items()), on_file, owner)
    kind: type = type(value)
    keys = {name: described(getattr(value, name), on_file, value) for name in _deciding(kind)}
    return [kind.__name__, keys]


@cache
def _deciding(kind: type) -> list[str]:
    names = [each.name for each in fields(kind) if each.compare or "key" in each.metadata]
    return [name for name in names if not (name == "checks" and issubclass(kind, Experiment))]


def copied[Value](value: Value, on_file: OnFile = lambda path, _: path, owner: object = None) -> Value:
    """The blocks with `on_file` in place of each file, and without anything that they have read from one."""
    if isinstance(value, Path):
        return on_file(value, owner)
    if isinstance(value, tuple) and type(value) is tuple:
        return tuple(copied(item, on_file, owner) for item in value)  # type: ignore[return-value]
    if not is_dataclass(value):
        return value
    copy = object.__new__(type(value))  # It is valid already.
    for each in fields(value):
        object.__setattr__(copy, each.name, copied(getattr(value, each.name), on_file, value))
    return copy


def full_datasets(experiment: Experiment) -> set[str]:
    """Those that it names, and that do not ship with cosim."""
    return SOURCES.keys() & {getattr(each, "dataset", None) for each in _experiments_in(experiment)}


def needs_ngspice(experiment: Experiment) -> bool:
    return any(getattr(each, "fidelity", None) != "abstract" for each in _experiments_in(experiment))


def _experiments_in(experiment: Experiment) -> Iterator[Experiment]:
    """Itself, and any that it runs first, such as the training whose weights it uses."""
    yield experiment
    for name in experiment.declared():
        if isinstance(inner := getattr(experiment, name), Experiment):
            yield from _experiments_in(inner)
