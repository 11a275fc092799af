import numpy as np
import pytest


@pytest.fixture
def read_error():
    """The worst error of a read, as the audit defines it."""

    def error(found, expected, floor=0.0):
        scale = np.maximum(np.abs(expected).max(axis=1, keepdims=True), floor)
        return (np.abs(found - expected) / scale).max()

    return error


@pytest.fixture
def operands():
    """Seeded conductances in the device's window, and dense, sparse and full inputs."""

    def draw(design, shape):
        random, crossbar = np.random.default_rng(shape), design.blocks["array"]
        conductances = random.uniform(crossbar.device.g_min, crossbar.device.g_max, shape)
        inputs = random.random((3, shape[0]))
        inputs[1] *= inputs[1] >= np.quantile(inputs[1], 0.8)
        inputs[2] = 1
        return conductances, np.ceil(inputs - 0.1) if crossbar.drive == "gates" else inputs

    return draw
