import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from cosim.reports.exhibits import Data
from cosim.reports.kinds import report_of
from cosim.reports.points import shown_beside
from cosim.reports.rerun import Command

CORNERS = """sweep s {
  of = [ohm, fixed]
  trials = 3
  vary process.corner = [tt, ss]
  vary process.supply = log(1 V, 2 V, 3)
  vary part.spread.gain = 10 %
  check fixed.current >= 1 uA where process.corner == ss
}"""


def printed(parts, width):
    console = Console(file=io.StringIO(), width=width)
    for part in parts:
        console.print(part)
    return console.file.getvalue()


def shell(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["sh", "-c", command], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True
    )


@pytest.mark.parametrize("width", [80, 120])
def test_the_datasheet(width, run):
    result = run(CORNERS, ["most=15uA"])
    text = printed(report_of(result).summary(), width)
    worst = max(result.points, key=lambda point: result.measures_at(point)["ohm.current"])
    value = f"{result.measures_at(worst)['ohm.current'] * 1e6:.4g} uA"
    assert re.search(rf"ohm *\n  current +<= 15 uA +{value} +tt, 2 V, trial {worst.trial + 1} +FAIL", text)
    assert re.search(r"fixed *\n  current +>= 1 uA \(1\) .* ss, 1 V, trial \d +pass", text)
    assert "(1) where process.corner == ss" in text
    assert "Yield 0 %: 0 of 3 trials pass at every condition. 95 % interval: 0 % to 70.8 %." in text


def test_the_printed_command_repeats_the_point_and_exports_it(run, tmp_path):
    result = run(CORNERS, {"g": 12e-6, "part.model.gain": 1.5, "s.seed": 5, "most": "10 uA * 2"})
    report = report_of(result)
    command = re.search(r"^cosim run.*?--seed \d+", printed(report.summary(), 60), re.M | re.S)[0]
    rerun = json.loads(shell(command + " --json", tmp_path).stdout)["experiments"]["ohm"]
    assert (rerun["measures"]["current"], rerun["passed"]) == (result.checks[0].value, False)
    assert shell(command.replace("run", "netlist", 1), tmp_path).returncode == 0
    alone = shell("ngspice -b ohm.cir", tmp_path / "ohm").stdout.decode()
    assert float(re.search(r"^current\s*=\s*(\S+)", alone, re.M)[1]) == pytest.approx(
        result.checks[0].value, rel=1e-5
    )


@pytest.mark.parametrize("width", [20, 33, 80])
def test_a_wrapped_command_keeps_its_words(width, tmp_path):
    words = ["it's a/" * 12 + "$(x).cosim", "--set", 'a.b=file("`x` é")', "x" * 70]
    text = printed([Command([("printf", r"%s\n"), words[:1], words[1:3], words[3:]])], width)
    assert shell(text, tmp_path).stdout.decode().splitlines() == words


def test_json_and_files(run):
    report = report_of(run("sweep s { of = [ohm, training];vary process.supply = [1 V, 60 V];trials = 2 }"))
    first, _, failed, _ = json.loads(json.dumps(report.document(), allow_nan=False))["points"]
    assert (first["set"], first["seed"], first["passed"]) == ({"process.supply": 1}, 0, True)
    assert first["measures"]["current"] == pytest.approx(1e-5, rel=1e-5)
    assert not failed["passed"] and Path(failed["errors"][0]["deck"]).is_file()
    assert "no result" in printed(report.summary(), 80)
    files = report.files()
    rows = list(csv.DictReader(io.StringIO(report.tables()["points"].csv())))
    assert [row["result"] for row in rows] == ["pass", "pass", "error", "error"]
    assert float(rows[0]["accuracy"]) == first["measures"]["accuracy"]
    assert shlex.split(rows[3]["command"])[-3:] == ["process.supply=60 V", "--seed", rows[3]["seed"]]
    assert any(re.fullmatch(r"failures/.*/ohm\.cir", name) for name in files)
    assert {plot.name for plot in report.plots() if plot.images} == {"by_process.supply", "curves"}


def test_corner_plots_and_histograms(run):
    plots = report_of(run(CORNERS, ["s.trials=10", "process.supply=1V"])).plots()
    assert {plot.name for plot in plots if plot.images} == {"corners", "histograms"}


def test_text_stays_text_in_a_spreadsheet():
    [_, row] = csv.reader(
        io.StringIO(Data(["a"], [["=1+1", "-x", "@y", "1e5", "ss", -1.5, float("nan")]]).csv())
    )
    assert row == ["'=1+1", "'-x", "'@y", "'1e5", "ss", "-1.5", ""]


def test_a_near_miss_does_not_look_like_its_limit():
    assert [shown_beside(x, 60, "deg") for x in (59.99996, 60, 61.23456)] == [
        "59.99996 deg",
        "60 deg",
        "61.23 deg",
    ]
