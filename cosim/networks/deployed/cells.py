"""What cells hold once they are programmed, and later. Conductances are in units of g_max."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cosim.design import Crossbar

# Each effect draws from a stream of its own, so that switching one off leaves the others as they were.
STUCK, WRITES, VERIFY, DRIFT, READS = range(5)


def log_deviation(share: float) -> float:
    """Of the lognormal distribution whose deviation is this share of its mean."""
    return math.sqrt(math.log1p(share**2))


@dataclass
class Cells:
    crossbar: Crossbar
    shape: tuple[int, int]
    seeds: tuple[int, ...]
    attempts: int = 0  # of all writes so far

    def __post_init__(self) -> None:
        self._writes, self._verify = self.random(WRITES), self.random(VERIFY)

    def random(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([0xCE11, *self.seeds, *stream])

    @cached_property
    def stuck_at(self) -> np.ndarray:
        """Of each cell, row by row, or 0 if it is free."""
        device, chance = self.crossbar.device, self.random(STUCK).random(math.prod(self.shape), np.float32)
        faults = [chance < device.stuck_low, chance >= 1 - device.stuck_high]
        return np.select(faults, [np.float32(device.g_min / device.g_max), np.float32(1)], np.float32(0))

    def program(self, targets: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """What the `chosen` cells, numbered row by row, hold after being written to their targets."""
        crossbar, wanted, stuck_at = self.crossbar, targets.ravel(), self.stuck_at[chosen]
        held = self._written(wanted, stuck_at)
        pending = np.arange(len(wanted) if crossbar.write_attempts > 1 else 0)
        for _ in range(crossbar.write_attempts - 1):
            noise = crossbar.device.read_noise * self._verify.standard_normal(len(pending), np.float32)
            pending = pending[
                np.abs(held[pending] * (1 + noise) / wanted[pending] - 1) > crossbar.write_tolerance
            ]
            held[pending] = self._written(wanted[pending], stuck_at[pending])
        return held.reshape(targets.shape)

    def _written(self, targets: np.ndarray, stuck_at: np.ndarray) -> np.ndarray:
        """Lognormal about the target, which keeps a conductance positive."""
        self.attempts += len(targets)
        if sigma := log_deviation(self.crossbar.device.programming_error):
            targets = targets * np.exp(
                sigma * self._writes.standard_normal(len(targets), np.float32) - sigma**2 / 2
            )
        return np.where(stuck_at > 0, stuck_at, targets)

    def aged(self, programmed: np.ndarray, time: float) -> np.ndarray:
        """Stuck cells stay as they are."""
        drift = self.crossbar.device.drift
        if not drift or time <= drift.start:
            return programmed
        exponents = drift.exponent + drift.spread * self.random(DRIFT).standard_normal(self.shape, np.float32)
        exponents[self.stuck_at.reshape(self.shape) > 0] = 0
        return programmed * np.exp((-math.log(time / drift.start) * exponents).clip(-40, 40))
