"""Pass 2: words to the syntax tree of one module."""

from functools import cache
from pathlib import Path

from lark import Lark, Tree, UnexpectedToken

from cosim.errors import InputError, Location
from cosim.locations import parser_cache
from cosim.models.veriloga.tokens import Word, error

_UNSUPPORTED = {
    **dict.fromkeys(("[", "{"), "arrays and buses"),
    **dict.fromkeys(("nature", "discipline"), "natures and disciplines of the model's own"),
    **dict.fromkeys(("always", "assign", "reg", "wire", "wreal"), "digital constructs"),
    **dict.fromkeys(("#", "."), "instances of other modules"),
    "generate": "generate blocks",
    "paramset": "paramsets",
    "\\": "escaped names",
}


@cache
def _parser() -> tuple[Lark, dict[str, str]]:
    """The parser, and its name for each keyword and symbol."""
    parser = Lark.open(
        "grammar.lark", rel_to=__file__, parser="lalr", lexer="basic", cache=parser_cache("veriloga")
    )
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def parse(words: list[Word], path: Path) -> Tree:
    if not words:
        raise InputError("the file has no module", Location(str(path), 1, 1, ""))
    parser, kinds = _parser()
    progress = parser.parse_interactive()
    for index, word in enumerate([*words, Word.at("$END", "", words[-1].place)]):
        word.type = kinds.get(word, word.type)
        try:
            tree = progress.feed_token(word)
        except UnexpectedToken as fault:
            expected = [text for text, kind in kinds.items() if kind in fault.expected]
            raise _syntax_error(word, words[max(index - 2, 0) : index], expected) from None
    first, *others = tree.children
    if others:
        raise error(others[0], "a device's file must hold one module, and this is a second")
    return first


def _syntax_error(word: Word, before: list[Word], expected: list[str]) -> InputError:
    if not word:
        return error(word, "the file ends before 'endmodule'")
    if culprit := next(
        (w for w in (word, *before) if w in _UNSUPPORTED and (w is word or w.isalpha())), None
    ):
        return error(culprit, f"{_UNSUPPORTED[culprit]} are not supported ('{culprit}')")
    if word == "(" and [w.type for w in before] == ["NAME", "NAME"]:
        return error(before[0], f"instances of other modules are not supported ('{before[0]}')")
    if word == "<" and before[-1:] == ["("]:
        return error(word, "port currents, I(<port>), are not supported", "Probe a branch instead.")
    if word == ":" and "<+" in expected:
        return error(word, "indirect contributions are not supported")
    if ";" in expected and "begin" not in expected and before[-1].place.line < word.place.line:
        return error(before[-1], f"a ';' is missing after '{before[-1]}'")
    hint = f"Expected {' or '.join(map(repr, expected))}." if 0 < len(expected) <= 4 else None
    return error(word, f"{str(word)!r} cannot stand here", hint)
