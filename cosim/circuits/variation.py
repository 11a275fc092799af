"""One fabricated instance of a circuit: transistor mismatch and device spread."""

import hashlib
import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from cosim.design import Device, Process

SQUARE_MICRON = 1e-12


@dataclass(frozen=True)
class Variation:
    """A draw depends on the seed and the instance's name alone, so a bench's decks see the same part."""

    seed: int

    def threshold(self, process: Process, instance: str, area: float) -> float:
        """A transistor's `dvt` in volts, by Pelgrom's law. `area` is w * l * mult, in square metres."""
        return process.mismatch * math.sqrt(SQUARE_MICRON / area) * self._normal(instance)

    def parameters(self, device: Device, instance: str) -> dict[str, float]:
        """The instance parameters of one device that differ from its model's."""
        nominal = device.compile().parameters
        return {
            name: nominal[name] * math.exp(sigma * self._normal(f"{instance}.{name}"))
            for name, sigma in device.spread or ()
        }

    def _normal(self, name: str) -> float:
        return float(_generator(self.seed, name).standard_normal())


@dataclass(frozen=True)
class Variant(Variation):
    """Number `seed` of `count` devices that have exactly the stated spread. Transistors are nominal."""

    count: int

    def threshold(self, process: Process, instance: str, area: float) -> float:
        return 0.0

    def _normal(self, name: str) -> float:
        quantiles = np.array([NormalDist().inv_cdf((at + 0.5) / self.count) for at in range(self.count)])
        return float(_generator(0, name).permutation(quantiles)[self.seed] / (quantiles.std() or 1))


NOMINAL = Variant(0, 1)


def _generator(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])])
