"""The sliding window of ONNX's convolutions and pools, over values[sample, channel, *place]."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


@dataclass(frozen=True)
class Window:
    size: Sequence[int]
    attributes: Mapping[str, Any]  # of the node

    def patches(self, values: np.ndarray) -> np.ndarray:
        """[sample, *place, value], with each patch channel by channel."""
        views = np.moveaxis(self._views(values, 0, 0), 1, len(self.size) + 1)
        return views.reshape(*views.shape[: len(self.size) + 1], -1)

    def maximum(self, values: np.ndarray) -> np.ndarray:
        return self._folded(np.maximum, values, -np.inf, -np.inf)

    def average(self, values: np.ndarray) -> np.ndarray:
        counted = self.attributes.get("count_include_pad", 0)
        counts = self._folded(np.add, np.ones_like(values[:1, :1]), counted, 0)
        return self._folded(np.add, values, 0, 0) / counts

    def _folded(self, combine: np.ufunc, values: np.ndarray, padding: float, beyond: float) -> np.ndarray:
        views = self._views(values, padding, beyond)
        return reduce(combine, (views[..., *offset] for offset in np.ndindex(*self.size)))

    def _views(self, values: np.ndarray, padding: float, beyond: float) -> np.ndarray:
        """[sample, channel, *place, *offset]. `beyond` fills what `ceil_mode` adds past the padding."""
        rank, get = len(self.size), self.attributes.get
        strides, dilations = (np.array(get(name) or [1] * rank) for name in ("strides", "dilations"))
        lengths, spans = np.array(values.shape[2:]), (np.array(self.size) - 1) * dilations + 1
        before, after = np.reshape(get("pads") or [0] * 2 * rank, (2, rank))
        if (mode := get("auto_pad", b"")).startswith(b"SAME"):
            total = np.maximum((-(-lengths // strides) - 1) * strides + spans - lengths, 0)
            before = (total + (mode == b"SAME_LOWER")) // 2
            after = total - before
        values = np.pad(values, [(0, 0), (0, 0), *zip(before, after, strict=True)], constant_values=padding)
        if get("ceil_mode"):
            padded = before + lengths + after
            last = -(-(padded - spans) // strides) * strides
            extra = np.where(last < before + lengths, last + spans - padded, 0)
            values = np.pad(values, [(0, 0), (0, 0), *((0, each) for each in extra)], constant_values=beyond)
        views = sliding_window_view(values, tuple(spans), tuple(range(2, 2 + rank)))
        return views[:, :, *(slice(None, None, step) for step in (*strides, *dilations))]
