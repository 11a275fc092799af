"""Designs that are built in Python, results as tables, and notebooks."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cosim
from cosim import block, part

ROOT = Path(__file__).parents[2]
DEVICE = block("device", "oxram", model="filament_rram", g_min="1 uS", g_max=20e-6)


def test_blocks_give_the_same_design_as_text(quickstart):
    network = block("perceptron", "digits", sizes=np.array([784, 10]), crossbar="array")
    built = cosim.build(
        DEVICE,
        block(
            "crossbar",
            "array",
            device=DEVICE,
            access=part("nmos", w=1e-6, l=0.15e-6),
            wire=0.5,
            tile=(256, 256),
        ),
        network,
        block(
            "train", "training", network=network, dataset="mnist_sample", epochs=3, check="accuracy >= 84 %"
        ),
    )
    assert built == cosim.load(quickstart)


def test_sweeps_and_searches_are_the_same_too(design_with, tmp_path):
    text = """sweep s {
      of = training
      vary array.wire = [1 ohm, 2 kohm]
      vary [goal, process.corner] = [[50 %, ss], [60 %, ff]]
      check min(accuracy) >= 70 % where array.wire < 5 ohm
    }
    tolerance t {
      of = training
      find = array.wire
      between = [1 ohm, 1 kohm]
      require accuracy >= 70 %
    }"""
    vary = {"array.wire": [1, 2e3], ("goal", "process.corner"): [["50 %", "ss"], ["60 %", "ff"]]}
    built = cosim.build(
        design_with(),
        block(
            "sweep", "s", of="training", vary=vary, check=["min(accuracy) >= 70 % where array.wire < 5 ohm"]
        ),
        block(
            "tolerance", "t", of="training", find="array.wire", between=[1, 1e3], require="accuracy >= 70 %"
        ),
    )
    assert built == design_with(text) == cosim.load(cosim.write(built, tmp_path / "written.cosim"))


@settings(max_examples=25)
@given(st.floats(0, 1e6), st.floats(1e-9, 1))
def test_a_number_arrives_to_the_last_bit(wire, seconds):
    array = cosim.build(DEVICE, block("crossbar", "a", device="oxram", wire=wire, read_time=seconds))["a"]
    assert (array.wire, array.read_time) == (wire, seconds)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"wire": "2 V"}, "resistance"),
        ({"wire": -1}, "at least 0"),
        ({"wire": float("nan")}, "finite number"),
        ({"wire": True}, "finite number"),
        ({"wires": 1}, "Did you mean 'wire'"),
        ({"access": part("nmos", width=1e-6)}, "no key 'width'"),
        ({"check": "accuracy > 0 %"}, "cannot hold a 'check'"),
        ({"vary": {(): []}}, "vary"),
        ({"wire": "1 ohm\n}\nmemory m {"}, "more than one block"),
    ],
)
def test_bad_blocks_are_refused(keys, cause):
    with pytest.raises(cosim.InputError, match=cause):
        cosim.build(DEVICE, block("crossbar", "array", device="oxram", **keys))


def test_a_new_block_replaces_a_designs_own_and_nothing_changes_in_place(design_with):
    design = design_with(array__wire=7, training__epochs=5)
    rebuilt = cosim.build(design, block("crossbar", "array", device="oxram", wire=3))
    assert (rebuilt["training"].network.crossbar.wire, rebuilt["training"].epochs) == (3, 5)
    assert (cosim.change(design, {"array.wire": 9})["array"].wire, design["array"].wire) == (9, 7)
    with pytest.raises(cosim.InputError, match="defined twice"):
        cosim.build(DEVICE, block("memory", "oxram"))


def test_a_built_sweeps_table_and_its_commands(mixed, command, tmp_path):
    pandas = pytest.importorskip("pandas")
    sweep = block("sweep", "s", of="ohm", vary={"process.supply": np.array([1.0, 3.0])})
    result = cosim.run(cosim.build(cosim.load(mixed, {"most": 2e-5}), sweep), "s", out=tmp_path, jobs=1)
    points = pandas.DataFrame(result.tables["points"])
    assert points["current"].tolist() == pytest.approx([1e-5, 3e-5], rel=1e-5)
    assert points["result"].tolist() == ["pass", "fail"]
    saved = pandas.read_csv(tmp_path / "s" / "points.csv")
    assert saved["current"].tolist() == pytest.approx(points["current"].tolist(), rel=1e-12)
    _, run, file, *options = shlex.split(points["command"][1])
    again = json.loads(command(run, tmp_path / "s" / file, *options, "--json").stdout)["experiments"]["ohm"]
    assert (again["measures"]["current"], again["passed"]) == (points["current"][1], False)


def test_a_result_is_saved_with_the_design_that_it_ran_in(design_with, tmp_path):
    result = cosim.run(design := design_with(training__limit=50), fidelity="abstract", seed=4)
    assert cosim.load(cosim.save(design, result, tmp_path) / "design.cosim")["training"] == result.experiment


def test_the_manual_runs_as_a_plain_script(tmp_path):
    examples = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / "docs" / "python.md").read_text())
    ending = "import sys\nassert review.passed and not {'pandas', 'matplotlib.pyplot'} & set(sys.modules)"
    (tmp_path / "script.py").write_text("\n".join([*examples, ending]))
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("train training: ") == 1 and (tmp_path / "noise.pdf").exists()


def test_the_notebook_runs_and_shows_its_plots(tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "examples" / "wires.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    nbclient.execute(notebook, cwd=tmp_path, timeout=600, startup_timeout=300)
    shown = {cell.source.splitlines()[-1]: cell.outputs[-1].get("data") for cell in cells}
    assert shown["result"]["text/html"].count("data:image/png") == 5
    assert shown["result"]["text/plain"] == "<Result of train 'training': pass>"
    assert "Passed" in shown["review"]["text/html"]
    assert "image/png" in shown['review["wires"].plots["by_array.wire"]']
    assert (tmp_path / "results" / "wires" / "report-wires.html").exists()
