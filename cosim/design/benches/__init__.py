"""The tests that a bench can run. Each has a function in `cosim.benches`."""

from cosim.design.benches.amplifier import AmplifierAc
from cosim.design.benches.neuron import Firing, Threshold
from cosim.design.benches.test import BenchTest

TESTS: tuple[type[BenchTest], ...] = (
    # One line for each test.
    AmplifierAc,
    Threshold,
    Firing,
)
