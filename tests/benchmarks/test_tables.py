"""The benchmarks' machinery. Nothing here looks at a time."""

import importlib
import os
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import cosim


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    with patch.dict(os.environ):  # the package sets the number of threads
        yield lambda name: importlib.import_module(f"benchmarks.{name}")


def test_a_row_replaces_its_like_and_keeps_the_rest_of_the_page(module, tmp_path, monkeypatch):
    page, file, order = module("page"), tmp_path / "page.md", [("a", "x"), ("b", "x")]
    file.write_text("before\n<!-- t -->\n<!-- /t -->\nafter\n")
    monkeypatch.setattr(page, "machine", lambda: "Here.")
    for name, value in [(order[1], "1"), (order[0], "2"), (order[1], "3")]:
        page.record("t", ["A", "B", "C"], order, name, [value], file)
    table = "| A | B | C |\n| --- | --- | --- |\n| a | x | 2 |\n| b | x | 3 |\n"
    assert file.read_text() == f"before\n<!-- t -->\nHere.\n\n{table}\n<!-- /t -->\nafter\n"

    monkeypatch.setattr(page, "machine", lambda: "Elsewhere.")
    page.record("t", ["A", "B", "C"], order, order[0], ["4"], file)
    assert "| b |" not in file.read_text()


def test_a_missed_goal_is_marked_and_other_answers_fail(module):
    comparison = module("comparison")
    row = comparison.Comparison("work", "peer", 14_000, lambda: comparison.Outcome(1.3456, 1e-4, "alike"))
    assert row.measure()[2:] == ["13,500", "14,000, **missed**", "alike"]
    for wrong in (1.002, np.nan):
        with pytest.raises(comparison.Failure):
            comparison.agreed_currents(np.array([[1.0, wrong]]), np.ones((1, 2)))


def test_every_row_loads_and_has_its_own_name(module, tmp_path):
    for _, rows in module("__main__").TABLES.values():
        assert len({row.name for row in rows}) == len(rows)
    design = Path(module("wide").__file__).with_suffix(".cosim")
    module("wide_files").weights(tmp_path, 784, 10)
    (tmp_path / design.name).write_text(design.read_text())
    for settings in {job.settings for job in module("wide").ROWS}:
        cosim.load(tmp_path / design.name, settings)
