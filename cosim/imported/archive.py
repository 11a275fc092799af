"""Arrays from NumPy and IDX files."""

import gzip
import math
import struct
import zlib
from pathlib import Path

import numpy as np

from cosim.errors import InputError

LARGEST_CONTENTS = 4 << 30
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_GZIP = b"\x1f\x8b"


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} holds more than the limit of {LARGEST_CONTENTS >> 30} GiB.")


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Those of an .npz file in their stored order, or the one of an .npy file, under the name ''."""
    try:
        stored = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return {"": np.array(stored)}
        with stored:
            if sum(entry.file_size for entry in stored.zip.infolist()) > LARGEST_CONTENTS:
                raise _too_large(path)
            return {name: np.asarray(stored[name]) for name in stored}
    except InputError:
        raise
    except Exception as error:  # a damaged header raises whatever parsing it as Python does
        if "pickle" not in str(error):
            raise InputError(f"{path} is not a whole NumPy file ({error}).") from None
        hint = "Save each array of numbers under its own name: numpy.savez(path, name=array, ...)."
        raise InputError(
            f"{path} holds more than plain arrays, and nothing is unpickled.", hint=hint
        ) from None


def is_idx(path: Path) -> bool:
    """By its start, since these files have no usual suffix."""
    with path.open("rb") as file:
        head = file.read(3)
    return head[:2] == _GZIP or (head[:2] == b"\0\0" and head[-1] in _IDX_TYPES)


def read_idx(path: Path) -> np.ndarray:
    """MNIST's format, plain or gzipped: two zeros, the type, the rank, each size, then big-endian values."""
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
            zeros, code, rank = struct.unpack(">HBB", file.read(4))
            if zeros or code not in _IDX_TYPES or not rank:
                raise InputError(f"{path} is not an IDX file.", hint="Unpack a compressed table first.")
            shape, kind = struct.unpack(f">{rank}I", file.read(4 * rank)), np.dtype(_IDX_TYPES[code])
            if (size := math.prod(shape) * kind.itemsize) > LARGEST_CONTENTS:
                raise _too_large(path)
            if len(data := file.read(size + 1)) != size:
                raise InputError(
                    f"{path} does not hold the {' x '.join(map(str, shape))} values that it announces."
                )
            return np.frombuffer(data, kind).reshape(shape).astype(kind.newbyteorder("="))
    except (OSError, EOFError, ValueError, zlib.error, struct.error) as error:
        raise InputError(f"{path} is not a whole IDX file ({error}).") from None


def finite(array: np.ndarray, what: str) -> np.ndarray:
    """The array, if it holds real numbers and no NaN or infinity."""
    if array.dtype.kind not in "biuf" or not array.size:
        raise InputError(f"{what} holds {array.dtype} of shape {array.shape}, not real numbers.")
    if array.dtype.kind == "f" and not (good := np.abs(array) <= np.finfo(np.float32).max).all():
        place = np.unravel_index(good.argmin(), array.shape)
        raise InputError(f"{what} holds {array[place]} at index {[int(at) for at in place]}.")
    return array
