"""The tests that a bench can run. Each has a function in `cosim.benches`."""

from cosim.design.benches.amplifier import AmplifierAc
from cosim.design.benches.column import Column
from cosim.design.benches.device_storage import ReadDisturb, Retention
from cosim.design.benches.device_writes import IvLoop, PulseTrain
from cosim.design.benches.memory import WeightDecay, WriteNoise
from cosim.design.benches.neuron import Firing, Threshold
from cosim.design.benches.stimulus import OwnStimulus
from cosim.design.benches.test import BenchTest

TESTS: tuple[type[BenchTest], ...] = (
    # One line for each test.
    PulseTrain,
    IvLoop,
    Retention,
    ReadDisturb,
    AmplifierAc,
    Threshold,
    Firing,
    Column,
    OwnStimulus,
    WriteNoise,
    WeightDecay,
)
