"""From parsed statements to a `Design`, as a list of passes."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from cosim.design import BLOCKS, Block, Design, Device, Process
from cosim.design.ensemble import Ensemble
from cosim.design.sizes import check_sizes
from cosim.errors import InputError, Location, suggestion
from cosim.language.building import build_block
from cosim.language.convert import Converter
from cosim.language.model_units import check_model_units
from cosim.language.nodes import NONE, Declaration, Param, Setting, SiNumber
from cosim.language.params import Params
from cosim.language.settings import find_block, in_force, require_param, set_key

MAX_ENSEMBLES = 500

type Declarations = dict[str, Declaration]


@dataclass(frozen=True)
class Source:
    """All that a design is elaborated from. Later settings win."""

    path: Path
    statements: tuple[Param | Declaration, ...]
    settings: tuple[Setting, ...]


def elaborate(source: Source, previous: Design | None = None) -> Design:
    """Devices that are unchanged from `previous` are not compiled again."""
    converter = resolve(source)
    build_blocks(source, converter, converter.declarations)
    blocks = {name: converter.blocks[name] for name in converter.declarations}
    _compile_devices(blocks, previous)
    return Design(path=source.path, blocks=blocks, source=source)


def resolve(source: Source) -> Converter:
    """The params and declarations with all settings applied, and no block built yet."""
    params, declarations = _declare_names(source)
    _imply_process(source, params, declarations)
    _set_params(source, params, declarations)
    values = Params(params)
    _set_keys(source, values, declarations)
    return Converter(values, declarations)


def source_of(design: Design) -> Source:
    if not isinstance(design.source, Source):
        raise InputError("only a design that was loaded from a file takes settings")
    return design.source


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
    ensembles = [each for each in declarations.values() if issubclass(BLOCKS[each.keyword], Ensemble)]
    if len(ensembles) > MAX_ENSEMBLES:
        message = f"the design has more than the limit of {MAX_ENSEMBLES} sweeps and tolerances"
        raise InputError(message, ensembles[MAX_ENSEMBLES].at)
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
        require_param(setting.target[0], params, declarations)
        if isinstance(value, SiNumber):
            old = params[name].value
            value = replace(value, replaces=old.replaces if isinstance(old, SiNumber) else old)
        params[name] = Param(setting.at, name, value)


def _set_keys(source: Source, params: Params, declarations: Declarations) -> None:
    for setting in source.settings:
        if len(setting.target) > 1:
            block = find_block(setting.target[0], declarations)
            declarations[block.name] = set_key(block, setting, params)


def build_blocks(source: Source, converter: Converter, names: Collection[str]) -> None:
    """Adds the named blocks to the converter's, in the order in which kinds refer to each other."""
    settings, order = in_force(source.settings), list(BLOCKS)
    declarations = (each for name, each in converter.declarations.items() if name in names)
    for declaration in sorted(declarations, key=lambda each: order.index(each.keyword)):
        block = converter.blocks[declaration.name] = build_block(declaration, converter, settings)
        check_sizes(block)
        if isinstance(block, Device):
            check_model_units(block, declaration, converter.params)


def _compile_devices(blocks: dict[str, Block], previous: Design | None) -> None:
    for name, block in blocks.items():
        if isinstance(block, Device) and not (previous and previous.blocks.get(name) == block):
            block.compile()
