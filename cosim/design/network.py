"""What a `train` block can train."""

from dataclasses import dataclass

from cosim.design.block import Block


@dataclass(frozen=True, kw_only=True)
class Network(Block):
    keyword = "perceptron or spiking"
