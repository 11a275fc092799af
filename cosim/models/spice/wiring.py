"""Whether a stimulus meets the block that it is for. A misspelt node must not read as zero."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from cosim.errors import InputError, suggestion
from cosim.models.spice.elements import Element
from cosim.models.spice.stimulus import Stimulus

OURS = "bench_"  # is in each name that the bench keeps to itself


@dataclass(frozen=True)
class Terminals:
    """A block's nodes and sources, as a stimulus sees them.

    The stimulus must connect each of `needed`. Each of `idle` is held inactive unless it is connected.
    `outputs` can be measured and loaded. `readings` can only be read, as can the currents of `sources`.
    """

    needed: Collection[str] = ()
    idle: Collection[str] = ()
    outputs: Collection[str] = ()
    readings: Collection[str] = ()
    sources: Collection[str] = ()

    @property
    def nodes(self) -> list[str]:
        return [*self.needed, *self.idle, *self.outputs, *self.readings]


def check_wiring(stimulus: Stimulus, terminals: Terminals, title: str) -> None:
    """`title` names the block in errors."""
    elements, readers = stimulus.elements, list(stimulus.readers.values())
    block, ends, read = {*terminals.nodes}, Counter(stimulus.connected_nodes()), stimulus.read_nodes()

    def unknown(element: Element, node: str, problem: str) -> InputError:
        hint = suggestion(node, terminals.nodes)
        return element.statement.error(f"the node '{node}' {problem}", node, hint)

    for element in elements:
        _check_names(element, terminals)
        for node in element.nodes[:2]:
            if node not in block and node != "0" and ends[node] == 1 and node not in read:
                raise unknown(element, node, f"meets nothing, and is not one of the {title}")
    for element in (*elements, *readers):
        if node := min((n for n in element.read_nodes() - block if n != "0" and not ends[n]), default=""):
            raise unknown(element, node, f"is in neither the stimulus nor the {title}")
    _check_sources(stimulus, terminals)
    reached = _reached(elements, {*block, *terminals.sources})
    for element in elements:
        if element.name not in reached:
            node = max(element.nodes, key="0".__ne__, default=element.name)
            raise unknown(element, node, f"does not lead to the {title}")
    if missing := [node for node in terminals.needed if node not in ends]:
        hint = f"To hold it at ground, add 'V{missing[0]} {missing[0]} 0 0'."
        raise InputError(
            f"the stimulus connects nothing to the node '{missing[0]}' of the {title}", hint=hint
        )


def _check_names(element: Element, terminals: Terminals) -> None:
    statement = element.statement
    for name in (element.name, *element.nodes):
        if OURS in name or (name is element.name and name in terminals.sources):
            raise statement.error(f"the name '{name}' belongs to the bench", name)
    for node in element.nodes[:2]:
        if node in terminals.readings:
            raise statement.error(f"the node '{node}' can be read, but nothing can be connected to it", node)
    if element.name[0] == "v" and "0" in element.nodes:
        for node in set(element.nodes) & {*terminals.outputs}:
            raise statement.error(f"the node '{node}' is already driven by the bench", node)


def _check_sources(stimulus: Stimulus, terminals: Terminals) -> None:
    """Every current that is read, and the swept source, must exist."""
    names = [element.name for element in stimulus.elements]
    metered = [*terminals.sources, *(name for name in names if name[0] in "vehl")]
    for name, statement in stimulus.environment.symbols.probed.items():
        if name not in metered:
            message = f"there is no voltage source {name!r} to read a current from"
            raise statement.error(message, name, suggestion(name, metered))
    for element in stimulus.elements:
        if element.name[0] == "k" and not all(part in names for part in element.fields[:2]):
            raise element.statement.error("this couples an inductor that is not there")
    analysis, swept = stimulus.analysis, [name for name in names if name[0] in "vi"]
    if analysis.source and analysis.source not in swept:
        message = f"the stimulus has no source {analysis.source!r} to sweep"
        raise analysis.statement.error(message, analysis.source, suggestion(analysis.source, swept))
    if analysis.kind == "ac" and not any("ac" in element.fields for element in stimulus.elements):
        raise analysis.statement.error("no source has an 'ac' value, so every result would be zero")


def _reached(elements: list[Element], start: set[str]) -> set[str]:
    """The elements and nodes that `start` is linked to, other than through ground."""
    links: dict[str, set[str]] = defaultdict(set)
    for element in elements:
        for other in {*element.nodes, *element.read_nodes(), *element.read_sources()} - {"0"}:
            links[element.name].add(other)
            links[other].add(element.name)
    reached, pending = set(start), list(start)
    while pending:
        new = links[pending.pop()] - reached
        reached |= new
        pending += new
    return reached
