"""Every kind of block, by its keyword. The language and its reference page follow from this list."""

from cosim.design.amplifier import Amplifier
from cosim.design.bench import Bench
from cosim.design.block import Block
from cosim.design.crossbar import Crossbar
from cosim.design.device import Device
from cosim.design.infer import Infer
from cosim.design.memory import Memory
from cosim.design.neuron import Neuron
from cosim.design.perceptron import Perceptron
from cosim.design.process import Process
from cosim.design.spiking import Spiking
from cosim.design.sweep import Sweep
from cosim.design.tolerance import Tolerance
from cosim.design.train import Train

# Blocks are built in this order, so a kind comes after those that it refers to.
_KINDS = (
    Process,
    Device,
    Amplifier,
    Crossbar,
    Neuron,
    Memory,
    Spiking,
    Perceptron,
    Train,
    Infer,
    Bench,
    Tolerance,
    Sweep,
)
BLOCKS: dict[str, type[Block]] = {block.keyword: block for block in _KINDS}
