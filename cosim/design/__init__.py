"""One frozen dataclass per kind of block. Values are SI floats, and temperatures are in degC."""

from cosim.design.amplifier import Amplifier
from cosim.design.bench import Bench
from cosim.design.block import Block
from cosim.design.crossbar import Crossbar, Drive
from cosim.design.design import Design
from cosim.design.device import Device, ModelSource, built_in_models
from cosim.design.experiment import Check, Experiment, Measure
from cosim.design.images import DATASETS
from cosim.design.infer import Infer
from cosim.design.memory import Memory
from cosim.design.neuron import Neuron
from cosim.design.perceptron import Perceptron
from cosim.design.process import GENERIC_CORNERS, Process
from cosim.design.registry import BLOCKS
from cosim.design.spiking import Spiking
from cosim.design.sweep import Sweep
from cosim.design.tolerance import Tolerance
from cosim.design.train import FIDELITIES, Fidelity, Train
from cosim.design.transistor import Transistor
from cosim.design.units import format_quantity

__all__ = [
    "BLOCKS",
    "DATASETS",
    "FIDELITIES",
    "GENERIC_CORNERS",
    "Amplifier",
    "Bench",
    "Block",
    "Check",
    "Crossbar",
    "Design",
    "Device",
    "Drive",
    "Experiment",
    "Fidelity",
    "Infer",
    "Measure",
    "Memory",
    "ModelSource",
    "Neuron",
    "Perceptron",
    "Process",
    "Spiking",
    "Sweep",
    "Tolerance",
    "Train",
    "Transistor",
    "built_in_models",
    "format_quantity",
]
