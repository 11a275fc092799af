"""The tests that a bench can run. Each has a function in `cosim.benches`."""

from cosim.design.benches.test import BenchTest

TESTS: tuple[type[BenchTest], ...] = (
    # One line for each test.
)
