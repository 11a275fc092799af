"""The deployment guide and the inference page work as printed, and the study passes."""

import json
import re
import shlex
from pathlib import Path

import pytest

import cosim

DOCS = Path(__file__).parents[2] / "docs"
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (DOCS / page).read_text())


def is_like(shown, printed):
    """The same words, and numbers that differ no more than a few images or ngspice's version make them."""
    numbers = [[float(number) for number in NUMBER.findall(line)] for line in (shown, printed)]
    same_words = NUMBER.sub("", shown).split() == NUMBER.sub("", printed).split()
    return same_words and numbers[0] == pytest.approx(numbers[1], rel=0.1, abs=0.5)


def test_the_guide(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = []
    for language, text in blocks("deploy.md"):
        if language == "cosim":
            with Path("chip.cosim").open("a") as file:
                file.write(text)
        elif language == "sh":
            done = command(*shlex.split(text)[1:], COLUMNS="200")
            assert done.returncode == 0, done.stderr
            printed = done.stdout.splitlines()
        elif language == "text":
            for line in text.splitlines():
                assert any(is_like(line, other) for other in printed), line
        else:
            exec(text, {})
    refitted = Path("results/retention/fit-retention/retention.cosim")
    shipped, again = (cosim.load(path).blocks["retention"] for path in ("deploy/retention.cosim", refitted))
    assert (shipped.drift.exponent, shipped.drift.spread, shipped.read_noise) == pytest.approx(
        (again.drift.exponent, again.drift.spread, again.read_noise), rel=0.01
    )


@pytest.mark.long
def test_the_study(command):
    assert command("example", "deploy").returncode == 0
    done = command("run", "deploy.cosim", "--json")
    found = json.loads(done.stdout)["experiments"]["deployed"]
    assert done.returncode == 0
    assert found["ageing"][-1]["time"] == 365.25 * 86_400
    assert found["ageing"][0]["accuracy"] > found["measures"]["accuracy"] >= 0.85
    assert found["measures"]["inference_energy"] > found["measures"]["converter_energy"] > 0
    assert found["measures"]["audit_error"] < 1e-3
    assert found["error_budget"][0]["effect"] == "drift"


def test_the_example_of_the_inference_page(design_with):
    [text] = (text for language, text in blocks("inference.md") if language == "cosim")
    design = design_with(text, training__limit=2000, training__test_limit=1000, training__fidelity="abstract")
    measures = cosim.run(design, "deployed", fidelity="abstract").measures
    assert measures["cells"] == 785 * 20 * 2
    assert measures["accuracy"] > 0.7
