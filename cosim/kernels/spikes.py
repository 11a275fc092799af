"""Images to spikes: pairs of a pattern slot and a noise slot."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.compiler import kernel
from cosim.kernels.lanes import Floats
from cosim.kernels.noise import Stream, next_keys, uniform

type Integers = NDArray[np.int32]

DISCHARGE, PARTIAL_RESET, LAST_PAIR = 1, 2, 4  # flags of a slot


class Spikes(NamedTuple):
    """In slot s, the rows `rows[starts[s] : starts[s + 1]]` spike."""

    rows: Integers
    starts: Integers  # [slot + 1]
    flags: NDArray[np.uint8]  # [slot]


@kernel
def draw_spikes(
    stream: Stream,
    images: NDArray[np.uint8],
    chances: Floats,
    noise: float,
    spikes: Spikes,
    lit: Integers,
    odds: Floats,
) -> None:
    """Fills `spikes` for images[image, pixel], by chances[brightness] in pattern slots, else by `noise`.

    `spikes.rows` has room for every pixel in every slot. `lit` [pixel] and `odds` [2 * pixel] are scratch.
    """
    pixels, pairs = images.shape[1], len(spikes.flags) // (2 * len(images))
    rows, margins, end, slot = spikes.rows, odds[pixels:], np.uint64(0), 0
    per_log = np.float32(1 / np.log1p(-noise)) if noise else np.float32(0)
    for image in images:
        count = np.uint64(0)
        for pixel in range(pixels):
            lit[count], odds[count] = pixel, chances[image[pixel]]
            count += np.uint64(chances[image[pixel]] > 0)
        for _ in range(pairs):
            pattern_key, noise_key = next_keys(stream)
            for at in range(count):
                margins[at] = odds[at] - uniform(pattern_key, at)
            for at in range(count):
                rows[end] = lit[at]
                end += np.uint64(margins[at] > 0)
            spikes.starts[slot + 1], row = end, -1
            for at in range(pixels if noise else 0):
                # The gaps between rows that spike are geometric.
                gap = np.log(np.float32(1) - uniform(noise_key, at)) * per_log
                row += 1 + int(min(gap, np.float32(pixels)))
                if row >= pixels:
                    break
                rows[end] = row
                end += np.uint64(1)
            spikes.starts[slot + 2] = end
            slot += 2
