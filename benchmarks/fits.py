"""Fits made-up data with 1 % noise: the worst parameter over many seeds, and the time for 10,000 points."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.integrate import odeint

import cosim

POINTS, SEEDS = 10_000, 10

Made = tuple[str, np.ndarray, dict[str, float]]  # a header, columns that end in the clean readings, the truth


def sweep(random: np.random.Generator) -> Made:
    volts = np.linspace(-0.6, 0.6, POINTS)
    return "V,I", np.array([volts, 5e-6 * np.sinh(volts / 0.3)]), {"i0": 5e-6, "v0": 0.3}


def ramps(random: np.random.Generator) -> Made:
    """Of 1.2 V for 100 ns, to which each edge adds a ninth of its 5 ns."""
    truth = {"g_off": 2e-6, "g_on": 40e-6, "t_write": 4e-6, "nonlinearity": 1.5, "asymmetry": 1.4}
    pulses, dose = np.arange(125), (100e-9 + 10e-9 / 9) / truth["t_write"]
    up, down = (
        odeint(lambda x, _: np.exp(-1.5 * x) * np.tanh((1 - x) / 0.04), 0, pulses * dose * gain)[:, 0]
        for gain in (1, truth["asymmetry"])
    )
    readings = np.resize(2e-6 + 38e-6 * np.r_[up, 1 - down], POINTS)
    return "Ramp,G", np.array([np.arange(POINTS) // len(pulses), readings]), truth


def histories(random: np.random.Generator) -> Made:
    cells, times = np.meshgrid(np.arange(POINTS // 25), np.geomspace(0.1, 1e5, 25), indexing="ij")
    exponents = 0.05 + 0.01 * standard(random, len(cells))[:, np.newaxis]
    readings = 2e-5 * np.maximum(times / 20, 1) ** -exponents
    truth = {"exponent": 0.05, "spread": 0.01, "start": 20, "read_noise": 0.01}
    return "Cell,t,G", np.reshape([cells, times, readings], (3, -1)), truth


def levels(random: np.random.Generator) -> Made:
    targets = np.resize([2e-6, 20e-6], POINTS // 2)
    written = targets * (1 + 0.05 * np.repeat(standard(random, len(targets) // 2), 2))
    columns = np.repeat([np.arange(len(targets)), targets, written], 2, axis=1)
    return "Cell,Target,G", columns, {"programming_error": 0.05, "read_noise": 0.01}


def standard(random: np.random.Generator, count: int) -> np.ndarray:
    """With exactly the mean 0 and the deviation 1, so that the truth is that of these very cells."""
    values = random.standard_normal(count)
    return (values - values.mean()) / values.std()


def measure(kind: str, make: Callable[[np.random.Generator], Made], folder: str) -> str:
    path, worst = Path(folder, f"{kind}.csv"), 0.0
    for seed in range(SEEDS):
        header, columns, truth = make(random := np.random.default_rng(seed))
        columns[-1] *= 1 + 0.01 * random.standard_normal(POINTS)
        np.savetxt(path, columns.T, "%.8g", ",", header=header, comments="")
        found = cosim.fit(kind, path).parameters
        worst = max(worst, *(abs((found.get(name) or np.inf) / value - 1) for name, value in truth.items()))
    began = time.perf_counter()
    command = [sys.executable, "-m", "cosim", "fit", kind, str(path), "--out", folder]
    subprocess.run(command, check=True, capture_output=True)
    return f"{kind:10} worst parameter {worst:6.2%}   whole command {time.perf_counter() - began:.1f} s"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for name, maker in (("iv", sweep), ("pulses", ramps), ("retention", histories), ("spread", levels)):
            print(measure(name, maker, scratch), flush=True)
