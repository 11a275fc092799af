"""Spiking networks through `train`, `sweep` and `tolerance`, without a circuit."""

from dataclasses import replace

import numpy as np
import pytest

import cosim
from cosim.errors import InputError
from cosim.experiments import spiking_images
from cosim.experiments.images import images_of
from cosim.reports.kinds import report_of


@pytest.fixture
def learn(manual):
    return lambda **settings: cosim.run(manual("abstract", **settings), "learning", jobs=1)


def test_each_neuron_learns_one_image(learn):
    result = learn()
    lit = result.task.training.images[result.score.labels] > 20
    assert result.passed and sorted(result.score.labels) == list(range(10))
    assert np.mean((result.weights.T > 0.5) == lit) > 0.9
    assert result.measures["samples"] == 1000 and result.measures["test_samples"] == 200


def test_without_homeostasis_one_neuron_takes_every_image(learn):
    found = learn(layer__homeostasis="off").measures
    assert found["accuracy"] < 0.4 and found["threshold_gain"] == 1


def test_the_partial_reset_keeps_thresholds_from_saturating(learn):
    kept, saturated = (
        learn(learning__epochs=2000, layer__reset_every=every).measures for every in (100, "none")
    )
    assert saturated["threshold_gain"] == pytest.approx(10, rel=1e-3) and kept["threshold_gain"] < 7
    assert kept["accuracy"] > saturated["accuracy"] + 0.15


def test_scores_along_the_run_change_nothing(learn):
    plain, watched = learn(), learn(learning__evaluate_every=70)
    assert np.array_equal(plain.weights, watched.weights) and len(watched.curve) == 15
    assert not np.array_equal(plain.weights, learn(learning__seed=1).weights)


def test_only_the_score_sees_test_labels(learn, monkeypatch):
    whole = {"learning__images": "none", "learning__epochs": 1, "layer__neurons": 40}
    honest = learn(**whole)
    data = images_of(honest.experiment)
    monkeypatch.setattr(
        spiking_images, "images_of", lambda _: replace(data, test_labels=(data.test_labels + 5) % 10)
    )
    shifted = learn(**whole)
    assert np.array_equal(honest.score.labels, shifted.score.labels)
    assert honest.measures["accuracy"] > 0.45 and shifted.measures["accuracy"] < 0.1


def test_a_detector_that_lets_nothing_in_scores_nothing(learn):
    result = learn(layer__detector=1000, learning__intruders="mnist_sample")
    found = result.measures
    assert (found["accuracy"], found["silence"], found["missed_patterns"], found["false_fires"]) == (
        0,
        1,
        1,
        0,
    )
    assert all(plot.draw() for plot in report_of(result).plots())


def test_a_sweep_and_a_search(manual):
    blocks = """
        sweep both {
          of = learning
          trials = 2
          member_checks = ignore
          vary layer.homeostasis = [on, off]
          check mean(accuracy) >= 90 % where layer.homeostasis == on
          check mean(accuracy) <= 40 % where layer.homeostasis == off
        }
        tolerance reference {
          of = learning
          find = layer.detector
          between = [40, 700]
          trials = 1
          check limit >= 60
          check limit <= 400
        }"""
    design = manual("abstract", blocks)
    sweep = cosim.run(design, "both", jobs=1)
    assert sweep.passed and sweep.points[0].runs[0].arrays["confusion"].shape == (10, 11)
    assert cosim.run(design, "reference", jobs=1).passed


@pytest.mark.parametrize(
    ("example", "settings", "message"),
    [
        ("abstract", {"learning__fidelity": "calibrated"}, "needs a circuit"),
        ("abstract", {"learning__rate": 0.5}, "'rate' does not go with spiking"),
        ("abstract", {"learning__images": 11}, "needs a neuron"),
        ("abstract", {"learning__dataset": "none"}, "'dataset' is required"),
        ("abstract", {"learning__test_limit": 5}, "take 'repeats'"),
        ("abstract", {"layer__init": "[0.9, 0.1]"}, r"\[low, high\]"),
        ("circuit", {"small__dataset": "mnist"}, "does not go with a 'pattern'"),
        ("circuit", {"small__pattern": "[[1, 0], [1]]"}, "equally long"),
        ("circuit", {"array__read": "20 mV"}, "below 0 V"),
        ("circuit", {"array__drive": "rows"}, "drive = gates"),
        ("circuit", {"array__read_time": "1 ms"}, "to fit the slot"),
        ("circuit", {"pair__neuron": "none"}, "both 'crossbar' and 'neuron'"),
        ("circuit", {"pair__reset_every": 5}, "needs a pulse"),
        ("circuit", {"pair__neurons": 400, "small__fidelity": "spice"}, "up to 2,000 synapses"),
    ],
)
def test_refusals(manual, example, settings, message):
    with pytest.raises(InputError, match=message):
        cosim.run(manual(example, **settings))
