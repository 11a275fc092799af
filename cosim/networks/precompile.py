"""At the first run after an install, a second process compiles the training loop into Numba's cache."""

import pickle
import subprocess
import sys
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile

import numpy as np

from cosim.calibration.crossbar import Calibration
from cosim.calibration.fast_array import FastArray
from cosim.design import Perceptron
from cosim.kernels.compiler import is_new
from cosim.kernels.layout import lay_out
from cosim.kernels.perceptron import run_images
from cosim.networks.perceptron import Network
from cosim.session import GLANCE_SECONDS, stop_if_cancelled


def compile_side_by_side(block: Perceptron, calibration: Calibration) -> None:
    """This process compiles the array's kernels. If the other one fails, the loop compiles at first use."""
    if not is_new(run_images):
        return
    with TemporaryFile() as job:
        pickle.dump((block, calibration), job)
        job.seek(0)
        command = [sys.executable, "-P", "-m", __name__]
        other = subprocess.Popen(command, stdin=job, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        FastArray.warm_up(calibration)
        while other.returncode is None:
            stop_if_cancelled()
            with suppress(subprocess.TimeoutExpired):
                other.wait(GLANCE_SECONDS)
    finally:
        other.kill()
        other.wait()


class _Unreadable(FastArray):
    """Has the types of a `FastArray`, without compiling its reader."""

    def __init__(self, calibration: Calibration, shape: tuple[int, int]) -> None:
        self.memory = lay_out(calibration.technology, shape, shape)


def _compile_loop(block: Perceptron, calibration: Calibration) -> None:
    Network(block, partial(_Unreadable, calibration)).classify(np.empty((0, block.sizes[0]), np.uint8))


if __name__ == "__main__":
    _compile_loop(*pickle.load(sys.stdin.buffer))
