"""The guide works as printed, and its process and device are read within the audit's tolerance."""

import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import cosim

GUIDE = (Path(__file__).parents[2] / "docs/guide.md").read_text()
BLOCKS = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", GUIDE)
FILES = {"verilog": "cell.va", "cosim": "chip.cosim"}


@pytest.fixture
def folder(tmp_path):
    """With sky130 where the guide's pip command puts it."""
    if not (spec := find_spec("sky130")):
        pytest.skip("needs: pip install --no-deps sky130==0.15.3")
    (tmp_path / "pdk").mkdir()
    (tmp_path / "pdk/sky130").symlink_to(spec.submodule_search_locations[0])
    return tmp_path


def test_every_step(folder, follow):
    printed = follow(BLOCKS, FILES)
    rerun = next(command for command in printed if command.startswith("cosim run chip.cosim loop"))
    assert rerun in printed["cosim run chip.cosim corners"]
    assert re.search(r"audit_error .* <= 0.1 % +pass", [*printed.values()][-1])
    assert "sky130_fd_pr__pfet_01v8" in (folder / "deck/loop_process.lib").read_text()
    for name in ("waveforms.png", "column.cir", "column.raw"):
        assert (folder / "results/chip/column" / name).stat().st_size


@pytest.mark.parametrize(
    ("drive", "sense"),
    [
        ("rows", "none"),
        ("gates", "none"),
        ("rows", "tia"),
        pytest.param("gates", "tia", marks=pytest.mark.long),
    ],
)
def test_reads_at_half_a_volt_through_20_ohm_wires(folder, follow, drive, sense):
    follow(BLOCKS[:2], FILES)
    settings = {"array.drive": drive, "array.sense": sense, "array.read": 0.5, "array.wire": 20}
    design, random = cosim.load(folder / "chip.cosim", settings), np.random.default_rng(0)
    conductances = random.uniform(1e-6, 20e-6, (64, 8))
    inputs = np.vstack([np.ones(64), random.random((3, 64))])
    inputs = inputs.round() if drive == "gates" else inputs

    fast, exact, ideal = (
        cosim.read(design, "array", conductances, inputs, fidelity=fidelity)
        for fidelity in ("calibrated", "spice", "abstract")
    )
    largest = exact.max(axis=1, keepdims=True)
    assert np.abs((fast - exact) / largest).max() < 1e-3
    assert np.abs((ideal - exact) / largest).max() > 0.1  # so the circuit matters here
