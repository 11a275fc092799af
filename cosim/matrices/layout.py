"""Finding the table in a text file: its rows, its header and its index column."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

LONGEST_LINE = 4 << 20
NUMBER = r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d+)?"
_PREFIX = "[MGkKmuµμnpf\ufffd]"  # U+FFFD is the µ of a file that is not Unicode
UNIT = rf"(?:{_PREFIX}?(?:[SVAΩ\u2126%]|(?i:ohms?|mhos?))|(?i:[a-z]*(?:siemens|ohms?|volts?)|percent))"
_DECIMAL_COMMAS = re.compile(r"(?:[+-]?\d++(?:,\d++)?(?:[eE][+-]?\d++)?(?:\s++|$))+")
# What starts like a number and goes on without a word, or stands for a missing value.
_VALUE = re.compile(
    rf"(?i:[+\-\u2212]?[.,]?\d(?!.*[a-z]{{3}})|[+-]?(nan?|inf|n/a|null|none)$|#)|{NUMBER}\s*{UNIT}$"
)
_MISTYPED = re.compile(r"\D?[\dOol]*([.,]\D?\d|\d[eE][+-]?\d)[\deE+-]*|[Ool]([.,]|[eE][+-])[\dOole+-]+")
# The # of a header such as `Pulse #` or `Cell #1`, or of a spreadsheet's error, starts no comment.
_COMMENT = re.compile(r"(?:^|\s)(?:#(?!N/A|REF|[A-Z/0]+[!?])(?!(?<=\w\s#)[\d,;|\t])|//)|^\s*%")
_TAG = re.compile(r'"?Data(?:Name|Value)"?(?=[,;\t])')
_GAP = re.compile(rf"(?<!\s)\s+(?!\s|{UNIT}(?:\s|$))")
_INDEX_NAME = re.compile(r"(?i)|#|id|idx|index|no\.?|rows?|sample|vector|unnamed: 0|wl|word.?line|.*\\.*")


class Row(NamedTuple):
    line: int
    text: str


class Refusal(Exception):
    """What is wrong with a file, worded to follow its name."""


@dataclass(frozen=True)
class Layout:
    """How rows are written. A separator of None is any blank space. `margin` counts empty first columns."""

    separator: str | None
    width: int = 0
    margin: int = 0

    def cells(self, text: str) -> list[str]:
        if self.separator is None:
            cells = [cell.strip('"') for cell in _GAP.split(text.strip())]
        else:
            cells = [cell.strip() for cell in next(csv.reader([text], delimiter=self.separator))]
        while cells and not cells[-1]:
            cells.pop()
        return cells if any(cells[: self.margin]) else cells[self.margin :]


def rows_and_comments(lines: Iterable[str]) -> tuple[list[Row], list[Row]]:
    rows, comments = [], []
    for number, text in enumerate(lines, 1):
        if "\0" in text:
            raise Refusal("it is not text. Save it as CSV or .xlsx.")
        if len(text) == LONGEST_LINE:
            raise Refusal(f"line {number} is longer than the limit of {LONGEST_LINE:,} characters.")
        if any(mark in text for mark in "#%/") and (comment := _COMMENT.search(text)):
            comments.append(Row(number, text[comment.end() :]))
            text = text[: comment.start()]
        text = text.rstrip(" \t\n\xa0\x1a,;|")
        if text == '""' or text.strip('",;| \t'):  # a lone "" is how CSV writes one missing value
            rows.append(Row(number, text))
    # A Keysight export tags every line. Its table is the lines with these tags, and the rest are settings.
    if tagged := [Row(row.line, row.text[tag.end() :]) for row in rows if (tag := _TAG.match(row.text))]:
        return [row for row in tagged if row.text], []
    return rows, comments


def is_value(cell: str) -> bool:
    return bool(_VALUE.match(cell))


def separator_of(rows: list[Row]) -> tuple[str | None, list[str]]:
    """The separator, and the text of the rows of numbers that show it."""

    def share_of_values(text: str) -> float:
        words = re.findall(r'[^\s,;|"]+', text[:1000])
        return sum(bool(_VALUE.match(word)) for word in words) / (len(words) or 1)

    last = [row.text for row in rows]
    if not (sample := [text for text in last if share_of_values(text) >= 0.5]):
        sample = [text for text in last if share_of_values(text)]
    if not sample:
        raise Refusal("it holds no rows of numbers.")
    return _separator(sample), sample


def layout_of(rows: list[Row]) -> Layout:
    separator, sample = separator_of(rows[-20:][::-1])
    table = [Layout(separator).cells(text) for text in sample]
    margin = min(next(at for at, cell in enumerate(cells) if cell) for cells in table)
    # Of two widths that are as common, the longer: a row with a hole at its end is the likelier slip.
    width = max((count, width) for width, count in Counter(map(len, table)).items())[1]
    margin = margin if len(table) > 1 else 0
    return Layout(separator, width - margin, margin)


def _separator(sample: list[str]) -> str | None:
    sniffer = csv.Sniffer()
    sniffer.preferred = [";", "\t", "|", ","]
    line = re.sub(r'"[^"]*"', "0", max((text[:500].strip() for text in sample), key=len))
    try:
        separator = sniffer.sniff(line, "".join(sniffer.preferred)).delimiter
    except csv.Error:
        return None
    # Commas are decimal where each stands inside a number, with blanks between the numbers.
    if separator == "," and all(_DECIMAL_COMMAS.fullmatch(text.strip()) for text in sample):
        if any(re.search(r"\S\s|,0\d", text) for text in sample):
            return None
        if all(re.fullmatch(r"\s*[1-9],\d+[eE]-\d+", text) for text in sample):
            raise Refusal(f"'{line}' may be one number or two. Write it with a decimal point.")
    return separator


def is_title(cells: list[str], layout: Layout) -> bool:
    """Whether a row above the data is a title or header. A row of numbers with a slip in it is neither."""
    values = sum(bool(_VALUE.match(cell)) for cell in cells)
    words = sum(map(bool, cells)) - values
    if len(cells) != layout.width:
        return words >= max(values, 1)
    if layout.separator is None and words > values and re.fullmatch(r"[^\W\d]{3,}:?", cells[0]):
        return True
    return not values and not any(map(_MISTYPED.fullmatch, cells))


def _counts_up(cells: list[str]) -> bool:
    return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def numbers_the_columns(rows: list[Row], layout: Layout, unit: str) -> bool:
    """Whether the first row is a header such as pandas' 0,1,2."""
    if len(rows) < 2 or len(cells := layout.cells(rows[0].text)) != layout.width:
        return False
    if not _VALUE.match(cells[0]) and len(cells) > 1:
        return bool(_INDEX_NAME.fullmatch(cells[0])) and _counts_up(cells[1:])
    if not _counts_up(cells):
        return False
    if cells[:3] == ["0", "1", "2"]:
        return True
    if all(cell.isdigit() for row in rows[1:] for cell in layout.cells(row.text)) or cells == ["1"]:
        return False
    if cells[-1] not in ("0", "1") or (unit and len(cells) == 2):
        return True
    raise Refusal(
        f"line {rows[0].line}, '{rows[0].text}', may be a header or data. Remove it if it is a header, "
        "or write its 0 as 0.0 if it is data."
    )


def has_index(rows: list[Row], layout: Layout, header: list[str]) -> bool:
    """Whether the first column names or numbers the rows."""
    if layout.width < 2:
        return False
    table = [layout.cells(row.text) or [""] for row in rows[:100]]
    first = [cells[0] for cells in table]
    if header and _INDEX_NAME.fullmatch(header[0]):
        return True
    if all(cell and not _VALUE.match(cell) and not _MISTYPED.fullmatch(cell) for cell in first):
        return len(set(first)) == len(first) > 1
    whole = all(cell.isdigit() for cells in table for cell in cells)
    return len(first) > 2 and _counts_up(first) and (first[0] == "0" or not whole)
