"""The tests of single weights in a typed memory: `write_noise` and `weight_decay`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from cosim.design.benches.test import BenchTest
from cosim.design.block import Block, key
from cosim.design.experiment import Measure
from cosim.design.kinds import Count, ListOf, Number
from cosim.design.memory import Memory

SIGMAS = (1, 2, 3)
MOST_REPEATS = 2_000_000

_WEIGHT = Number(at_least=-1, at_most=1)
_SHARE = Number("%", at_least=0, at_most=1)


@dataclass(frozen=True, kw_only=True)
class MemoryTest(BenchTest):
    SUBJECTS = (Memory,)

    def validate_subject(self, subject: Block) -> None:
        assert isinstance(subject, Memory)
        if subject.device:
            hint = "Test the crossbar with 'pulse_train' or 'retention'."
            raise self.error("", f"{subject.title} names a device, so it has no typed numbers to test", hint)


@dataclass(frozen=True, kw_only=True)
class WriteNoise(MemoryTest):
    """A typed memory stores one weight many times, as in an offload. No circuit is simulated."""

    keyword = "write_noise"
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        "mean_weight": Measure(_WEIGHT, "The mean of the stored weights."),
        "deviation": Measure(Number(at_least=0), "Their standard deviation."),
        **{
            f"within_{count}_sigma": Measure(_SHARE, f"The share of them within {count} `sigma` of `weight`.")
            for count in SIGMAS
        },
    }

    weight: float = key(_WEIGHT, "The weight that is asked for.", 0.5)
    writes: int = key(Count(at_least=100, at_most=MOST_REPEATS), "How often it is written.", 1_000_000)


@dataclass(frozen=True, kw_only=True)
class WeightDecay(MemoryTest):
    """Weights are left alone in a typed memory. No circuit is simulated."""

    keyword = "weight_decay"
    MEASURES: ClassVar[Mapping[str, Measure]] = {
        "kept": Measure(_SHARE, "The share of the first weight that is left after `samples`."),
        "half_life": Measure(Number(at_least=0), "The samples after which at most half of it is left."),
        "retention": Measure(
            _SHARE, "The share of it that is kept over one sample, where it decays fastest."
        ),
        "best_retention": Measure(_SHARE, "The same where it decays slowest, which is inside a window."),
    }

    samples: int = key(Count(at_most=MOST_REPEATS), "How many samples' time passes.")
    weights: tuple[float, ...] = key(
        ListOf(_WEIGHT, 1, 8, single=True), "Their exact values at the start.", (1.0,)
    )

    def _validate(self) -> None:
        if abs(self.weights[0]) < 1e-6:
            raise self.error(
                "weights", "the first of 'weights' is measured, so its size must be 1e-6 or more"
            )
