"""The errors that users see, each with its exit status."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

EXCERPT_WIDTH = 120
LONGEST_WORD = 300  # A damaged file may hold one word of any length.


@dataclass(frozen=True)
class Location:
    """A place in a user's text. `line` and `column` count from 1, and `text` is that line."""

    file: str
    line: int
    column: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The line, cut to a readable width, with a caret under the column."""
        start = max(0, self.column - EXCERPT_WIDTH + 20)
        shown = "".join(c if c.isprintable() else " " for c in self.text[start : start + EXCERPT_WIDTH])
        return f"    {shown.rstrip()}\n    {' ' * (self.column - 1 - start)}^"


class CosimError(Exception):
    """A failure with a cause that the user can act on."""

    exit_status: int


class InputError(CosimError):
    """A design, model, file or option that cannot be used."""

    exit_status = 2

    def __init__(self, message: str, location: Location | None = None, hint: str | None = None) -> None:
        super().__init__(message, location, hint)
        self.message, self.location, self.hint = message, location, hint

    def __str__(self) -> str:
        where = self.location
        text = f"{where}: {self.message}\n{where.excerpt()}" if where else self.message
        text = f"{text}\n{self.hint}" if self.hint else text
        return re.sub(rf"(\S{{{LONGEST_WORD}}})\S+", r"\1...", text)


class AuditError(CosimError):
    """ngspice disagrees with the fast model."""

    exit_status = 1


class SimulatorError(CosimError):
    """A simulator is missing, crashed, hung or did not converge. `deck` is the saved circuit."""

    exit_status = 3

    def __init__(self, message: str, deck: Path | None = None) -> None:
        super().__init__(message, deck)
        self.message, self.deck = message, deck

    def __str__(self) -> str:
        return f"{self.message}\nThe deck is saved as {self.deck}" if self.deck else self.message


class CosimWarning(UserWarning):
    """Something in a user's files that may be a mistake, though the run can go on."""


def suggestion(word: str, known: Iterable[str]) -> str | None:
    """A hint that names the nearest known word, or all of them when none is near."""
    by_lower_case = {name.lower(): name for name in known}
    if near := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[near[0]]}'?"
    return f"Choose from: {', '.join(sorted(by_lower_case.values())[:30])}." if by_lower_case else None
