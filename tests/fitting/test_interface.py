"""The command, its refusals, and the manual's examples."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import cosim
from cosim.cli import main

MANUAL = (Path(__file__).parents[2] / "docs/fitting.md").read_text(encoding="utf-8")
VOLTS = np.linspace(0, 0.6, 31)
SWEEP = "V,I\n" + "".join(f"{v:.2f},{5e-6 * np.sinh(v / 0.3):.6g}\n" for v in VOLTS)
RAMP = "G (uS)\n" + "".join(f"{g}\n" for g in range(1, 20))


def examples(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", MANUAL)


def test_the_manual(saved, random, own_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    times, ramp = np.geomspace(1, 1e4, 9), np.linspace(2e-7, 2e-6, 30)
    saved("V,I", VOLTS, 5e-6 * np.sinh(VOLTS / 0.5), name="sweep.csv")
    saved("", ramp, name="set.csv")
    saved("", ramp[::-1], name="reset.csv")
    saved("t,G", times, 1e-5 * times**-0.05, name="bake.csv")
    saved("", range(50), *random.normal([[50], [500]], 4, (2, 50)), name="cells.csv")
    for line in "".join(examples("sh")).splitlines():
        done = CliRunner().invoke(main, shlex.split(line)[1:])
        assert done.exit_code == 0, (line, done.output, done.exception)
        assert "held-out points" in done.output
    for code in examples("python"):
        exec(code, {})
    for text in examples("cosim"):
        Path("design.cosim").write_text(text)
        assert cosim.load("design.cosim").blocks


def test_json_and_files_and_an_edited_block_is_kept(command, tmp_path):
    (data := tmp_path / "a $ sweep.csv").write_text(SWEEP)
    found = json.loads(command("fit", "iv", data, "--json").stdout)
    assert found["parameters"]["v0"] == pytest.approx(0.3, rel=1e-3)
    assert found["error"] < 1e-3
    block = tmp_path / found["block"]
    assert {"fit.png", "points.csv", "results.json"} <= {path.name for path in block.parent.iterdir()}
    block.write_text("# mine")
    assert cosim.fit("iv", data, out=block.parents[1]).folder.name == "fit-iv-2"
    assert block.read_text() == "# mine"


@pytest.mark.parametrize(
    ("kind", "text", "options", "cause"),
    [
        ("vi", SWEEP, {}, "no kind of fit"),
        ("iv", SWEEP, {"width": 1e-6}, "no option --width"),
        ("iv", SWEEP, {"up_to": "0.3"}, "0.3 V"),
        ("iv", SWEEP, {"name": "a b"}, "--name"),
        ("iv", SWEEP, {"current": 3}, "names column 3, but it has 1 to 2"),
        ("iv", SWEEP, {"current": "Ids"}, "not a header"),
        ("iv", SWEEP, {"free": "vo"}, "no parameter 'vo'"),
        ("iv", SWEEP, {"model": "pcm"}, "Name the parameters"),
        ("iv", SWEEP, {"model": "gone.va"}, "gone.va"),
        ("iv", SWEEP, {"held_at": 9}, "range of 'gap'"),
        ("iv", SWEEP + "0.7,\n", {}, "line 33, column 2 is empty"),
        ("iv", SWEEP + "nan,1e-5\n", {}, "line 33, column 1 is 'nan'"),
        ("iv", SWEEP.replace("V,I", "V,I (A/cm2)"), {}, "unknown unit 'A/cm2'"),
        ("iv", "Current in uA\n" + SWEEP, {}, "speaks of 'uA'"),
        ("iv", "V,I\n0.1,1e-6\n0.2,3e-6\n0.3,9e-6", {}, "too few"),
        ("iv", "V,I\n" + "0.1,1e-6\n" * 9, {}, "not swept"),
        ("iv", "V,I\n0.1,12\n0.2,25\n", {}, "line 2, column 2 is 12, too large"),
        ("pulses", RAMP + "-3\n", {}, "line 21, column 1 is -3, which gives a negative conductance"),
        ("pulses", RAMP.replace("G (uS)", "x"), {}, "unit of column 1 'x' is not known"),
        ("pulses", "G (uS)\n" + "5\n" * 20, {}, "no ramp"),
        ("pulses", "a (uS),b (uS)\n1,9\n2,\n3,7\n4,6\n", {}, "line 3, column 2 is empty"),
        ("pulses", "V,G (uS)\n1,1\n1.1,2\n1.2,3\n1.3,4\n1.4,5\n", {}, "like pulses"),
        ("retention", "Cell,t,R\nA,1,\nA,2,9e3\nA,3,9e3", {}, "line 2, column 3 is empty"),
        ("retention", "Cell,t,R\nA,1,9e3\nA,2,9e3\nMean,1.5,9e3", {}, "'Mean', which is no cell"),
        ("retention", "t,R\n-1,9e3\n2,9e3", {}, "line 2, column 1"),
        ("retention", "t,R\n1,0\n2,9e3", {}, "no resistance"),
        ("retention", "cell,t,R\n1,1,9e3\n2,1,9e3", {}, "two different times"),
        ("spread", "R\n9e3\n8e3", {}, "at least 10"),
        (
            "spread",
            "R\n" + "".join(f"{9e3 + n}\n{9e4 + n}\n" for n in range(50)),
            {},
            "seems to hold several",
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(tmp_path, kind, text, options, cause):
    (path := tmp_path / "data.csv").write_text(text)
    with pytest.raises(cosim.InputError, match=cause):
        cosim.fit(kind, path, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("header", ["TIME (S),CONDUCTANCE (US)", "time_s,g_us", "t,G (µS)"])
def test_units_in_any_case(saved, header):
    times = np.geomspace(1, 1e4, 9)
    keys = cosim.fit("retention", saved(header, times, 10 * times**-0.05)).keys
    assert (keys["g_max"], keys["drift"].start) == pytest.approx((10e-6, 1), rel=0.05)
