"""The plots and tables that a report hands over. Files, the page and notebooks are all made from these."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from cosim.design.values import Value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Topic = Literal["results", "waveforms", "sweeps", "learning", "model", "audit"]


@dataclass(frozen=True)
class Plot:
    """It is drawn when first needed. `name` is the stem of its files, and `topic` its section of the page."""

    name: str
    draw: Callable[[], Figure]
    caption: str
    topic: Topic = "results"

    @cached_property
    def images(self) -> dict[str, bytes]:
        """By file extension."""
        from cosim.reports.plotting import images

        return images(self.draw())

    def __repr__(self) -> str:
        return f"<Plot {self.name}: {self.caption}>"

    def _repr_png_(self) -> bytes:
        return self.images["png"]


class Data(dict[str, np.ndarray]):
    """A tidy table in SI units: an array for each column, and a row for each observation.

    As a plain dict of columns, it is what `pandas.DataFrame` and its like take.
    """

    def __init__(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Cells are numbers, text, `Value`s, or None for what is missing."""
        self.rows = [list(map(_plain, row)) for row in rows]
        for at, name in enumerate(header):
            while name in self:  # such as a param with a measure's name
                name += "_"
            self[name] = _column([row[at] for row in self.rows])

    @classmethod
    def of(cls, columns: Mapping[str, Iterable[object]]) -> Self:
        return cls(list(columns), zip(*columns.values(), strict=True))

    def records(self) -> list[dict[str, object]]:
        return [dict(zip(self, row, strict=True)) for row in self.rows]

    def __repr__(self) -> str:
        return f"<Data: {len(self.rows):,} rows of {', '.join(self)}>"

    def _repr_html_(self) -> str:
        from cosim.reports.page import inline_data

        return inline_data(self)

    def csv(self) -> str:
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerows(map(_cell, row) for row in chain([self], self.rows))
        return text.getvalue()


def _column(cells: list[Any]) -> np.ndarray:
    if any(isinstance(cell, str) for cell in cells):
        return np.array(cells, object)
    return np.array([math.nan if cell is None else cell for cell in cells])


def _plain(item: Any) -> object:
    if isinstance(item, Value):
        return item.data if item.is_number or isinstance(item.data, str) else item.text
    return item.item() if isinstance(item, np.generic) else item


def _cell(item: object) -> object:
    if isinstance(item, float) and not math.isfinite(item):
        return None if math.isnan(item) else _cell(str(item))
    if isinstance(item, str) and item and not (item[0].isalpha() or item[0] in "_[/"):
        return f"'{item}"  # or a spreadsheet would take it for a formula, a number or a date
    return item
