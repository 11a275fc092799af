"""SPICE expressions as lists of tokens, and their arithmetic as ngspice does it for `.param`."""

import math
import operator
import re
from collections.abc import Callable

Token = float | str

_NUMBER = r"((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?+)(meg|mil|[tgkmunpfµμ])?[a-z]*+"
_TOKEN = re.compile(
    rf"\s*+(?:{_NUMBER}|([vi]\s*+\([^(){{}}']*+\)|[a-z_]\w*|\*\*|[<>=!]=|<>|&&|\|\||[-+*/^%<>!?:,(){{}}])|(\S))",
    re.ASCII,
)
_QUOTED = re.compile(r"'([^']*)'")
_SPELLINGS = {"{": "(", "}": ")", "<>": "!="}
_PREFIXES = {"t": 1e12, "g": 1e9, "meg": 1e6, "k": 1e3, "": 1.0, "m": 1e-3, "mil": 25.4e-6}
_PREFIXES |= {"u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}


def _magnitude_power(base: float, exponent: float) -> float:
    return math.pow(abs(base), exponent)


_SIGN_LEVEL, _ATOM_LEVEL = 5, 7
_BINARY: dict[Token, tuple[int, Callable[..., float]]] = {
    "||": (1, lambda a, b: bool(a or b)),
    "&&": (2, lambda a, b: bool(a and b)),
    "==": (3, operator.eq),
    "!=": (3, operator.ne),
    "<": (3, operator.lt),
    "<=": (3, operator.le),
    ">": (3, operator.gt),
    ">=": (3, operator.ge),
    "+": (4, operator.add),
    "-": (4, operator.sub),
    "*": (5, operator.mul),
    "/": (5, operator.truediv),
    "%": (5, math.fmod),
    "**": (6, _magnitude_power),
    "^": (6, _magnitude_power),
}
_FROM_MATH = "sqrt exp sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh log10 floor ceil"
# name -> (number of arguments, value). Only the simulator evaluates those without a value.
FUNCTIONS: dict[str, tuple[int | None, Callable[..., float] | None]] = {
    **{name: (1, getattr(math, name)) for name in _FROM_MATH.split()},
    **dict.fromkeys(("ln", "log"), (1, math.log)),
    **dict.fromkeys(("u", "u2", "uramp", "ddt"), (1, None)),
    "abs": (1, abs),
    "int": (1, math.trunc),
    "nint": (1, round),
    "sgn": (1, lambda x: (x > 0) - (x < 0)),
    "min": (2, min),
    "max": (2, max),
    "pow": (2, math.pow),
    "pwr": (2, _magnitude_power),
    "pwl": (None, None),
}


class ExpressionError(Exception):
    """A fault in an expression, at `word`. The caller knows the file and line."""

    def __init__(self, message: str, word: str = "", hint: str | None = None) -> None:
        super().__init__(message)
        self.message, self.word, self.hint = message, word, hint


def tokenize(text: str) -> list[Token]:
    """Numbers, names, operators and whole probes such as `v(a,b)`. Braces and quotes become parentheses."""
    tokens: list[Token] = []
    for digits, prefix, word, stray in _TOKEN.findall(_QUOTED.sub(r"(\1)", text).strip()):
        if stray:
            raise ExpressionError(f"{stray!r} cannot stand in a value", stray)
        tokens.append(float(digits) * _PREFIXES[prefix] if digits else _SPELLINGS.get(word, word))
    return tokens


def is_name(token: Token) -> bool:
    return isinstance(token, str) and token.isidentifier()


def is_probe(token: Token) -> bool:
    return isinstance(token, str) and len(token) > 1 and token.endswith(")")


def number_text(value: float) -> str:
    return f"{value:.15g}"


def expression_text(tokens: list[Token]) -> str:
    """The tokens in the user's own order, so that ngspice groups them as it would have the original."""
    return (
        "".join(
            token
            if isinstance(token, str)
            else f"({number_text(token)})"
            if token < 0
            else number_text(token)
            for token in tokens
        )
        .replace("?", " ? ")
        .replace(":", " : ")
    )


def evaluate(tokens: list[Token]) -> float:
    """Check the syntax and give the value. Names and probes count as NaN, as does what has no value."""
    evaluator = _Evaluator(tokens)
    value = evaluator.choice()
    evaluator.expect("")
    return value


def _apply(function: Callable[..., float] | None, *arguments: float) -> float:
    if function is None or any(map(math.isnan, arguments)):
        return math.nan
    try:
        return float(function(*arguments))
    except ArithmeticError, ValueError:
        return math.nan  # Harmless in the branch that a condition does not take.


class _Evaluator:
    def __init__(self, tokens: list[Token]) -> None:
        self.pending: list[Token] = ["", *reversed(tokens)]

    def accept(self, token: str) -> bool:
        if found := self.pending[-1] == token:
            self.pending.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected()

    def unexpected(self) -> ExpressionError:
        word = expression_text(self.pending[-1:]).strip()
        return ExpressionError(f"unexpected {word!r} in a value" if word else "a value is incomplete", word)

    def choice(self) -> float:
        condition = self.binary(0)
        if not self.accept("?"):
            return condition
        chosen = self.choice()
        self.expect(":")
        otherwise = self.choice()
        return condition if math.isnan(condition) else chosen if condition else otherwise

    def binary(self, level: int) -> float:
        """Operators above `level`, from the left. In ngspice -3**2 is -9, but 2*-3**2 is 18."""
        if self.accept("-"):
            value = -self.binary(_SIGN_LEVEL if level < 4 else _ATOM_LEVEL)
        elif self.accept("+"):
            value = self.binary(_SIGN_LEVEL)
        elif self.accept("!"):
            value = _apply(operator.not_, self.binary(_ATOM_LEVEL))
        else:
            value = self.atom()
        while (entry := _BINARY.get(self.pending[-1])) and entry[0] > level:
            self.pending.pop()
            value = _apply(entry[1], value, self.binary(entry[0]))
        return value

    def atom(self) -> float:
        if self.accept("("):
            value = self.choice()
            self.expect(")")
            return value
        token = self.pending[-1]
        if not (isinstance(token, float) or is_name(token) or is_probe(token)):
            raise self.unexpected()
        self.pending.pop()
        if not isinstance(token, str):
            return token
        if token not in FUNCTIONS or not self.accept("("):
            return math.nan
        arguments = [self.choice()]
        while self.accept(","):
            arguments.append(self.choice())
        self.expect(")")
        count, function = FUNCTIONS[token]
        if count not in (None, len(arguments)):
            raise ExpressionError(f"'{token}' takes {count} argument(s), not {len(arguments)}", token)
        return _apply(function, *arguments)
