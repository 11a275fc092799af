"""The tutorial works as printed."""

import re
from pathlib import Path

import numpy as np

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()


def test_every_step(follow, tmp_path):
    printed = follow(re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGE), {"cosim": "first.cosim"})
    ideal, exact, fast = (
        np.array(text.split(","), float) for line, text in printed.items() if " read " in line
    )
    assert np.abs(fast - exact).max() < 1e-3 * exact.max() < np.abs(ideal - exact).max()
    assert "The largest array.wire that passes" in printed["cosim run first.cosim"]
    assert "worst_wire" in (tmp_path / "results/first/report.html").read_text()
