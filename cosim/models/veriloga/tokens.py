"""Verilog-A text as tokens that know their place."""

import re
from collections.abc import Iterator

from lark import Token, Tree

from cosim.errors import InputError, Location

_TOKEN = re.compile(
    r"""(?P<space>[ \t\f\v\xa0\x1a]+|\\[ \t]*\n|//[^\n]*?\\\n|//[^\n]*|/\*(?s:.*?)\*/)
      | (?P<NEWLINE>\n)
      | (?P<NUMBER>(?:\d[\d_]*+(?:\.[\d_]*+)?+|\.\d++)(?:[eE][+-]?\d+|[TGMKkmunpfa])?(?![\w.']))
      | (?P<NAME>[A-Za-z_][\w$]*)
      | (?P<SYSTEM>\$[\w$]+)
      | (?P<DIRECTIVE>`\w+)
      | (?P<STRING>"(?:[^"\\\n]|\\.)*+")
      | (?P<unclosed>/\*(?s:.*)|"[^\n]*)
      | (?P<malformed>\.?\d[\w.']*)
      | (?P<SYMBOL><\+|\(\*|\*\)|\*\*|<<|>>|[<>=!]=|&&|\|\||.)""",
    re.VERBOSE | re.ASCII,
)


class Word(Token):
    """A token and its place. What a macro expands to has the place where the macro was used."""

    place: Location

    @classmethod
    def at(cls, kind: str, text: str, place: Location) -> Word:
        word = cls(kind, text)
        word.place = place
        return word


def tokenize(text: str, file: str) -> Iterator[Word]:
    """The words of a text whose lines end in a line feed. Each unescaped line end is a NEWLINE."""
    lines = text.split("\n")
    line = start = 0
    for match in _TOKEN.finditer(text + "\n"):
        kind, word = str(match.lastgroup), match[0]
        if kind != "space":
            yield Word.at(kind, word, Location(file, line + 1, match.start() - start + 1, lines[line]))
        if "\n" in word:
            line, start = line + word.count("\n"), match.start() + word.rindex("\n") + 1


def error(where: Tree | Token, message: str, hint: str | None = None) -> InputError:
    return InputError(message, place_of(where), hint)


def place_of(where: Tree | Token) -> Location | None:
    """The place of the first word."""
    waiting: list[Tree | Token | None] = [where]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Word):
            return part.place
        if isinstance(part, Tree):
            waiting += reversed(part.children)
    return None
