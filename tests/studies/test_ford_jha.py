"""The studies of Ford and Jha's figures, on the sample of MNIST."""

import re
from pathlib import Path

import pytest

import cosim
from cosim.locations import studies

SLOWEST = {"fig5", "fig7", "fig8", "fig15", "fig16", "single_limit"}
FIGURES = [f"fig{number}" for number in (*range(3, 10), *range(11, 17))]
STUDY = studies()["ford_jha"]
SHORT_FORM = re.findall(r"--set (\S+)", STUDY.read_text())


def test_the_study_has_the_papers_size():
    design = cosim.load(STUDY)
    cosim.check(design)
    training = design.blocks["training"]
    assert (training.dataset, training.epochs, training.limit) == ("mnist", 10, None)
    assert design.blocks["fig5"].trials == 50


def test_the_manual_gives_the_same_short_form():
    page = (Path(__file__).parents[2] / "docs" / "ford_jha.md").read_text()
    assert " ".join(f"--set {setting}" for setting in SHORT_FORM) in page


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.long) if name in SLOWEST else name
        for name in [*FIGURES, "single_limit"]
    ],
)
def test_the_short_form_passes(name):
    result = cosim.run(cosim.load(STUDY, SHORT_FORM), name)
    assert result.checks
    assert result.passed


def test_a_claim_fails_when_the_memory_is_worse():
    assert not cosim.run(cosim.load(STUDY, [*SHORT_FORM, "short_term.sigma=0.05"]), "fig13").passed


@pytest.mark.long
def test_the_variability_study_finds_a_limit_between_its_own_points():
    design = cosim.load(studies()["variability"], ["training.dataset=mnist_sample", "limit.trials=1"])
    sweep, limit = cosim.run(design, "noise"), cosim.run(design, "limit").measures["limit"]
    for point in sweep.points[::3]:
        passes = sweep.measures_at(point)["held_accuracy"] >= 0.7
        assert passes == (point.condition["short_term.sigma"].data <= limit)


def test_the_circuit_is_the_quickstarts(quickstart):
    design = cosim.load(studies()["ford_jha_array"])
    cosim.check(design)
    assert design.blocks["array"] == cosim.load(quickstart).blocks["array"]
