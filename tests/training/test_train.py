"""Training, against plain NumPy and against ngspice."""

import os
from itertools import pairwise

import numpy as np
import pytest

import cosim
from cosim.datasets import load_dataset

SMALL_TILES = {"array__tile": [32, 20]}


def numpy_training(sizes, steps, seed=0, rate=0.1, init=0.1, binary=False):
    """Ford and Jha's Eqs. 3 to 9 in float64. Returns the weights and the test accuracy."""
    data, random = load_dataset("mnist_sample"), np.random.default_rng(seed)
    layers = [random.uniform(-init, init, (a + 1, b)) for a, b in pairwise(sizes)]

    def forward(image):
        inputs, outputs = [], [image / 255]
        for weights in layers:
            inputs.append(np.append(outputs[-1] >= 0.5 if binary else outputs[-1], 1))
            outputs.append(1 / (1 + np.exp(-inputs[-1] @ weights)))
        return inputs, outputs[1:]

    for image, label in zip(data.train_images[:steps], data.train_labels, strict=False):
        inputs, outputs = forward(image)
        blame = outputs[-1] - np.eye(10)[label]
        for weights, x, z in zip(layers[::-1], inputs[::-1], outputs[::-1], strict=True):
            delta = blame * z * (1 - z)
            blame = weights[:-1] @ delta
            weights[:] = np.clip(weights - rate * np.outer(x, delta), -1, 1)
    guesses = [forward(image)[1][-1].argmax() for image in data.test_images[:steps]]
    return layers, np.mean(guesses == data.test_labels[:steps])


@pytest.mark.parametrize(
    ("sizes", "init", "drive"),
    [([784, 10], 1, "rows"), ([784, 12, 7, 10], 0.5, "rows"), ([784, 10], 0.1, "gates")],
)
def test_abstract_is_the_papers_rule(design_with, sizes, init, drive):
    design = design_with(digits__sizes=sizes, digits__init=init, training__limit=300, array__drive=drive)
    result = cosim.run(design, fidelity="abstract")
    weights, accuracy = numpy_training(sizes, 300, init=init, binary=drive == "gates")
    for found, expected in zip(result.weights, weights, strict=True):
        assert found == pytest.approx(expected, abs=1e-4)
    assert result.measures["accuracy"] == pytest.approx(accuracy, abs=0.004)


def test_an_ideal_circuit_learns_as_arithmetic_does(design_with):
    ideal = {"oxram__model": "resistor", "array__access": None, "array__wire": 0}
    result = cosim.run(design_with(training__limit=300, **ideal, **SMALL_TILES))
    [weights], _ = numpy_training([784, 10], 300)
    assert result.weights[0] == pytest.approx(weights, abs=1e-4)
    [conductances] = result.conductances
    assert conductances[:, 0::2] == pytest.approx(1e-6 + 19e-6 * np.maximum(weights, 0), abs=2e-9)
    assert conductances[:, 1::2] == pytest.approx(1e-6 + 19e-6 * np.maximum(-weights, 0), abs=2e-9)


@pytest.mark.parametrize("drive", ["rows", "gates"])
def test_ngspice_in_lock_step_learns_the_same(design_with, drive):
    small = {
        "digits__sizes": [784, 1, 10],
        "digits__init": 0.3,
        "array__tile": [128, 20],
        "training__rate": 5,
    }
    design = design_with(
        training__limit=4, training__test_limit=2, array__drive=drive, array__wire=25, **small
    )
    exact, fast, ideal = (cosim.run(design, fidelity=name) for name in ("spice", "calibrated", "abstract"))
    for layer in range(2):
        gap = np.abs(ideal.weights[layer] - exact.weights[layer]).max()
        assert np.abs(fast.weights[layer] - exact.weights[layer]).max() < 0.01 * gap


def test_the_quickstart_passes_with_an_audit_from_start_to_end(design_with):
    result = cosim.run(design_with(**SMALL_TILES))
    assert result.passed
    assert (result.measures["samples"], result.measures["audit_reads"]) == (18_000, 6)
    assert {read.label for read in result.audit.reads} == {"step 0", "step 9,000", "step 18,000"}
    assert result.curve[:, 0].tolist() == [6000, 12_000, 18_000]


def test_the_seed_decides_every_number(design_with):
    design = design_with(training__limit=200, **SMALL_TILES)
    first, again, other = (
        cosim.run(design, seed=5, jobs=1),
        cosim.run(design, seed=5),
        cosim.run(design, seed=6),
    )
    assert np.array_equal(first.conductances, again.conductances)
    assert first.measures["audit_error"] == again.measures["audit_error"]
    assert not np.array_equal(first.conductances, other.conductances)


def test_scoring_does_not_disturb_training(design_with):
    plain, scored = (
        cosim.run(design_with(training__limit=250, training__evaluate_every=every, **SMALL_TILES))
        for every in (None, 100)
    )
    assert scored.curve[:, 0].tolist() == [100, 200, 250]
    assert np.array_equal(plain.weights, scored.weights)


@pytest.mark.skipif(not os.environ.get("COSIM_DATA"), reason="needs the full sets")
@pytest.mark.parametrize(("dataset", "goal"), [("mnist", 0.88), ("fashion_mnist", 0.80)])
def test_one_epoch_of_a_full_set(design_with, dataset, goal):
    result = cosim.run(design_with(training__dataset=dataset, training__epochs=1, goal=goal))
    assert (result.measures["samples"], result.measures["test_samples"]) == (60_000, 10_000)
    assert result.passed
