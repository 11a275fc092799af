"""Reads in the fast model against ngspice, as a Markdown table: python benchmarks/reads.py

Both run on one thread. ngspice has its circuit loaded and streams vectors through it. Inputs are digits from
the MNIST sample, resampled to the number of rows, and conductances are uniform over the device's window.
"""

import platform
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import thread_time

import numba
import numpy as np

import cosim
from cosim.calibration.crossbar import Calibration
from cosim.calibration.fast_array import FastArray
from cosim.calibration.probes import probe_values
from cosim.circuits.array import Tile, array_deck, cut
from cosim.datasets import load_dataset
from cosim.kernels.array import read, read_many, write_conductances
from cosim.kernels.layout import Array
from cosim.locations import studies
from cosim.spice import ngspice_version, simulate

SPICE_VECTORS, FAST_VECTORS, REPEATS = 4, 200, 20
USERS_DEVICE = {
    "oxram.model": Path(__file__).with_name("cell.sub"),
    "oxram.state": "x",
    "oxram.state_range": [0, 2],
}
HEADING = "| Drive | Array | Error | ngspice | Fixed weights | Ratio | Rewritten at every read | Ratio |"


@dataclass(frozen=True)
class Case:
    shape: tuple[int, int]
    note: str = ""
    tile: tuple[int, int] | None = None
    users_device: bool = False


CASES = (
    Case((300, 18)),
    Case((785, 20), ", tiles of 256", tile=(256, 256)),
    Case((785, 20)),
    Case((96, 96)),
    Case((300, 18), ", a user's device", users_device=True),
)


def calibrated(case: Case, drive: str) -> Calibration:
    """The quickstart's crossbar."""
    settings = {"array.drive": drive, "array.tile": case.tile} | (USERS_DEVICE if case.users_device else {})
    return cosim.calibrate(cosim.load(studies()["quickstart"], settings))["array"]


def digits(rows: int, drive: str) -> np.ndarray:
    """[vector, row], with a bias of 1 last."""
    pixels = np.linspace(0, 783, rows - 1).astype(int)
    inputs = np.c_[
        load_dataset("mnist_sample").train_images[:FAST_VECTORS, pixels] / 255, np.ones(FAST_VECTORS)
    ]
    return np.array(inputs >= 0.5 if drive == "gates" else inputs, np.float32, order="C")


def in_ngspice(
    calibration: Calibration, conductances: np.ndarray, inputs: np.ndarray
) -> tuple[np.ndarray, float]:
    """Amperes[vector, column], and the seconds of a vector after the first, with a deck for each tile."""
    crossbar, currents, seconds = calibration.crossbar, np.zeros((len(inputs), conductances.shape[1])), 0.0
    for rows, columns in cut(crossbar, conductances.shape):
        tile = Tile("t", calibration.states(conductances[rows, columns]), inputs[:, rows].astype(float))
        solution = simulate(array_deck("benchmark", crossbar, [tile]))
        currents[:, columns] += probe_values(solution)
        seconds += solution.point_seconds[1:].min()
    return currents, seconds


def least_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        started = thread_time()
        work()
        times.append(thread_time() - started)
    return min(times)


def in_kernels(array: FastArray, matrices: np.ndarray, inputs: np.ndarray) -> tuple[float, float]:
    """The seconds of a read, alone and after a write of matrices[which, column, row]."""
    currents = np.empty((len(inputs), array.shape[1]), np.float32)
    fixed = least_seconds(lambda: read_many(array.memory, inputs, currents))
    rewritten = least_seconds(lambda: write_and_read(array.memory, matrices, inputs, currents))
    return fixed / len(inputs), rewritten / len(inputs)


@numba.njit(_nrt=False)
def write_and_read(array: Array, matrices: np.ndarray, inputs: np.ndarray, currents: np.ndarray) -> None:
    for vector in range(len(inputs)):
        write_conductances(array, matrices[vector % len(matrices)])
        if not read(array, inputs[vector], currents[vector]):
            raise ArithmeticError("A read did not converge.")


def measured(case: Case, drive: str) -> list[str]:
    calibration, inputs = calibrated(case, drive), digits(case.shape[0], drive)
    device = calibration.crossbar.device
    conductances = np.random.default_rng(0).uniform(device.g_min, device.g_max, (2, *case.shape))
    array = FastArray(calibration, case.shape)
    array.write(conductances[0] / device.g_max)
    exact, spice = in_ngspice(calibration, conductances[0], inputs[:SPICE_VECTORS])
    misses = np.abs(array.read(inputs[:SPICE_VECTORS]) * calibration.amperes - exact)
    error = (misses.max(axis=1) / np.abs(exact).max(axis=1)).max()
    matrices = np.array(conductances.transpose(0, 2, 1) / device.g_max, np.float32, order="C")
    cells = [
        drive,
        "{} x {}".format(*case.shape) + case.note,
        f"{100 * error:.4f} %",
        f"{1e3 * spice:.0f} ms",
    ]
    for seconds in in_kernels(array, matrices, inputs):
        cells += [f"{1e6 * seconds:.1f} us", f"{round(spice / seconds, -2):,.0f}"]
    return cells


def main() -> None:
    print(f"ngspice {ngspice_version()} on {platform.machine()}\n")
    print(HEADING, "|" + " --- |" * HEADING.count(" |"), sep="\n")
    for drive in ("rows", "gates"):
        for case in CASES:
            print(f"| {' | '.join(measured(case, drive))} |", flush=True)


if __name__ == "__main__":
    main()
