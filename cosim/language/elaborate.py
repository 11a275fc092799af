"""From parsed statements to a `Design`, as a list of passes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cosim.design import BLOCKS, Block, Design, Device, Experiment, Process
from cosim.design.experiment import Checks
from cosim.errors import InputError, Location, suggestion
from cosim.language.convert import Converter
from cosim.language.nodes import NONE, Declaration, Param, Setting, SiNumber, Word
from cosim.language.params import Params
from cosim.language.settings import set_key

Declarations = dict[str, Declaration]


@dataclass(frozen=True)
class Source:
    """All that a design is elaborated from. Later settings win."""

    path: Path
    statements: tuple[Param | Declaration, ...]
    settings: tuple[Setting, ...]


def elaborate(source: Source, previous: Design | None = None) -> Design:
    """Devices that are unchanged from `previous` are not compiled again."""
    params, declarations = _declare_names(source)
    _imply_process(source, params, declarations)
    _set_params(source, params, declarations)
    values = Params(params)
    _set_keys(source, values, declarations)
    blocks = _build_blocks(values, declarations)
    _compile_devices(blocks, previous)
    return Design(path=source.path, blocks=blocks, source=source)


def _declare_names(source: Source) -> tuple[dict[str, Param], Declarations]:
    names: dict[str, Param | Declaration] = {}
    for statement in source.statements:
        if isinstance(statement, Declaration) and statement.keyword not in BLOCKS:
            hint = suggestion(statement.keyword, BLOCKS)
            raise InputError(f"'{statement.keyword}' is not a kind of block", statement.at, hint)
        if statement.name == NONE:
            raise InputError(f"the name '{NONE}' is reserved", statement.at)
        first = names.setdefault(statement.name, statement)
        if first is not statement:
            raise InputError(f"'{first.name}' is defined twice", statement.at, f"The first is at {first.at}.")
    declarations = {name: each for name, each in names.items() if isinstance(each, Declaration)}
    if not declarations:
        hint = "'cosim example quickstart' writes a design to start from."
        raise InputError(f"{source.path} defines no blocks", hint=hint)
    return {name: each for name, each in names.items() if isinstance(each, Param)}, declarations


def _imply_process(source: Source, params: dict[str, Param], declarations: Declarations) -> None:
    name = Process.keyword
    if any(block.keyword == name for block in declarations.values()):
        return
    if taken := params.get(name) or declarations.get(name):
        raise InputError(f"the name '{name}' is reserved for the implicit process", taken.at)
    declarations[name] = Declaration(Location(str(source.path), 1, 1, ""), name, name)


def _set_params(source: Source, params: dict[str, Param], declarations: Declarations) -> None:
    for setting in source.settings:
        if len(setting.target) > 1:
            continue
        name, value = setting.target[0].text, setting.value
        if name not in params:
            owners = [b.name for b in declarations.values() if name in BLOCKS[b.keyword].declared()]
            hint = suggestion(name, params) or "To set a key, write 'block.key=VALUE'."
            hint = f"Did you mean '{owners[0]}.{name}'?" if owners else hint
            raise InputError(f"there is no param named '{name}'", setting.at, hint)
        if isinstance(value, SiNumber):
            old = params[name].value
            value = replace(value, replaces=old.replaces if isinstance(old, SiNumber) else old)
        params[name] = Param(setting.at, name, value)


def _set_keys(source: Source, params: Params, declarations: Declarations) -> None:
    for setting in source.settings:
        if len(setting.target) > 1:
            block = _find(setting.target[0], declarations)
            declarations[block.name] = set_key(block, setting, params)


def _find(name: Word, declarations: Declarations) -> Declaration:
    if name.text in declarations:
        return declarations[name.text]
    of_that_kind = [block.name for block in declarations.values() if block.keyword == name.text]
    hint = suggestion(name.text, of_that_kind or declarations)
    raise InputError(f"there is no block named '{name.text}'", name.at, hint)


def _build_blocks(params: Params, declarations: Declarations) -> dict[str, Block]:
    converter = Converter(params, declarations)
    for keyword in BLOCKS:
        for name, declaration in declarations.items():
            if declaration.keyword == keyword:
                converter.blocks[name] = _build(declaration, converter)
    return {name: converter.blocks[name] for name in declarations}


def _build(declaration: Declaration, converter: Converter) -> Block:
    of = BLOCKS[declaration.keyword]
    block = of(name=declaration.name, **converter.arguments(of, declaration.entries, declaration.at))
    keys = {key.kind.word: name for name, key in of.declared().items() if isinstance(key.kind, Checks)}
    checks: dict[str, Any] = {}
    for line in declaration.conditions:
        if not isinstance(block, Experiment) or line.word not in keys:
            hint = "Move it into an experiment, such as a train block."
            raise InputError(f"a {block.keyword} cannot hold a '{line.word}' line", line.at, hint)
        checks.setdefault(keys[line.word], []).append(converter.check(block, line))
    return replace(block, **checks) if checks else block


def _compile_devices(blocks: dict[str, Block], previous: Design | None) -> None:
    for name, block in blocks.items():
        if isinstance(block, Device) and not (previous and previous.blocks.get(name) == block):
            block.compile()
