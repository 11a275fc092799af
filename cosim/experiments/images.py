"""The images of a training run, which all the trials of a sweep share."""

from functools import lru_cache
from threading import Lock

from cosim.datasets import Dataset, load_dataset
from cosim.design.images import CLASSES, SIDE, OnImages

_loading = Lock()


def images_of(block: OnImages) -> Dataset:
    with _loading:
        return _prepared(block.dataset, block.image_side, block.classes)


@lru_cache(maxsize=2)
def _prepared(name: str, side: int, classes: tuple[int, ...]) -> Dataset:
    data = load_dataset(name)
    return data if (side, classes) == (SIDE, tuple(range(CLASSES))) else data.reduced(side, classes)
