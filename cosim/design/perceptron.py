"""The `perceptron` block."""

from dataclasses import dataclass
from itertools import pairwise

from cosim.design.block import key
from cosim.design.crossbar import Crossbar
from cosim.design.kinds import Count, ListOf, Maybe, Number, Reference
from cosim.design.network import Network

MAX_WEIGHTS = 20_000_000


@dataclass(frozen=True, kw_only=True)
class Perceptron(Network):
    """Fully connected layers of sigmoid neurons, with weights in [-1, 1]."""

    keyword = "perceptron"

    sizes: tuple[int, ...] = key(
        ListOf(Count(), 2, 32),
        f"The inputs, any hidden layers, then the outputs. At most {MAX_WEIGHTS:,} weights in all.",
    )
    crossbar: Crossbar | None = key(
        Maybe(Reference(Crossbar)), "The array that holds each layer. Only `abstract` runs without one.", None
    )
    init: float = key(Number(at_least=0, at_most=1), "Weights start uniform in [-init, init].", 0.1)

    def _validate(self) -> None:
        weights = sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))
        if weights > MAX_WEIGHTS:
            raise self.error("sizes", f"{weights:,} weights are more than the limit of {MAX_WEIGHTS:,}")
