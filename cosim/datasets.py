"""MNIST and Fashion-MNIST: the samples that ship with cosim, and the full sets, always verified."""

import gzip
import hashlib
import math
import os
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cosim.errors import InputError, suggestion
from cosim.files import write_atomically
from cosim.locations import cache_folder

PIXELS = 784
FILES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)
LARGEST_FILE = 16 + 60_000 * PIXELS
SAMPLES = Path(__file__).with_name("samples")
SYSTEM_FOLDER = Path("/usr/share/datasets")


@dataclass(frozen=True)
class Dataset:
    """Images are [n, value], row by row, and labels [n] count from 0. The defaults are MNIST's."""

    train_images: np.ndarray
    train_labels: np.ndarray
    test_images: np.ndarray
    test_labels: np.ndarray
    shape: tuple[int, ...] = (28, 28)  # of one image
    full_scale: float = 255  # the value that a network sees as 1
    names: tuple[str, ...] = tuple("0123456789")  # of each label, as the files give it

    def with_classes(self, classes: Sequence[int]) -> Dataset:
        """Only these, numbered in this order."""
        numbers = np.zeros(len(self.names), self.train_labels.dtype)
        numbers[list(classes)] = range(len(classes))
        train, test = np.isin(self.train_labels, classes), np.isin(self.test_labels, classes)
        return replace(
            self,
            train_images=self.train_images[train],
            train_labels=numbers[self.train_labels[train]],
            test_images=self.test_images[test],
            test_labels=numbers[self.test_labels[test]],
            names=tuple(self.names[label] for label in classes),
        )

    def shrunk(self, side: int) -> Dataset:
        """Each square image averaged down to `side` pixels a side."""
        full = math.isqrt(self.train_images.shape[1])
        cover = np.kron(np.eye(side), np.ones(full)).reshape(side, full, side).sum(axis=2) / full

        def shrink(images: np.ndarray) -> np.ndarray:
            squares = cover.astype(np.float32) @ images.reshape(-1, full, full) @ cover.T.astype(np.float32)
            squares = squares.round().astype(np.uint8) if images.dtype == np.uint8 else squares
            return squares.reshape(len(squares), -1)

        train, test = shrink(self.train_images), shrink(self.test_images)
        return replace(self, train_images=train, test_images=test, shape=(side, side))


@dataclass(frozen=True)
class Source:
    """Where a full set lives. `md5` is of each file's uncompressed bytes: copies differ in their wrapping."""

    folder: str
    mirrors: tuple[str, ...]
    md5: dict[str, str]
    debian_package: str | None = None


SOURCES = {
    "mnist": Source(
        "mnist",
        (
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ),
        {
            FILES[0]: "6bbc9ace898e44ae57da46a324031adb",
            FILES[1]: "a25bea736e30d166cdddb491f175f624",
            FILES[2]: "2646ac647ad5339dbf082846283269ea",
            FILES[3]: "27ae3e4e09519cfbb04c329615203637",
        },
    ),
    "fashion_mnist": Source(
        "fashion-mnist",
        ("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",),
        {
            FILES[0]: "f4a8712d7a061bf5bd6d2ca38dc4d50a",
            FILES[1]: "9018921c3c673c538a1fc5bad174d6f9",
            FILES[2]: "8181f5470baa50b63fa0f6fddb340f0a",
            FILES[3]: "15d484375f8d13e6eb1aabb0c3f46965",
        },
        "dataset-fashion-mnist",
    ),
}
NAMES = (*SOURCES, *(f"{name}_sample" for name in SOURCES))


class _Unusable(Exception):
    """Why one copy of a file cannot be used."""


def load_dataset(name: str, download: bool = True) -> Dataset:
    """A shipped sample, or a full set from `COSIM_DATA`, the system's package, the cache or a download."""
    if name not in NAMES:
        raise InputError(f"There is no dataset named '{name}'.", hint=suggestion(name, NAMES))
    if name not in SOURCES:
        with np.load(SAMPLES / f"{name}.npz") as arrays:
            return Dataset(**arrays)
    parts = [_array(file, file_contents(name, file, download)) for file in FILES]
    return Dataset(parts[0], parts[1], parts[2], parts[3])


def how_to_get(name: str) -> str:
    """What to do for a full set, without a download."""
    source = SOURCES[name]
    package = f", or install Debian's {source.debian_package}" if source.debian_package else ""
    return f"Put its four files in FOLDER/{source.folder} and set COSIM_DATA=FOLDER{package}."


def _array(file: str, data: bytes) -> np.ndarray:
    if "images" in file:
        return np.frombuffer(data, np.uint8, offset=16).reshape(-1, PIXELS).copy()
    return np.frombuffer(data, np.uint8, offset=8).copy()


def file_contents(name: str, file: str, download: bool) -> bytes:
    source = SOURCES[name]
    cached = cache_folder() / "datasets" / source.folder
    chosen = os.environ.get("COSIM_DATA")
    own = [Path(chosen).expanduser() / source.folder] if chosen else []
    folders = [*own, SYSTEM_FOLDER / source.folder, cached]
    tried = [f"no usable copy in {', '.join(map(str, folders))}"]
    for folder in folders:
        # Some archives unpack as train-images.idx3-ubyte.
        for path in filter(
            os.path.isfile, (folder / n for n in (file, f"{file}.gz", file.replace("-idx", ".idx")))
        ):
            try:
                return _verified(path, source.md5[file])
            except _Unusable as reason:
                if folder in own:
                    message = f"{path} cannot be used for {name}: {reason}."
                    raise InputError(message, hint="Replace that file, or unset COSIM_DATA.") from None
                tried.append(f"{path}: {reason}")
    for mirror in source.mirrors if download else ():
        try:
            return _download(f"{mirror}{file}.gz", cached / f"{file}.gz", source.md5[file])
        except _Unusable as reason:
            tried.append(f"{mirror}: {reason}")
    raise InputError(
        "\n    ".join([f"The full {name} set is not available. Looking for {file}:", *tried]),
        hint=f"{how_to_get(name)} For a smaller set that needs no files, choose {name}_sample.",
    )


def _verified(path: Path, md5: str) -> bytes:
    try:
        with path.open("rb") as file:
            zipped = file.peek(2).startswith(b"\x1f\x8b")  # browsers unpack a file and keep its name
            data = (gzip.GzipFile(fileobj=file) if zipped else file).read(LARGEST_FILE + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise _Unusable(f"it cannot be read ({error})") from None
    if (found := hashlib.md5(data, usedforsecurity=False).hexdigest()) != md5:
        raise _Unusable(f"its contents have the MD5 {found}, not {md5}")
    return data


def _download(url: str, destination: Path, md5: str) -> bytes:
    import pooch  # slow to import, and seldom needed

    pooch.get_logger().info("Downloading %s", url)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, destination.name)
        try:
            pooch.HTTPDownloader(timeout=30)(url, str(draft), None)
        except OSError as error:
            raise _Unusable(f"the download failed ({type(error).__name__})") from None
        data = _verified(draft, md5)
        write_atomically(destination, draft.read_bytes())
    return data
