"""Pass 1: includes, macros and conditional text."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cosim.errors import InputError, suggestion
from cosim.models.includes import included
from cosim.models.veriloga.tokens import Word, error, tokenize

MAX_BYTES = 1_000_000
MAX_WORDS = 200_000
MAX_NESTING = 32

type Contents = dict[Path, bytes | None]  # None for a file that would have been read, had it existed

_CONSTANTS = Path(__file__).with_name("constants.vams")
_DISCIPLINES = ("disciplines.vams", "disciplines.h", "discipline.h")  # declarations.py knows their content
_FAULTS = {
    "unclosed": ("this comment or string is never closed", None),
    "malformed": (
        "'{}' is not a number",
        "Digits may be followed by an exponent or by one of T G M K k m u n p f a, but not by a unit.",
    ),
}


@dataclass(frozen=True)
class _Macro:
    parameters: list[str] | None
    body: list[Word]


def preprocess(path: Path) -> tuple[list[Word], Contents]:
    """The words of the model, and the content of each file that was read."""
    preprocessor = _Preprocessor()
    words = list(preprocessor.file(path, None, 0))
    for word in words:
        if word.type in _FAULTS:
            message, hint = _FAULTS[word.type]
            raise error(word, message.format(word), hint)
    return words, preprocessor.files


@dataclass
class _Preprocessor:
    files: Contents = field(default_factory=dict)
    macros: dict[str, _Macro] = field(
        default_factory=lambda: {
            name: _Macro(None, []) for name in ("__VAMS_ENABLE__", "__VAMS_COMPACT_MODELING__")
        }
    )
    words_left: int = MAX_WORDS
    bytes_left: int = MAX_BYTES

    def file(self, path: Path, include: Word | None, depth: int) -> Iterator[Word]:
        place = include.place if include else None
        try:
            if not path.is_file():
                raise InputError(f"{str(path)!r} is not a file", place)
            with path.open("rb") as file:
                data = self.files[path] = file.read(self.bytes_left + 1)
        except OSError as fault:
            raise InputError(f"cannot read {str(path)!r}: {fault.strerror}", place) from None
        self.bytes_left -= len(data)
        if self.bytes_left < 0:
            raise InputError(f"{path.name} takes the model past the limit of {MAX_BYTES:,} bytes", place)
        text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        yield from self.expand(tokenize(text, str(path)), path.parent, depth)

    def expand(self, source: Iterator[Word], folder: Path, depth: int) -> Iterator[Word]:
        words = self.counted(source)
        for word in self.selected(words):
            if word.type != "DIRECTIVE":
                if word.type != "NEWLINE":
                    yield word
            elif depth >= MAX_NESTING:
                message = f"includes and macros nest more than {MAX_NESTING} deep"
                raise error(word, message, "Does one of them use itself?")
            elif word == "`include":
                target = _following(word, words, "STRING", "a file name in quotes")[1:-1]
                path = included(folder, target)
                if path.name in ("constants.vams", "constants.h") and not os.path.isfile(path):  # noqa: PTH113
                    self.files[path], path = None, _CONSTANTS
                if path.name not in _DISCIPLINES:
                    yield from self.file(path, word, depth + 1)
            elif word == "`define":
                name = _following(word, words, "NAME", "a name")
                self.macros[name] = _definition(name, words)
            elif word == "`undef":
                self.macros.pop(_following(word, words, "NAME", "a name"), None)
            else:
                yield from self.expand(self.substituted(word, words), folder, depth + 1)

    def counted(self, words: Iterator[Word]) -> Iterator[Word]:
        for word in words:
            self.words_left -= 1
            if self.words_left < 0:
                raise error(word, f"with its macros expanded, the model has more than {MAX_WORDS:,} tokens")
            yield word

    def selected(self, words: Iterator[Word]) -> Iterator[Word]:
        """The words that `ifdef and its kin let through."""
        opened: list[tuple[Word, bool]] = []  # each with whether it has had its turn
        active = True
        outer: list[bool] = []
        for word in words:
            if word in ("`ifdef", "`ifndef"):
                opened.append((word, False))
                outer.append(active)
            elif word not in ("`elsif", "`else", "`endif"):
                if active:
                    yield word
                continue
            if not opened:
                raise error(word, f"{word} has no `ifdef before it")
            opening, done = opened.pop()
            if word == "`endif":
                active = outer.pop()
                continue
            holds = word == "`else" or (
                (_following(word, words, "NAME", "a name") in self.macros) != (word == "`ifndef")
            )
            active = outer[-1] and holds and not done
            opened.append((opening, done or holds))
        if opened:
            raise error(opened[-1][0], f"this {opened[-1][0]} has no `endif")

    def substituted(self, use: Word, words: Iterator[Word]) -> Iterator[Word]:
        if (macro := self.macros.get(use[1:])) is None:
            message = f"{use} is neither a defined macro nor a supported directive"
            standard = use.startswith(("`M_", "`P_"))
            raise error(
                use,
                message,
                'Add `include "constants.vams".' if standard else suggestion(use[1:], self.macros),
            )
        given = {}
        if macro.parameters is not None:
            arguments = _arguments(use, words)
            if len(arguments) != len(macro.parameters):
                raise error(use, f"{use} takes {len(macro.parameters)} arguments, not {len(arguments)}")
            given = dict(zip(macro.parameters, arguments, strict=True))
        for word in macro.body:
            yield from given[word] if word in given else [Word.at(word.type, word, use.place)]


def _following(directive: Word, words: Iterator[Word], kind: str, wanted: str) -> Word:
    word = next(words, None)
    if word is None or word.type != kind:
        raise error(directive, f"{directive} must be followed by {wanted}")
    return word


def _definition(name: Word, words: Iterator[Word]) -> _Macro:
    body = []
    for word in words:
        if word.type == "NEWLINE":
            break
        body.append(word)
    if not body or body[0] != "(" or body[0].place.column != name.place.column + len(name):
        return _Macro(None, body)
    rest = iter(body)
    parameters = _arguments(name, rest)
    if any([word.type for word in parameter] != ["NAME"] for parameter in parameters):
        raise error(name, "a macro's parameters must be names")
    return _Macro([str(parameter[0]) for parameter in parameters], list(rest))


def _arguments(use: Word, words: Iterator[Word]) -> list[list[Word]]:
    """The comma-separated lists of words in the parentheses that come next."""
    arguments: list[list[Word]] = [[]]
    depth = 0
    for word in words:
        if word.type == "NEWLINE":
            continue
        if not depth and word != "(":
            break
        depth -= word in (")", "*)")
        if not depth and word != "(":
            return arguments
        if depth == 1 and word == ",":
            arguments.append([])
        elif depth:
            arguments[-1].append(word)
        depth += word in ("(", "(*")
    raise error(use, f"{use} needs its arguments in a pair of parentheses")
