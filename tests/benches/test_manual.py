"""The manual's examples work as printed."""

import re
from pathlib import Path

import pytest

import cosim

DOCS = Path(__file__).parents[2] / "docs"


def examples(page):
    return re.findall(r"(?ms)^```\n(.*?)^```", (DOCS / page).read_text())


def test_the_benches(bench, tmp_path):
    column, stimulus, design = examples("benches.md")[:3]
    assert cosim.run(bench("array", "column", blocks=column), "column").passed
    (tmp_path / "set.cir").write_text(stimulus)
    (tmp_path / "own.cosim").write_text(design)
    assert cosim.run(cosim.load(tmp_path / "own.cosim")).passed


def test_the_device_as_a_subcircuit(measure, tmp_path):
    subcircuit, device = examples("processes.md")[1:3]
    (tmp_path / "cell.sub").write_text(subcircuit)
    found = measure("array", "column", blocks=device, array__device="mine", array__access="none")
    assert found["full_scale_current"] == pytest.approx(64 * 0.2 * 20e-6, rel=0.02)
