"""The files that the table of commands gives to cosim. Each function writes them into a folder."""

from itertools import pairwise
from pathlib import Path

import numpy as np


def blocks(folder: Path, count: int) -> None:
    with (folder / "design.cosim").open("a") as design:
        design.writelines(
            f"train t{at} {{\n  network = digits\n  dataset = mnist\n}}\n" for at in range(count)
        )


def matrices(folder: Path, rows: int, columns: int, vectors: int, suffix: str = "npy") -> None:
    random = np.random.default_rng(0)
    np.save(folder / "g.npy", random.uniform(1e-6, 2e-5, (rows, columns)))
    inputs = random.random((vectors, rows), np.float32)
    if suffix == "csv":
        np.savetxt(folder / "x.csv", inputs, "%.4f", ",")
    else:
        np.save(folder / "x.npy", inputs)


def weights(folder: Path, *sizes: int) -> None:
    random, arrays = np.random.default_rng(0), {}
    for depth, shape in enumerate(pairwise(sizes)):
        arrays[f"weights_{depth}"] = random.normal(0, shape[0] ** -0.5, shape)
        arrays[f"bias_{depth}"] = np.zeros(shape[1])
    np.savez(folder / "weights.npz", **arrays)


def sweeps(folder: Path, count: int) -> None:
    random, volts = np.random.default_rng(0), np.linspace(-0.3, 0.3, 61)
    amperes = random.uniform(1e-6, 1e-5, (count, 1)) * np.sinh(volts / 0.25)
    _measured(folder, "voltage (V),current (A)", volts, amperes)


def histories(folder: Path, count: int) -> None:
    random, seconds = np.random.default_rng(0), np.geomspace(1, 1e5, 61)
    siemens = random.uniform(2e-6, 2e-5, (count, 1)) * seconds ** -random.normal(0.03, 0.005, (count, 1))
    _measured(folder, "time (s),conductance (S)", seconds, siemens)


def _measured(folder: Path, names: str, steps: np.ndarray, values: np.ndarray) -> None:
    """values[cell, step], with 1 % of noise."""
    noisy = values * np.random.default_rng(1).normal(1, 0.01, values.shape)
    columns = np.broadcast_arrays(np.arange(len(values))[:, np.newaxis], steps, noisy)
    np.savetxt(
        folder / "cells.csv", np.reshape(columns, (3, -1)).T, "%g", ",", header=f"cell,{names}", comments=""
    )
