"""One fabricated instance of a circuit: transistor mismatch and device spread."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np

from cosim.design import Device, Process

SQUARE_MICRON = 1e-12


@dataclass(frozen=True)
class Variation:
    """A draw depends on the seed and the instance's name alone, so every deck of a bench sees the same part."""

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
        stream = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])
        return float(np.random.default_rng([self.seed, stream]).standard_normal())
