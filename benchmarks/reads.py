"""Nonlinear 1T1R reads against ngspice, which has its circuit loaded and streams vectors through it."""

from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numba
import numpy as np

import cosim
from benchmarks.comparison import Comparison, Outcome, agreed_currents, least_seconds
from cosim.calibration.crossbar import Calibration
from cosim.calibration.fast_array import FastArray
from cosim.calibration.probes import probe_values
from cosim.circuits.array import Tile, array_deck, cut
from cosim.circuits.parts import DC_OPTIONS
from cosim.datasets import load_dataset
from cosim.kernels.array import read, write_conductances
from cosim.kernels.layout import Array
from cosim.locations import studies
from cosim.spice import simulate

SPICE_VECTORS, BATCH_VECTORS, REWRITTEN_VECTORS = 5, 2000, 500
USERS_DEVICE = {
    "oxram.model": Path(__file__).with_name("cell.sub"),
    "oxram.state": "x",
    "oxram.state_range": [0, 2],
}


@dataclass(frozen=True)
class Case:
    drive: str
    shape: tuple[int, int]
    tile: tuple[int, int] | None = None
    users_device: bool = False

    def __str__(self) -> str:
        notes = ", tiled" * bool(self.tile) + ", a user's device" * self.users_device
        return f"1T1R read, {self.drive}, {self.shape[0]} x {self.shape[1]}{notes}"


def digits(rows: int, drive: str, vectors: int) -> np.ndarray:
    """[vector, row] from the MNIST sample, resampled to the rows, with a bias of 1 last."""
    images = load_dataset("mnist_sample").train_images[:, np.linspace(0, 783, rows - 1).astype(int)]
    inputs = np.c_[images.take(range(vectors), axis=0, mode="wrap") / 255, np.ones(vectors)]
    return np.array(inputs >= 0.5 if drive == "gates" else inputs, np.float32, order="C")


@cache
def prepared(case: Case) -> tuple[Calibration, np.ndarray, np.ndarray, float]:
    """The quickstart's crossbar, two matrices in units of g_max, and ngspice's results for the first."""
    settings = {"array.drive": case.drive, "array.tile": case.tile} | (
        USERS_DEVICE if case.users_device else {}
    )
    calibration = cosim.calibrate(cosim.load(studies()["quickstart"], settings))["array"]
    device, inputs = calibration.crossbar.device, digits(case.shape[0], case.drive, SPICE_VECTORS)
    siemens = np.random.default_rng(0).uniform(device.g_min, device.g_max, (2, *case.shape))
    amperes, seconds = in_ngspice(calibration, siemens[0], inputs)
    return calibration, siemens / device.g_max, amperes / calibration.amperes, seconds


def in_ngspice(
    calibration: Calibration, conductances: np.ndarray, inputs: np.ndarray
) -> tuple[np.ndarray, float]:
    """Amperes[vector, column], and the seconds of a vector after the first, with a deck for each tile."""
    crossbar, currents, seconds = calibration.crossbar, np.zeros((len(inputs), conductances.shape[1])), 0.0
    for rows, columns in cut(crossbar, conductances.shape):
        tile = Tile("t", calibration.states(conductances[rows, columns]), inputs[:, rows].astype(float))
        deck = array_deck("benchmark", crossbar, [tile])
        # The audit's tight tolerances would cost ngspice more iterations than 0.1 % needs.
        solution = simulate(replace(deck, text=deck.text.replace(DC_OPTIONS, "gmin=1e-18")))
        currents[:, columns] += probe_values(solution)
        seconds += solution.point_seconds[1:].min()
    return currents, seconds


def fixed(case: Case) -> Outcome:
    calibration, matrices, exact, theirs = prepared(case)
    array, inputs = FastArray(calibration, case.shape), digits(case.shape[0], case.drive, BATCH_VECTORS)
    array.write(matrices[0])
    agreement = agreed_currents(array.read(inputs)[:SPICE_VECTORS], exact)
    return Outcome(theirs, least_seconds(lambda: array.read(inputs), 20) / len(inputs), agreement)


def rewritten(case: Case) -> Outcome:
    """Every cell is written before each read, from the two matrices in turn. ngspice is spared that."""
    calibration, matrices, exact, theirs = prepared(case)
    array, inputs = FastArray(calibration, case.shape), digits(case.shape[0], case.drive, REWRITTEN_VECTORS)
    turned = np.array(matrices.transpose(0, 2, 1), np.float32, order="C")
    currents = np.empty((len(inputs), case.shape[1]), np.float32)
    ours = least_seconds(lambda: write_and_read(array.memory, turned, inputs, currents), 20) / len(inputs)
    return Outcome(theirs, ours, agreed_currents(currents[:SPICE_VECTORS:2], exact[::2]))


@numba.njit(_nrt=False)
def write_and_read(array: Array, matrices: np.ndarray, inputs: np.ndarray, currents: np.ndarray) -> None:
    for vector in range(len(inputs)):
        write_conductances(array, matrices[vector % len(matrices)])
        if not read(array, inputs[vector], currents[vector]):
            raise ArithmeticError("A read did not converge.")


CASES = [
    Case(drive, *rest)
    for drive in ("rows", "gates")
    for rest in [
        ((300, 18),),
        ((785, 20),),
        ((785, 20), (256, 256)),
        ((300, 18), None, True),
        ((785, 20), None, True),
    ]
]
ROWS = [
    Comparison(f"{case}, {how.__name__}", "ngspice", goal, partial(how, case))
    for how, goal in ((fixed, 14_000), (rewritten, 7_000))
    for case in CASES
]
