"""The samples of a run, which all the trials of a sweep share."""

import math
from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from cosim.datasets import Dataset, load_dataset
from cosim.design.images import DataFiles, OnImages
from cosim.errors import InputError

_loading = Lock()


def samples_of(block: OnImages) -> Dataset:
    stamps = [
        _stamp(path) for path in getattr(block.dataset, "__dict__", {}).values() if isinstance(path, Path)
    ]
    with _loading:
        try:
            return _prepared(block.dataset, block.image_side, block.classes, tuple(stamps))
        except InputError as error:
            if error.location or isinstance(block.dataset, str):
                raise
            raise block.error("dataset", error.message, error.hint) from None


def images_of(block: OnImages) -> Dataset:
    """For training: values from 0 to 255, which fit the ends of the block's network."""
    data = samples_of(block)
    if isinstance(block.dataset, str):
        return data
    found = data.train_images.shape[1], len(data.names)
    inputs, outputs = block.network_ends or found
    if found != (inputs, outputs):
        message = f"the data has {found[0]} values a sample and {found[1]} classes ({label_range(data)})"
        hint = "Change the network's 'sizes', or choose the labels with 'classes'."
        raise block.error(
            "dataset", f"{message}, but the network has {inputs} inputs and {outputs} outputs", hint
        )
    parts = data.train_images, data.test_images
    low, high = min(part.min() for part in parts), max(part.max() for part in parts)
    if low < 0 or high > data.full_scale * (1 + 1e-6):
        message = (
            f"training needs values from 0 to {data.full_scale:g}, but these go from {low:g} to {high:g}"
        )
        raise block.error("dataset", message, "Rescale them, or write files(..., full_scale = NUMBER).")
    if data.full_scale == 255 and parts[0].dtype == parts[1].dtype:
        return data
    train, test = (np.minimum(part * np.float32(255 / data.full_scale), 255) for part in parts)
    return replace(data, train_images=train, test_images=test, full_scale=255)


def label_range(data: Dataset) -> str:
    first, last = data.names[min(data.train_labels.min(), data.test_labels.min())], data.names[-1]
    return f"labels {first!r} to {last!r}"


def _stamp(path: Path) -> Hashable:
    return (
        (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if (status := path.exists() and path.stat())
        else None
    )


@lru_cache(maxsize=2)
def _prepared(
    source: str | DataFiles, side: int | None, classes: tuple[int, ...] | None, stamps: Hashable
) -> Dataset:
    if isinstance(source, str):
        data = load_dataset(source)
    else:
        from cosim.imported.samples import read_dataset

        data = read_dataset(source)
    if classes and classes != tuple(range(len(data.names))):
        if missing := sorted(set(classes) - set(np.unique(data.train_labels).tolist())):
            raise InputError(f"no training sample has the label {missing[0]}, which 'classes' names")
        if not len((data := data.with_classes(classes)).test_labels):
            raise InputError("no test sample has a label that 'classes' names")
    if side and side**2 != (values := math.prod(data.shape)):
        if (
            side**2 > values
            or set(data.shape) - {1, values} - {math.isqrt(values)}
            or math.isqrt(values) ** 2 != values
        ):
            raise InputError(f"'image_side' cannot shrink samples of shape {data.shape} to {side} x {side}")
        data = data.shrunk(side)
    return data
