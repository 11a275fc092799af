"""A design at the points of a sweep or a search."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from cosim.design import Design, Experiment, Process, Sweep
from cosim.design.ensemble import Ensemble
from cosim.design.sweep import Condition
from cosim.design.values import Value
from cosim.errors import InputError
from cosim.language.building import set_value, varied_targets
from cosim.language.convert import Converter
from cosim.language.dependencies import dependants, needs, reach
from cosim.language.elaborate import Source, build_blocks, resolve, source_of
from cosim.language.nodes import Dotted, Items, Node, Setting, SiNumber
from cosim.language.settings import covers, in_force
from cosim.language.spelling import write_node
from cosim.language.targets import Target


class Variants:
    """Rebuilds only the blocks that the members need and that a varied key reaches."""

    def __init__(self, design: Design, block: Ensemble) -> None:
        if any(design.blocks.get(member.name) != member for member in block.of):
            raise block.error("of", "its experiments differ from the design's", "Change them with settings.")
        self.design, self.block, source = design, block, source_of(design)
        converter = replace(resolve(source), blocks=dict(design.blocks))
        names = varied_targets(converter.declarations[block.name])
        self.targets = {name.text: Target.of(name, converter) for name in names}
        graph = needs(converter.params.declared, converter.declarations)
        for axis in block.axes if isinstance(block, Sweep) else ():
            for name, values in zip(axis.targets, zip(*axis.rows, strict=True), strict=True):
                words = {word for value in values for word in value.node.words()}
                graph[name.partition(".")[0]] |= words & graph.keys()
        for setting in source.settings:
            if len(setting.target) > 2:  # setting a part hides any param that gave the whole
                graph[setting.target[0].text] |= _mentions(source, setting.target[0].text) & graph.keys()
        self.needed = reach(graph, (member.name for member in block.of))
        self.changed = dependants(graph, (name.parts[0].text for name in names)) & self.needed
        # Processes stay, since a design without one is given one.
        processes = (name for name, each in design.blocks.items() if isinstance(each, Process))
        kept = reach(graph, [*self.needed, *processes, *(name.parts[0].text for name in names)])
        self._source = replace(
            source,
            statements=tuple(each for each in source.statements if each.name in kept),
            settings=tuple(each for each in source.settings if each.target[0].text in kept),
        )
        # A setting of one part, such as `array.access.w`, also holds where the whole key is varied.
        self._parts = tuple(
            setting
            for name, setting in in_force(source.settings).items()
            if any(covers(target, name) and target != name for target in self.targets)
        )

    def at(self, condition: Condition) -> Design:
        """The design there. Only the members, and what they need, are up to date in it."""
        own = tuple(self.targets[name].setting(value) for name, value in condition.items())
        source = replace(self._source, settings=self._source.settings + own + self._parts)
        try:
            converter = replace(resolve(source), blocks=ChainMap({}, self.design.blocks))  # type: ignore[arg-type]
            build_blocks(source, converter, self.changed)
        except InputError as error:
            raise self.blame(error, condition) from None
        return Design(path=source.path, blocks=converter.blocks, source=source)

    def members(self, design: Design) -> tuple[Experiment, ...]:
        return tuple(design.get(member.name, Experiment) for member in self.block.of)

    def blame(self, error: InputError, condition: Condition) -> InputError:
        """The error with the condition that caused it. It points at a varied value: by default the last."""
        if not condition:
            return error
        places = [value.node.at for value in condition.values()]
        message = f"{self.block.title} at {describe(condition)}: {error.message}"
        if error.location in places:
            return InputError(message, error.location, error.hint)
        hint = " ".join(
            filter(None, (f"It is used at {error.location}." if error.location else None, error.hint))
        )
        return InputError(message, places[-1], hint or None)

    def arguments(self, condition: Condition) -> list[str]:
        """The `--set` texts that give one member at this condition, given its seed."""
        given = {name: text for name, text in self._given.items() if name not in condition}
        parts = {setting.name: given.pop(setting.name) for setting in self._parts}
        texts = given | {name: value.text for name, value in condition.items()} | parts
        return [f"{name}={text}" for name, text in texts.items()]

    @cached_property
    def _given(self) -> dict[str, str]:
        """The user's settings, without those of sweeps and of seeds."""
        given = {}
        for name, text in spelled_settings(self.design).items():
            head, _, key = name.partition(".")
            block = self.design.blocks.get(head)
            if not (isinstance(block, Sweep) or (isinstance(block, Experiment) and key == "seed")):
                given[name] = text
        return given


def _mentions(source: Source, block: str) -> set[str]:
    written = [each for each in source.statements if each.name == block]
    given = [each.value for each in source.settings if each.target[0].text == block]
    return {word for node in (*written, *given) for word in node.words()}


def describe(condition: Condition) -> str:
    return ", ".join(f"{name} = {value.label}" for name, value in condition.items())


def spelled_settings(design: Design) -> dict[str, str]:
    """The settings in force as text, by target. Numbers from Python get their units."""
    source = source_of(design)
    converter = replace(resolve(source), blocks=dict(design.blocks))
    return {name: _spelled(setting, converter) for name, setting in in_force(source.settings).items()}


def _spelled(setting: Setting, converter: Converter) -> str:
    if not any(_python_numbers(setting.value)):
        return write_node(setting.value)
    block = converter.blocks.get(setting.target[0].text)
    if isinstance(block, Ensemble) and setting.target[1].text == "between":
        return write_values(getattr(block, setting.target[1].text))
    return set_value(Target.of(Dotted(setting.at, setting.target), converter), setting).text


def write_values(values: Iterable[Value]) -> str:
    return f"[{', '.join(value.text for value in values)}]"


def _python_numbers(node: Node) -> Iterator[Node]:
    if isinstance(node, SiNumber):
        yield node
    for item in node.items if isinstance(node, Items) else ():
        yield from _python_numbers(item)
