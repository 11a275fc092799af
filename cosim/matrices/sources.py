"""The lines of a text file, or of a workbook's sheet."""

import csv
import io
import json
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from cosim.errors import InputError
from cosim.matrices.layout import LONGEST_LINE, Refusal

LARGEST_FILE = 4 << 30
LARGEST_WORKBOOK = 256 << 20  # unpacked
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")


@contextmanager
def refusing(path: Path | str) -> Iterator[None]:
    """Turns what is wrong with a file into an error that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (Refusal, csv.Error) as refusal:
        raise InputError(f"{path}: {refusal}") from None


def require_size(path: Path | str, largest: int = LARGEST_FILE) -> None:
    if Path(path).stat().st_size > largest:
        raise Refusal(f"it is larger than the limit of {largest >> 20:,} MiB.")


def lines_of(path: Path | str, sheet: str | None = None) -> Iterator[str]:
    """A sheet's row is a line with tabs between its cells."""
    if Path(path).suffix.lower() in WORKBOOK_SUFFIXES:
        yield from _workbook_lines(path, sheet)
        return
    if sheet is not None:
        raise Refusal(f"it is not a workbook, so it has no sheet '{sheet}'.")
    with Path(path).open("rb") as file:
        text = io.TextIOWrapper(file, json.detect_encoding(file.peek(8)), errors="replace")
        yield from iter(lambda: text.readline(LONGEST_LINE), "")


def _workbook_lines(path: Path | str, name: str | None) -> list[str]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > LARGEST_WORKBOOK:
                raise Refusal(f"it unpacks to more than the limit of {LARGEST_WORKBOOK >> 20} MiB.")
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and extensions, which hold no data
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            rows = _data_sheet(book.worksheets, name).iter_rows(values_only=True)
            return ["\t".join(map(_spelled, row)) for row in rows]
    except Refusal, OSError:
        raise
    except Exception as error:  # a damaged workbook raises whatever unzipping and parsing it do
        raise Refusal(f"it is not a whole .xlsx workbook ({error}).") from None


def _spelled(value: object) -> str:
    return "" if value is None else " ".join(str(value).replace('"', "'").split())


def _data_sheet(sheets: list[Any], name: str | None) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state them wrongly.
    found = [sheet for sheet in sheets if sheet.title == name]
    if name is None:
        found = [sheet for sheet in sheets if _holds_data(sheet)] if len(sheets) > 1 else sheets
    if len(found) != 1:
        titles = ", ".join(f"'{sheet.title}'" for sheet in found or sheets)
        problem = f"it has no sheet '{name}'" if name else f"{len(found)} of its sheets hold a table"
        raise Refusal(f"{problem}. Choose from {titles}: by --sheet in a fit, or by saving one alone.")
    return found[0]


def _holds_data(sheet: Any) -> bool:
    cells = [cell for row in islice(sheet.values, 1000) for cell in row if cell is not None]
    numbers = sum(isinstance(cell, int | float) for cell in cells)
    return 2 * numbers > len(cells) and sheet.title.lower() not in ("settings", "calc")
