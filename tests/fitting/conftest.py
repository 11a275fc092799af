import os
import re
from pathlib import Path

import numpy as np
import pytest

import cosim
from cosim.circuits.deck import Deck
from cosim.spice import simulate


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def saved(tmp_path):
    """Writes columns, which may differ in length, under a header."""

    def save(header, *columns, name="data.csv", separator=","):
        rows = (
            separator.join(f"{column[row]:.9g}" if row < len(column) else "" for column in columns)
            for row in range(max(map(len, columns)))
        )
        (path := tmp_path / name).write_text("\n".join([header, *rows, ""]).lstrip("\n"))
        return path

    return save


@pytest.fixture
def imported(tmp_path):
    """Loads a design that imports the blocks of saved fits."""

    def load(*fits, text=""):
        (path := tmp_path / "design.cosim").write_text(
            "".join(f'import "{fit.path}"\n' for fit in fits) + text
        )
        return cosim.load(path)

    return load


@pytest.fixture
def ngspice():
    def run(subcircuit, circuit, analysis, *probes):
        text = f"* test\n.options reltol=1e-6 trtol=1 method=gear\n{subcircuit}\n{circuit}\n"
        return simulate(Deck("test", text, {}, analysis, probes))

    return run


@pytest.fixture
def own_model(tmp_path):
    """The manual's example, which has an inner node and a lead."""
    manual = (Path(__file__).parents[2] / "docs/devices.md").read_text(encoding="utf-8")
    (path := tmp_path / "cell.va").write_text(re.search(r"```verilog\n(.*?)```", manual, re.DOTALL)[1])
    return path


@pytest.fixture
def measured():
    folder = Path(os.environ.get("COSIM_DATA", "missing"), "measured")
    if not folder.is_dir():
        pytest.skip("needs measured/ under COSIM_DATA")
    return folder
