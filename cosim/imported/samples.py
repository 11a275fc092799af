"""The user's own dataset, from arrays or tables."""

import re
from pathlib import Path
from unicodedata import normalize

import numpy as np

from cosim.datasets import Dataset
from cosim.design.images import MOST_CLASSES, DataFiles
from cosim.errors import InputError
from cosim.imported.archive import finite, is_idx, read_arrays, read_idx
from cosim.imported.labelled_table import LABEL_WORDS, label_column_of, split_table


def read_dataset(files: DataFiles) -> Dataset:
    """The training samples are shuffled once, since files are often sorted by class."""
    try:
        train, train_labels, train_header = _split(files, "train", files.train, files.train_labels)
        test, test_labels, test_header = _split(files, "test", files.test, files.test_labels)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    first, second = train[0].squeeze().shape, test[0].squeeze().shape
    if first != second and (train[0].size != test[0].size or min(len(first), len(second)) > 1):
        shapes = f"{first} in {files.train.name}, and {second} in {files.test.name}"
        raise files.error("test", f"a sample has the shape {shapes}")
    if any(train_header) and any(test_header):
        _require_same_columns(files, train_header, test_header)
    names, labels = _numbered(files, train_labels, test_labels)
    order = np.random.default_rng(0).permutation(len(train))
    return Dataset(
        _flat(train[order]),
        labels[: len(train)][order],
        _flat(test),
        labels[len(train) :],
        test.shape[1:],
        _full_scale(files, train, test),
        names,
    )


def _require_same_columns(files: DataFiles, train: list[str], test: list[str]) -> None:
    for first, second in zip(train, test, strict=True):
        if first.casefold() != second.casefold():
            problem = f"{files.test.name} has the column {second!r} where {files.train.name} has {first!r}"
            raise files.error("test", problem, "They may be in another order. Give both the same header.")


def _flat(samples: np.ndarray) -> np.ndarray:
    kind = np.uint8 if samples.dtype == np.uint8 else np.float32
    return np.ascontiguousarray(samples.reshape(len(samples), -1), kind)


def _split(
    files: DataFiles, part: str, path: Path, labels_path: Path | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Samples, labels and any header."""
    arrays, header = _arrays(path), list[str]()
    named = {name: array for name, array in (arrays or {}).items() if part in name.lower()}
    if files.train == files.test and not named:
        hint = "Give files(train = ..., test = ...), or an .npz with x_train, y_train, x_test and y_test."
        raise files.error("test", f"{path.name} does not hold both training and test samples", hint)
    if arrays is None:
        samples, labels, header = split_table(path, files.label_column, labelled=not labels_path)
    else:
        samples, labels = _samples_and_labels(path, named or arrays)
    if labels_path:
        labels = _labels_in(labels_path)
    if labels is None:
        raise files.error(
            part, f"{path.name} holds no labels", f"Add '{part}_labels = file(...)' to files(...)."
        )
    labels = _one_each(labels, labels_path or path)
    if samples.ndim < 2 or len(samples) != len(labels):
        raise InputError(f"{path} holds samples of shape {samples.shape}, for {len(labels):,} labels.")
    return finite(samples, str(path)), labels, header


def _arrays(path: Path) -> dict[str, np.ndarray] | None:
    """None for a table."""
    if path.suffix.lower() in (".npz", ".npy"):
        return read_arrays(path)
    return {"": read_idx(path)} if is_idx(path) else None


def _samples_and_labels(path: Path, arrays: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray | None]:
    labels = [name for name in arrays if LABEL_WORDS.intersection(re.findall("[a-z]+", name.lower()))]
    if not labels and len(arrays) == 2:
        labels = [name for name, array in arrays.items() if array.ndim == 1]
    samples = [name for name, array in arrays.items() if name not in labels and array.ndim > 1]
    if len(samples) != 1 or len(labels) > 1:
        hint = "Name them x and y, or x_train, y_train, x_test and y_test."
        raise InputError(
            f"{path}: which of {list(arrays)[:20]} are samples and labels is not clear.", hint=hint
        )
    return arrays[samples[0]], arrays[labels[0]] if labels else None


def _labels_in(path: Path) -> np.ndarray:
    if (arrays := _arrays(path)) is None:
        return label_column_of(path)
    if len(arrays) != 1:
        raise InputError(f"{path} must hold one array of labels, not {len(arrays)}.")
    return next(iter(arrays.values()))


def _one_each(labels: np.ndarray, path: Path) -> np.ndarray:
    """Words or whole numbers, from a column or from one-hot rows."""
    if labels.dtype.kind in "US" and labels.ndim == 1:
        return labels.astype(str)
    labels = finite(labels, f"{path}: the array of labels")
    if labels.ndim == 2 and 1 in labels.shape:
        labels = labels.ravel()
    elif labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    if labels.ndim != 1:
        raise InputError(f"{path}: labels of shape {labels.shape} are neither one a sample nor one-hot.")
    if (fractions := np.flatnonzero(labels % 1)).size:
        at = fractions[0]
        raise InputError(
            f"{path}: sample {at + 1} has the label {labels[at]:g}, which is not a whole number."
        )
    return labels.astype(np.int64)


def _numbered(files: DataFiles, train: np.ndarray, test: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """Labels from 0 up keep their numbers. Any others are numbered in sorted order, as scikit-learn does."""
    if train.dtype.kind != test.dtype.kind:
        raise files.error("test", "the labels are words in one file and numbers in the other")
    names, labels = np.unique(np.concatenate([train, test]), return_inverse=True)
    if names.dtype.kind == "i" and names[0] >= 0 and names[-1] < MOST_CLASSES:
        names, labels = np.arange(names[-1] + 1), names[labels]
    spellings: dict[str, str] = {}
    for name in (str(name) for name in names if names.dtype.kind == "U" and len(name) > 1):
        if (other := spellings.setdefault(normalize("NFKC", name).lower().strip(" ."), name)) != name:
            raise files.error(
                "train", f"the labels {other!r} and {name!r} may be one class", "Spell them alike."
            )
    if len(names) > MOST_CLASSES:
        raise files.error("train", f"{len(names):,} classes are more than the limit of {MOST_CLASSES:,}")
    return tuple(map(str, names)), labels.astype(np.uint8 if len(names) <= 256 else np.int32)


def _full_scale(files: DataFiles, train: np.ndarray, test: np.ndarray) -> float:
    if files.full_scale:
        return files.full_scale
    if train.dtype == test.dtype == np.uint8 and train.max() > 1:
        return 255
    for samples in (train, test):
        if samples.min() >= 0 and 1 < samples.max() <= 255 and not (samples % 1).any():
            hint = (
                "Write files(..., full_scale = 255) if the network takes them as fractions of 255, or else 1."
            )
            raise files.error(
                "full_scale", f"the values are whole numbers up to {samples.max():g}, so may be pixels", hint
            )
    return 1
