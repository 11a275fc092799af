"""The plots and tables that a report hands over. Files, the page and notebooks are all made from these."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from cosim.design.values import Value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Topic = Literal["results", "waveforms", "sweeps", "learning", "model", "audit"]


@dataclass(frozen=True)
class Plot:
    """It is drawn when first needed. `name` is the stem of its files, and `topic` its section of the page."""

    name: str
    draw: Callable[[], "Figure"]
    caption: str
    topic: Topic = "results"

    @cached_property
    def images(self) -> dict[str, bytes]:
        """By file extension."""
        from cosim.reports.plotting import images

        return images(self.draw())

    def _repr_png_(self) -> bytes:
        return self.images["png"]


class Data(Mapping[str, np.ndarray]):
    """A tidy table in SI units: one array for each column, and one row for each observation."""

    def __init__(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Cells are numbers, text, `Value`s, or None for what is missing."""
        self.header: list[Any] = list(header)
        self.rows = [
            [_plain(cell) for cell in row]
            for row in (rows.tolist() if isinstance(rows, np.ndarray) else rows)
        ]

    @classmethod
    def of(cls, columns: Mapping[str, Iterable[object]]) -> Self:
        return cls(list(columns), zip(*columns.values(), strict=True))

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.header:
            raise KeyError(f"{name} is not among the columns {', '.join(self.header)}")
        at = self.header.index(name)
        cells = [row[at] for row in self.rows]
        if any(isinstance(cell, str) for cell in cells):
            return np.array(cells, object)
        return np.array([math.nan if cell is None else cell for cell in cells])

    def __iter__(self) -> Iterator[str]:
        return iter(self.header)

    def __len__(self) -> int:
        return len(self.header)

    def records(self) -> list[dict[str, object]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]

    def to_pandas(self) -> Any:
        """Needs pandas, which cosim does not install."""
        import pandas

        return pandas.DataFrame(dict(self))

    def __repr__(self) -> str:
        return f"<Data: {len(self.rows):,} rows of {', '.join(self.header)}>"

    def _repr_html_(self) -> str:
        from cosim.reports.page import inline_data

        return inline_data(self)

    def csv(self) -> str:
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerows(map(_cell, row) for row in chain([self.header], self.rows))
        return text.getvalue()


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
