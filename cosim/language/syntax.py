"""Text to syntax tree, with syntax errors in a user's words."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, Tree, UnexpectedCharacters, UnexpectedToken, v_args

from cosim.design.kinds import MAX_NAME_LENGTH
from cosim.errors import InputError, Location
from cosim.language import nodes
from cosim.language.nodes import Node
from cosim.locations import parser_cache

MAX_NESTING = 100

type Clause = dict[str, Any]  # some fields of a `Condition`

_EXPECTED = {
    "NUMBER": "a value",
    "NAME": "a name",
    "STRING": "a path in quotes",
    "EQUAL": "'='",
    "COMPARISON": "a comparison (< <= > >= == !=)",
    "COMMA": "','",
    "LBRACE": "'{'",
    "RBRACE": "'}'",
    "RSQB": "']'",
    "RPAR": "')'",
}
# Habits from other formats. The first pattern that the faulty line matches gives the hint.
_HABITS = {
    "[\ufffd\0]": "This is not UTF-8 text. Save the file with the encoding UTF-8.",
    r"[“”‘’]": 'Use straight quotes: "...".',  # noqa: RUF001
    r"""^[^"']*["'][^"']*$""": "The string has no closing quote.",
    r"""file\(\s*[^"'\s]""": "Put the path in quotes. In a shell: --set 'block.key=file(\"path\")'.",
    r"\bwhere\b": "Write 'where KEY == VALUE', and join several with 'and'.",
    r"^\s*check\b.*[<>=].*\b(at|yield)\b": "Write 'check MEASURE <= LIMIT at yield 95 %'.",
    r"^\s*vary\b": "Write 'vary KEY = [a, b]', or for keys in step 'vary [KEY, KEY] = [[a, b], [c, d]]'.",
    r"^\s*(\*|;|//)|//": "A comment starts with '#'.",
    r"^[^\[(]*\d,\d": "Write a number with a decimal point and no separators: 0.5 or 10000.",
    r"^[^\[(]*[;,]": "Write one entry a line, with nothing after it. A list needs brackets: [1, 2].",
    r"^\s*\w+\s*:": "Write 'key = value'.",
}
_SHAPES = {
    "file": "A file holds 'kind name { key = value }' blocks, one entry a line, and 'param name = value'.",
    "setting": "A setting is 'block.key=VALUE' or 'param=VALUE'.",
}


@cache
def _parser() -> Lark:
    starts, tables = ["file", "setting", "sum"], parser_cache("design")
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", start=starts, cache=tables)


def _only[N: Node](kind: type[N], mixed: Iterable[Node]) -> tuple[N, ...]:
    return tuple(node for node in mixed if isinstance(node, kind))


@v_args(inline=True)
class Reader(Transformer[Token, Any]):
    """Parses one text. `name` is how errors call it, and paths in it are relative to `folder`."""

    def __init__(self, text: str, name: str, folder: Path) -> None:
        super().__init__(visit_tokens=False)
        self._text, self._lines, self._name, self._folder = text, text.split("\n"), name, folder

    def parse(self, start: str) -> Any:
        """The node that the grammar's rule `start` gives for the whole text."""
        try:
            tree = _parser().parse(self._text, start=start)
        except (UnexpectedCharacters, UnexpectedToken) as error:
            raise self._explain(error, start) from None
        self._refuse_excess(tree)
        return self.transform(tree)

    def _at(self, place: Any) -> Location:
        return Location(self._name, place.line, place.column, self._lines[place.line - 1])

    def _explain(self, error: UnexpectedCharacters | UnexpectedToken, start: str) -> InputError:
        at = self._at(error) if self._text.strip() else Location(self._name, 1, 1, "")
        if isinstance(error, UnexpectedCharacters):
            found = repr(error.char)
        elif error.token.type == "$END":
            found = "end of the text"
            last = self._text.rstrip().split("\n")
            at = Location(self._name, len(last), len(last[-1]) + 1, last[-1])
        else:
            found = "end of the line" if error.token.type == "_NL" else repr(error.token[:40])
        accepted = error.interactive_parser.accepts()
        if "NUMBER" in accepted:
            accepted -= {"NAME", "STRING"}
        expected = " or ".join(words for name, words in _EXPECTED.items() if name in accepted)
        code = at.text[:500].partition("#")[0]
        hint = next((hint for habit, hint in _HABITS.items() if re.search(habit, code)), _SHAPES.get(start))
        return InputError(f"unexpected {found}; expected {expected or 'the end of the line'}", at, hint)

    def _refuse_excess(self, tree: Tree[Token]) -> None:
        pending: list[tuple[Tree[Token] | Token, int]] = [(tree, 0)]
        while pending:
            node, depth = pending.pop()
            if isinstance(node, Tree):
                pending += ((child, depth + 1) for child in node.children)
            elif depth > MAX_NESTING:
                message = f"this value nests deeper than the limit of {MAX_NESTING} lists and operations"
                raise InputError(message, self._at(node))
            elif node.type != "STRING" and len(node) > MAX_NAME_LENGTH:
                raise InputError(
                    f"this is longer than the limit of {MAX_NAME_LENGTH} characters", self._at(node)
                )

    def file(self, *statements: Node) -> tuple[Node, ...]:
        return statements

    def include(self, path: nodes.Text) -> Node:
        return nodes.Import(path.at, path)

    def param(self, name: Token, value: Node) -> Node:
        return nodes.Param(self._at(name), str(name), value)

    def block(self, keyword: Token, name: Token, *lines: Node) -> Node:
        entries, conditions = _only(nodes.Entry, lines), _only(nodes.Condition, lines)
        varied = _only(nodes.Vary, lines)
        return nodes.Declaration(self._at(keyword), str(keyword), str(name), entries, conditions, varied)

    def entry(self, name: Token, value: Node) -> Node:
        return nodes.Entry(self._at(name), str(name), value)

    def condition(self, word: Token, subject: Clause, operator: Token, limit: Node, *clauses: Clause) -> Node:
        parts = {name: value for clause in (subject, *clauses) for name, value in clause.items()}
        return nodes.Condition(word=str(word), operator=str(operator), limit=limit, **parts)

    def subject(self, *names: Any) -> Clause:
        *statistic, measure = names
        return {"at": measure.at, "measure": measure.text, "statistic": next(iter(statistic), None)}

    def share(self, value: Node) -> Clause:
        return {"share": value}

    def where(self, *comparisons: Node) -> Clause:
        return {"where": comparisons}

    def filter(self, target: nodes.Dotted, operator: Token, value: Node) -> Node:
        return nodes.Comparison(target.at, target, str(operator), value)

    def vary(self, first: Any, *rest: Any) -> Node:
        together = isinstance(first, Token)
        targets = rest[:-1] if together else (first,)
        return nodes.Vary(self._at(first) if together else first.at, targets, together, rest[-1])

    def setting(self, target: nodes.Dotted, value: Node) -> Node:
        return nodes.Setting(target.at, target.parts, value)

    def target(self, *names: Token) -> Node:
        return nodes.Dotted(self._at(names[0]), tuple(map(self.word, names)))

    def dotted(self, *names: Token) -> Node:
        return self.target(*names)

    def operation(self, left: Node, operator: Token, right: Node) -> Node:
        return nodes.Operation(left.at, str(operator), (left, right))

    def signed(self, sign: Token, operand: Node) -> Node:
        if isinstance(operand, nodes.Literal) and operand.number[0] not in "+-":
            return nodes.Literal(self._at(sign), sign + operand.number, operand.unit, operand.spaced)
        return nodes.Operation(self._at(sign), str(sign), (operand,))

    def literal(self, number: Token, unit: Token | None = None) -> Node:
        spaced = unit is not None and unit.start_pos != number.end_pos
        return nodes.Literal(self._at(number), str(number), str(unit or ""), spaced)

    def word(self, name: Token) -> nodes.Word:
        return nodes.Word(self._at(name), str(name))

    def text(self, string: Token) -> Node:
        return nodes.Text(self._at(string), string[1:-1], self._folder)

    def items(self, bracket: Token, *items: Node) -> Node:
        return nodes.Items(self._at(bracket), items)

    def call(self, name: Token, *arguments: Node) -> Node:
        positional = tuple(node for node in arguments if not isinstance(node, nodes.Entry))
        return nodes.Call(self._at(name), str(name), positional, _only(nodes.Entry, arguments))
