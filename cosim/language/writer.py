"""Writes a resolved design back as text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from cosim.design import Block, Design, Experiment, Sweep, kinds
from cosim.design.ensemble import Ensemble
from cosim.design.experiment import Checks, Lines
from cosim.design.sweep import Axis
from cosim.design.tolerance import Ends
from cosim.design.values import Value
from cosim.language.building import varied_targets
from cosim.language.dependencies import dependants, needs, reach
from cosim.language.elaborate import resolve, source_of
from cosim.language.nodes import NONE, Declaration, Node, Text
from cosim.language.settings import covers, parse_text, read_settings
from cosim.language.spelling import Relocate, write_node, write_value
from cosim.language.variants import spelled_settings

__all__ = ["write_design", "write_value"]


def write_design(design: Design, relocate: Relocate = Path) -> str:
    """One file with every key explicit and no imports, which loads back as an equal design.

    It has params only where a sweep or a search varies them, and then keeps the expressions that use them.
    `relocate` is called with the absolute path of each `file(...)`, and returns the path to write for it.
    """
    writer = _Writer(design, relocate)
    blocks = [list(writer.block(block)) for block in design.blocks.values()]
    return "\n".join("\n".join(lines) + "\n" for lines in (list(writer.params()), *blocks) if lines)


class _Writer:
    def __init__(self, design: Design, relocate: Relocate) -> None:
        self.relocate = relocate
        self.declarations: dict[str, Declaration] = {}
        self.targets: set[str] = set()
        self.live: set[str] = set()  # the params that are varied, and those that follow them
        self.used: set[str] = set()
        if design.source and any(isinstance(block, Ensemble) for block in design.experiments):
            settings = read_settings(spelled_settings(design))
            converter = resolve(replace(source_of(design), settings=settings))
            self.declarations, self.values = dict(converter.declarations), converter.params
            self.targets = {name.text for each in self.declarations.values() for name in varied_targets(each)}
            self.graph = needs(self.values.declared, {})
            self.live = dependants(self.graph, self.targets)
            self.used = self.targets & self.live

    def params(self) -> Iterator[str]:
        """Those that the blocks which are written so far need."""
        needed = reach(self.graph, self.used) if self.used else set()
        for name, param in self.values.declared.items() if needed else ():
            if name in needed:
                yield f"param {name} = {self._param(param.value)}"

    def block(self, block: Block) -> Iterator[str]:
        keys = {name: key.kind for name, key in block.declared().items() if not isinstance(key.kind, Lines)}
        width = max(map(len, keys))
        yield f"{block.keyword} {block.name} {{"
        yield from (f"  {name:{width}} = {self._entry(block, name, kind)}" for name, kind in keys.items())
        yield from (f"  {self._axis(axis)}" for axis in (block.axes if isinstance(block, Sweep) else ()))
        for name, key in block.declared().items():
            if isinstance(key.kind, Checks) and isinstance(block, Experiment):
                yield from (f"  {line}" for line in self._checks(block, name, key.kind.word))
        yield "}"

    def _entry(self, block: Block, name: str, kind: kinds.Kind) -> str:
        value, key = getattr(block, name), block.declared()[name]
        if isinstance(kind, Ends):
            return self._list(value)
        if declaration := self.declarations.get(block.name):
            written = declaration.written(name)
            part_varied = any(covers(f"{block.name}.{name}", target) for target in self.targets)
            if written and name != "find" and (part_varied or self._is_live(written)):
                return self._expression(written)
            # A default that follows another key, as `test_limit` does, must go on following it.
            if key.default is None and (not written or write_node(written) == NONE):
                value = None
        return write_value(kind, value, self.relocate)

    def _checks(self, block: Experiment, name: str, word: str) -> Iterator[str]:
        declaration = None if isinstance(block, Sweep) else self.declarations.get(block.name)
        limits = iter(
            [line.limit for line in declaration.conditions if line.word == word] if declaration else ()
        )
        for check in getattr(block, name):
            if (limit := next(limits, None)) and self._is_live(limit):
                yield f"{word} {check.measure} {check.operator} {self._expression(limit)}"
            else:
                yield f"{word} {check.spell(block.measure(check.measure, word=word).unit, None, self._value)}"

    def _axis(self, axis: Axis) -> str:
        if len(axis.targets) == 1:
            return f"vary {axis.targets[0]} = {self._list(value for (value,) in axis.rows)}"
        return f"vary [{', '.join(axis.targets)}] = [{', '.join(map(self._list, axis.rows))}]"

    def _list(self, values: Iterable[Value]) -> str:
        return f"[{', '.join(map(self._value, values))}]"

    def _value(self, value: Value) -> str:
        return (
            write_node(parse_text(value.text, "sum"), self.relocate) if "file(" in value.text else value.text
        )

    def _param(self, value: Node) -> str:
        if isinstance(value, Text) and (path := value.folder / value.text).is_file():
            return write_node(replace(value, text=str(self.relocate(path.resolve()))))  # used as `file(name)`
        return write_node(value, self.relocate)

    def _is_live(self, node: Node) -> bool:
        return not self.live.isdisjoint(node.words())

    def _expression(self, node: Node) -> str:
        self.used.update(node.words())
        return write_node(node, self.relocate)
