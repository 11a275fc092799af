"""The spikes that a spiking network gets for its images."""

from collections.abc import Iterator

import numpy as np

from cosim.design.spiking import Spiking
from cosim.kernels.noise import new_stream
from cosim.kernels.spikes import DISCHARGE, LAST_PAIR, PARTIAL_RESET, Spikes, draw_spikes

MOST_ROWS = 4_000_000  # of all the slots of one batch


class SpikeSource:
    """The spikes depend on the seeds and the images alone, however those are cut into batches."""

    def __init__(self, block: Spiking, *seeds: int) -> None:
        self.block, self.stream, self.shown = block, new_stream(*seeds), 0
        brightness = np.arange(256)
        scale = brightness / 255 if block.coding == "rate" else 1
        self.chances = (block.activity * scale * (brightness > block.on_above)).astype(np.float32)

    def batch_size(self, pixels: int) -> int:
        return max(1, MOST_ROWS // (2 * self.block.pairs * pixels))

    def draw(self, images: np.ndarray) -> Spikes:
        block, (count, pixels) = self.block, images.shape
        flags = np.zeros((count, 2 * block.pairs), np.uint8)
        flags[:, -2:] = LAST_PAIR
        flags[:, -1] |= DISCHARGE * (block.discharge == "images")
        if every := block.reset_every:
            flags[(-self.shown - 1) % every :: every, -1] |= PARTIAL_RESET
        self.shown += count
        rows, starts = np.empty(flags.size * pixels + 1, np.int32), np.zeros(flags.size + 1, np.int32)
        spikes, scratch = (
            Spikes(rows, starts, flags.ravel()),
            (np.empty(pixels, np.int32), np.empty(2 * pixels, np.float32)),
        )
        draw_spikes(
            self.stream, np.require(images, np.uint8, ["C", "W"]), self.chances, block.noise, spikes, *scratch
        )
        return spikes

    def batches(self, images: np.ndarray) -> Iterator[Spikes]:
        size = self.batch_size(images.shape[1])
        return (self.draw(images[first : first + size]) for first in range(0, len(images), size))


def some_slots(spikes: Spikes, first: int, stop: int) -> Spikes:
    return Spikes(spikes.rows, spikes.starts[first : stop + 1], spikes.flags[first:stop])


def raster(spikes: Spikes, rows: int) -> np.ndarray:
    """[slot, row], true where it spikes."""
    starts, found = spikes.starts, np.zeros((len(spikes.flags), rows), bool)
    found[np.repeat(np.arange(len(found)), np.diff(starts)), spikes.rows[starts[0] : starts[-1]]] = True
    return found
