"""Overrides from `--set` and from Python."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from cosim.design import BLOCKS, kinds
from cosim.design.block import Key
from cosim.design.device import Model
from cosim.errors import InputError, Location, suggestion
from cosim.language.nodes import NONE, Call, Declaration, Entry, Items, Node, Setting, SiNumber, Text, Word
from cosim.language.params import Params
from cosim.language.spelling import write_value
from cosim.language.syntax import Reader

type Settings = Mapping[str, object] | Iterable[str]

_DEEPEST_LIST = 8


def parse_text(text: str, start: str) -> Any:
    return Reader(text.strip(), "--set", Path.cwd()).parse(start)


def read_settings(settings: Settings) -> tuple[Setting, ...]:
    if isinstance(settings, Mapping):
        return tuple(_from_pair(target, value) for target, value in settings.items())
    return tuple(
        parse_text(text, "setting") for text in ([settings] if isinstance(settings, str) else settings)
    )


def _from_pair(target: str, value: object) -> Setting:
    if isinstance(value, str):
        return parse_text(f"{target}={value}", "setting")
    at = Location("--set", 1, len(target) + 2, f"{target}={brief(value)}")
    setting = parse_text(f"{target}={NONE}", "setting")
    words = tuple(replace(word, at=replace(at, column=word.at.column)) for word in setting.target)
    return Setting(words[0].at, words, _from_python(value, at))


def _from_python(value: object, at: Location, depth: int = 0) -> Node:
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case None:
            return Word(at, NONE)
        case str():
            return parse_text(value, "sum")
        case Path():
            return Call(at, "file", (Text(at, str(value), Path.cwd()),))
        case _ if kinds.is_finite_number(value):
            return SiNumber(at, float(value))
        case list() | tuple() if depth < _DEEPEST_LIST:
            return Items(at, tuple(_from_python(item, at, depth + 1) for item in value))
    raise InputError(
        f"a setting must be text, a finite number, a path, a list or None, not {brief(value)}", at
    )


def find_block(name: Word, declarations: Mapping[str, Declaration]) -> Declaration:
    if name.text in declarations:
        return declarations[name.text]
    of_that_kind = [block.name for block in declarations.values() if block.keyword == name.text]
    hint = suggestion(name.text, of_that_kind or declarations)
    raise InputError(f"there is no block named '{name.text}'", name.at, hint)


def require_param(name: Word, params: Collection[str], declarations: Mapping[str, Declaration]) -> None:
    if name.text not in params:
        owners = [b.name for b in declarations.values() if name.text in BLOCKS[b.keyword].declared()]
        hint = suggestion(name.text, params) or "A key is written as 'block.key'."
        hint = f"Did you mean '{owners[0]}.{name.text}'?" if owners else hint
        raise InputError(f"there is no param named '{name.text}'", name.at, hint)


def in_force(settings: Iterable[Setting]) -> dict[str, Setting]:
    """By target and in order, without those that a later one replaces."""
    kept: dict[str, Setting] = {}
    for setting in settings:
        kept = {name: each for name, each in kept.items() if not covers(setting.name, name)}
        kept[setting.name] = setting
    return kept


def covers(whole: str, target: str) -> bool:
    """Whether `target` is `whole` or a part of it."""
    return f"{target}.".startswith(f"{whole}.")


def set_key(block: Declaration, setting: Setting, params: Params) -> Declaration:
    """The block with `block.key` replaced, or a part of it at any depth."""
    names, value = setting.target[1:], setting.value
    calls, _ = follow(block, names, params)
    for depth, call in reversed(list(enumerate(calls))):
        value = replace(call, at=names[depth].at, entries=_with(call.entries, names[depth + 1], value))
    return replace(block, entries=_with(block.entries, names[0], value))


def _with(entries: tuple[Entry, ...], name: Word, value: Node) -> tuple[Entry, ...]:
    """Only the first entry of that name is replaced, so a duplicate in the file is still reported."""
    index = next((i for i, entry in enumerate(entries) if entry.name == name.text), len(entries))
    return (*entries[:index], Entry(name.at, name.text, value), *entries[index + 1 :])


def follow(block: Declaration, names: Sequence[Word], params: Params) -> tuple[list[Call], kinds.Kind]:
    """The present value of each name but the last, which is a call, and the kind of the last."""
    key, entries = BLOCKS[block.keyword].key(names[0].text, names[0].at), block.entries
    calls: list[Call] = []
    for name, part in pairwise(names):
        calls.append(call := _current_call(entries, name, key, params))
        kind, entries = key.kind.inner, call.entries
        if not isinstance(kind, kinds.Part):
            key = Key(kinds.AnyQuantity() if isinstance(kind, Model) else kinds.Spread.sigma, "", None)
        elif call.name in kind.options:
            key = kind.options[call.name].key(part.text, part.at)
        else:
            hint = suggestion(call.name, kind.options)
            raise InputError(f"'{name.text}' must be {kind.describe()}, not '{call.name}'", call.at, hint)
    return calls, key.kind


def _current_call(entries: tuple[Entry, ...], name: Word, key: Key, params: Params) -> Call:
    kind = key.kind.inner
    if not isinstance(kind, kinds.Part | kinds.Spread | Model):
        hint = "Set a block's keys through its own name." if isinstance(kind, kinds.Reference) else None
        raise InputError(f"'{name.text}' has no parts to set", name.at, hint)
    written = next((entry.value for entry in entries if entry.name == name.text), None)
    if written is None and not key.required:
        written = parse_text(write_value(key.kind, key.default), "sum")
    value = params.evaluate(written) if written else None
    if isinstance(value, Word) and isinstance(kind, kinds.Spread):
        return Call(value.at, kind.keyword)
    if isinstance(value, Word) and value.text != NONE:
        return Call(value.at, value.text)
    if not isinstance(value, Call):
        hint = f"Set all of it, as {kind.describe()}."
        raise InputError(f"'{name.text}' has no value whose part could be set", name.at, hint)
    return value
