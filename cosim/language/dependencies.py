"""Which blocks and params depend on which."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from cosim.design import BLOCKS, kinds
from cosim.design.block import Record
from cosim.language.nodes import Declaration, Param

type Graph = Mapping[str, set[str]]


def needs(params: Mapping[str, Param], declarations: Mapping[str, Declaration]) -> dict[str, set[str]]:
    """For each name, those that it mentions or implies."""
    by_keyword = defaultdict(list)
    for block in declarations.values():
        by_keyword[block.keyword].append(block.name)

    def implied(block: Declaration) -> Iterator[str]:
        for keyword in _IMPLIED[block.keyword]:
            if len(by_keyword[keyword]) == 1:
                yield from by_keyword[keyword]

    mentions = {name: set(param.words()) for name, param in params.items()}
    mentions |= {name: {*block.words(), *implied(block)} for name, block in declarations.items()}
    return {name: {word for word in words if word in mentions} for name, words in mentions.items()}


def _implied_kinds(record: type[Record]) -> frozenset[str]:
    """The kinds of block that a record, or any part of it, takes without naming one."""
    keywords: set[str] = set()
    for key in record.declared().values():
        kind = key.kind.inner
        kind = kind.item if isinstance(kind, kinds.ListOf) else kind
        if isinstance(kind, kinds.Reference) and kind.implied:
            keywords.add(kind.of.keyword)
        elif isinstance(kind, kinds.Part):
            keywords.update(*map(_implied_kinds, kind.options.values()))
    return frozenset(keywords)


_IMPLIED = {keyword: _implied_kinds(block) for keyword, block in BLOCKS.items()}


def reach(graph: Graph, names: Iterable[str]) -> set[str]:
    """Those of the names that the graph has, and all that they lead to."""
    found, pending = set(), [name for name in names if name in graph]
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += graph[name]
    return found


def dependants(graph: Graph, names: Iterable[str]) -> set[str]:
    """The names, and all that lead to them."""
    users: dict[str, set[str]] = {name: set() for name in graph}
    for name, needed in graph.items():
        for each in needed:
            users[each].add(name)
    return reach(users, names)
