"""The keys of an experiment that shows images, or any other samples, to a network."""

from dataclasses import dataclass
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from cosim.design.block import Record, key
from cosim.design.experiment import Experiment
from cosim.design.kinds import Choice, Count, File, ListOf, Maybe, Number, Part

DATASETS = ("mnist", "fashion_mnist", "mnist_sample", "fashion_mnist_sample")
SIDE, CLASSES = 28, 10
MOST_CLASSES = 10_000


@dataclass(frozen=True, kw_only=True)
class DataFiles(Record):
    """Your own dataset, in `.npz`, `.npy`, IDX, CSV or `.xlsx` files."""

    keyword = "files"

    train: Path = key(File(), "The training samples. `infer` sets its ranges from them.")
    test: Path = key(File(), "The test samples.")
    train_labels: Path | None = key(Maybe(File()), "Their labels, if `train` does not hold them.", None)
    test_labels: Path | None = key(Maybe(File()), "Their labels, if `test` does not hold them.", None)
    label_column: int | None = key(
        Maybe(Count()),
        "The column of a table that holds the labels, from 1. With none, its header or its contents tell.",
        None,
    )
    full_scale: float | None = key(
        Maybe(Number(above=0)),
        "Values are divided by this. With none, it is 255 for arrays of bytes and 1 for others.",
        None,
    )

    def __str__(self) -> str:
        return self.test.name


@dataclass(frozen=True)
class Images(Part):
    """A dataset by its name, or the user's files. One file stands for both `train` and `test`."""

    of: type[Any] = DataFiles

    def describe(self) -> str:
        return f'{Choice(DATASETS).describe()}; a file("data.npz"); or files(train = ..., test = ...)'

    def validate(self, value: Any) -> str | DataFiles:
        if isinstance(value, Path):
            return DataFiles(train=value, test=value)
        if isinstance(value, str) and "." in value:
            raise self.refuse(brief(value), f'For a file, write file("{value}").')
        return value if isinstance(value, DataFiles) else Choice(DATASETS).validate(value)


@dataclass(frozen=True, kw_only=True)
class OnImages(Experiment):
    dataset: str | DataFiles = key(
        Images(), "The images, or other samples. Those named `_sample` ship with cosim."
    )
    image_side: int | None = key(
        Maybe(Count(at_most=4096)),
        "For a small network, shrink each square image to this many pixels a side. With none, it stays.",
        None,
    )
    classes: tuple[int, ...] | None = key(
        Maybe(ListOf(Count(at_least=0), 2, MOST_CLASSES)),
        "Use only the samples with these labels, one for each output. With none, label j is output j.",
        None,
    )

    @property
    def network_ends(self) -> tuple[int, int] | None:
        """The inputs and the outputs of the block's network, if it has one that fixes them."""
        sizes = getattr(getattr(self, "network", None), "sizes", None)
        return (sizes[0], sizes[-1]) if sizes else None

    @property
    def data_shape(self) -> tuple[int, int]:
        """The values in a sample, and the number of classes.

        The user's files are read only by the run, which holds them to the ends of the network.
        """
        if isinstance(self.dataset, DataFiles) and self.network_ends:
            return self.network_ends
        return (self.image_side or SIDE) ** 2, len(self.classes or range(CLASSES))

    def _validate(self) -> None:
        if self.classes and len(set(self.classes)) < len(self.classes):
            raise self.error("classes", "'classes' names a class twice")
        if isinstance(self.dataset, str):
            object.__setattr__(self, "image_side", self.image_side or SIDE)
            object.__setattr__(self, "classes", self.classes or tuple(range(CLASSES)))
            self._store("image_side", Count(at_most=SIDE))
            self._store("classes", ListOf(Count(at_least=0, at_most=CLASSES - 1), 2, CLASSES))
