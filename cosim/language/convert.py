"""Turns what was written for a key into the value that its kind stores."""

from collections.abc import Iterable, Mapping, MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cosim.design import BLOCKS, Block, Check, Experiment, ModelSource, built_in_models, kinds
from cosim.design.block import Record
from cosim.design.device import Model
from cosim.design.experiment import STATISTIC, YIELD_SHARE
from cosim.design.images import Images
from cosim.design.values import TargetName
from cosim.errors import InputError, Location, suggestion
from cosim.language.nodes import NONE, Call, Condition, Declaration, Dotted, Entry, Items, Node, Text, Word
from cosim.language.params import Params
from cosim.language.quantities import Quantity, to_float

ANY = kinds.AnyQuantity()


def by_name(entries: Iterable[Entry]) -> dict[str, Entry]:
    named: dict[str, Entry] = {}
    for entry in entries:
        first = named.setdefault(entry.name, entry)
        if first is not entry:
            raise InputError(f"'{entry.name}' is given twice", entry.at, f"The first is at {first.at}.")
    return named


def _describe(value: Node) -> str:
    match value:
        case Quantity():
            return str(value.dimension or "a number")
        case Word() | Dotted():
            return f"'{value.text}'"
        case Call(_, name):
            return f"{name}(...)"
    return "a list" if isinstance(value, Items) else "a string"


def _unit(kind: kinds.Kind) -> str | None:
    return kind.unit if isinstance(kind, kinds.Number) and not isinstance(kind, kinds.AnyQuantity) else None


@dataclass(frozen=True)
class Converter:
    """`blocks` holds those of `declarations` that are built so far."""

    params: Params
    declarations: Mapping[str, Declaration]
    blocks: MutableMapping[str, Block] = field(default_factory=dict)

    def arguments(
        self, of: type[Record], entries: Iterable[Entry], at: Location, **values: Any
    ) -> dict[str, Any]:
        """The arguments for a record of class `of`, written at `at`. `values` are converted already."""
        named = by_name(entries)
        for name, entry in named.items():
            if name not in values:
                values[name] = self.value(of.key(name, entry.at).kind, entry.value, f"'{name}'")
        for name, key in of.declared().items():
            if name in values:
                continue
            if key.required:
                hint = f"Add '{name} = ...', which is {key.kind.describe()}."
                raise InputError(f"this {of.keyword} needs '{name}'", at, hint)
            if isinstance(key.kind, kinds.Reference) and key.kind.implied:
                values[name] = self._only_block(key.kind, name, at)
        return values | {"locations": {"": at} | {name: entry.value.at for name, entry in named.items()}}

    def check(self, experiment: Experiment, line: Condition) -> Check:
        """Without its `where`, whose values only a sweep can read."""
        statistic = self.value(STATISTIC, line.statistic, "the statistic") if line.statistic else None
        share = self.value(YIELD_SHARE, line.share, "the yield") if line.share else None
        kind = experiment.measure(line.measure, line.at, line.word).limits(statistic)
        limit = self.value(kind, line.limit, f"the limit on '{line.measure}'")
        return Check(line.measure, line.operator, limit, location=line.at, statistic=statistic, share=share)

    def value(self, kind: kinds.Kind, node: Node, subject: str) -> Any:
        try:
            return kind.validate(self._convert(kind, node, subject))
        except InputError as error:
            if error.location:
                raise
            hint = " ".join(filter(None, (error.hint, self.params.origin(node))))
            raise InputError(f"{subject} {error.message}", node.at, hint or None) from None

    def _convert(self, kind: kinds.Kind, node: Node, subject: str) -> Any:
        value = self.params.evaluate(node, _unit(kind.inner))
        if isinstance(node, Word) and isinstance(value, Quantity) and not isinstance(kind, kinds.Number):
            value = node  # `drive = rows` keeps its meaning beside `param rows = 256`.
        match kind, value:
            case kinds.Maybe(), Word(_, text) if text == NONE:
                return None
            case kinds.Maybe(inner), _:
                return self._convert(inner, node, subject)
            case TargetName(), _ if isinstance(node, Word | Dotted):
                return node.text
            case kinds.Name(), Dotted() as dotted:
                return dotted.text
            case kinds.Number() as number, Quantity() as quantity:
                return to_float(quantity, number)
            case kinds.Number(), Word(_, text) as word if text != NONE:
                raise self.params.unknown(word)
            case ((kinds.Choice() | kinds.Name()), (Word(_, text) | Text(_, text))):
                return text
            case kinds.ListOf() as listed, _ if listed.single and self._is_one_item(listed, value):
                return [self.value(listed.item, node, subject)]
            case kinds.ListOf(item), Items(_, items):
                return [self.value(item, each, f"each item of {subject}") for each in items]
            case kinds.Reference() as reference, Word() as word:
                return self._block(reference, word)
            case Images(), (Word(_, text) | Text(_, text)):
                return text
            case ((kinds.File() | kinds.ReferenceOrFile() | Images()), Call(_, "file", (path,), ())):
                return self._path(path, subject)
            case kinds.Part() as part, Call(at, name, (), entries):
                return self._part(part, name, entries, at)
            case kinds.Part() as part, Word(at, name):
                return self._part(part, name, (), at)
            case kinds.Spread() as spread, Call(_, kinds.Spread.keyword, (), entries):
                return self._parameters(entries, spread.sigma)
            case Model(), Call(_, "file", (path,), entries):
                return ModelSource(self._path(path, subject), self._parameters(entries))
            case Model(), Call(_, name, (), entries) if name != "file":
                return ModelSource(_built_in(name), self._parameters(entries))
            case Model(), Word(_, name):
                return ModelSource(_built_in(name))
        raise kind.refuse(_describe(value))

    def _part(self, kind: kinds.Part, keyword: str, entries: Iterable[Entry], at: Location) -> Record:
        if not (of := kind.options.get(keyword)):
            raise kind.refuse(f"'{keyword}'", suggestion(keyword, kind.options) if kind.subclasses else None)
        return of(**self.arguments(of, entries, at))

    def _is_one_item(self, kind: kinds.ListOf, value: Node) -> bool:
        if not isinstance(value, Items):
            return True
        flat = bool(value.items) and not isinstance(self.params.evaluate(value.items[0]), Items)
        return flat and isinstance(kind.item, kinds.ListOf)

    def _path(self, node: Node, subject: str) -> Path:
        text = self.params.evaluate(node)
        if not isinstance(text, Text):
            hint = "In a shell, keep the quotes: --set 'block.key=file(\"path\")'."
            raise InputError("file() needs a path in quotes", node.at, hint)
        return text.existing_file(subject)

    def _parameters(
        self, entries: Iterable[Entry], kind: kinds.Number = ANY
    ) -> tuple[tuple[str, float], ...]:
        named = by_name(entries).items()
        return tuple((name, self.value(kind, entry.value, f"'{name}'")) for name, entry in named)

    def _candidates(self, kind: kinds.Reference) -> dict[str, Block]:
        return {name: block for name, block in self.blocks.items() if isinstance(block, kind.of)}

    def _block(self, kind: kinds.Reference, word: Word) -> Block:
        block = self.blocks.get(word.text)
        if isinstance(block, kind.of):
            return block
        other = self.declarations.get(word.text)
        if other and issubclass(BLOCKS[other.keyword], kind.of):
            raise InputError(f"cannot name {other.keyword} '{word.text}' here")
        problem = f"is {kinds.indefinite(other.keyword)}" if other else "is not defined"
        hint = suggestion(word.text, self._candidates(kind)) or f"The design has no {kind.of.keyword} block."
        raise InputError(
            f"must name {kinds.indefinite(kind.of.keyword)}, but '{word.text}' {problem}", hint=hint
        )

    def _only_block(self, kind: kinds.Reference, name: str, at: Location) -> Block:
        candidates = self._candidates(kind)
        if len(candidates) != 1:
            hint = f"Add '{name} = NAME', with one of: {', '.join(list(candidates)[:30])}."
            raise InputError(
                f"the design has several {kind.of.keyword} blocks, so this must name one", at, hint
            )
        return next(iter(candidates.values()))


def _built_in(name: str) -> Path:
    models = built_in_models()
    if name not in models:
        raise InputError(f"names '{name}', which is not a built-in model", hint=suggestion(name, models))
    return models[name]
