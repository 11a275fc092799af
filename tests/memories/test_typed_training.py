"""Training in a typed memory and scoring from another, against plain NumPy and ngspice."""

import math

import numpy as np
import pytest

import cosim
from cosim.datasets import load_dataset
from cosim.errors import InputError

MEMORIES = "memory short {}\nmemory long {}\n"
IDEAL_CIRCUIT = {"oxram__model": "resistor", "array__access": None, "array__wire": 0}


@pytest.fixture
def train(design_with):
    def run(fidelity="abstract", seed=0, **settings):
        base = {"training__memory": "short", "training__limit": 500, "array__tile": [32, 20]}
        return cosim.run(design_with(MEMORIES, **base | settings), fidelity=fidelity, seed=seed)

    return run


def with_bias(images):
    return np.c_[images / 255, np.ones(len(images))]


def numpy_weights(steps, retention=1, sigma=0, seed=0):
    data, random = load_dataset("mnist_sample"), np.random.default_rng(seed)
    weights = random.uniform(-0.1, 0.1, (785, 10))
    for x, label in zip(with_bias(data.train_images[:steps]), data.train_labels, strict=False):
        z = 1 / (1 + np.exp(-x @ weights))
        weights -= 0.1 * np.outer(x, (z - np.eye(10)[label]) * z * (1 - z))
        weights = retention * np.clip(weights + sigma * random.standard_normal((785, 10)), -1, 1)
    return weights


def numpy_accuracy(weights, after_image=lambda weights: weights):
    data, correct = load_dataset("mnist_sample"), 0
    for x, label in zip(with_bias(data.test_images[:500]), data.test_labels, strict=False):
        correct += (x @ weights).argmax() == label
        weights = after_image(weights)
    return correct / 500


def nearest(weights, states):
    levels = np.linspace(-1, 1, states)
    return levels[np.abs(weights[..., None] - levels).argmin(-1)]


def test_training_with_decay(train):
    result, weights = train(short__retention=0.995), numpy_weights(500, 0.995)
    assert result.weights[0] == pytest.approx(weights, abs=1e-4)
    assert result.measures["accuracy"] == numpy_accuracy(weights)


def test_training_with_noise_scores_as_numpy_does(train):
    ours = [train(seed=seed, short__sigma=0.01).measures["accuracy"] for seed in range(12)]
    plain = [numpy_accuracy(numpy_weights(500, sigma=0.01, seed=seed)) for seed in range(12)]
    error = math.sqrt((np.var(ours) + np.var(plain)) / 11)
    assert np.mean(ours) == pytest.approx(np.mean(plain), abs=3 * error)
    assert np.mean(ours) < train().measures["accuracy"] - 6 * error


def test_noise_on_written_weights_spares_pixels_that_are_never_lit(train):
    dark = np.r_[load_dataset("mnist_sample").train_images[:500].max(0) == 0, False]
    start = numpy_weights(0)[dark]
    spared, disturbed = (train(short__sigma=0.001, short__noise_on=on) for on in ("written", "all"))
    assert spared.weights[0][dark] == pytest.approx(start, abs=1e-8)
    assert np.std(disturbed.weights[0][dark] - start) == pytest.approx(0.001 * math.sqrt(500), rel=0.06)


@pytest.mark.parametrize(("sampler", "deviation"), [("gaussian", 0.1), ("ford_jha", 0.1 * math.sqrt(2))])
def test_initial_noise_is_added_once_to_each_layer(train, sampler, deviation):
    still = {"training__rate": 1e-12, "digits__sizes": [784, 200, 10], "training__limit": 5}
    noisy = train(short__init_sigma=0.1, short__sampler=sampler, **still)
    added = [a - b for a, b in zip(noisy.weights, train(**still).weights, strict=True)]
    assert [each.std() for each in added] == pytest.approx([deviation] * 2, rel=0.06)
    assert abs(np.corrcoef(added[0][:200, 0], added[1][:200, 0])[0, 1]) < 0.3


def test_an_offload_rounds_a_copy(train):
    result, weights = train(training__offload="long", long__states=4), numpy_weights(500)
    assert result.weights[0] == pytest.approx(weights, abs=1e-4)
    assert result.measures["accuracy"] == pytest.approx(numpy_accuracy(nearest(weights, 4)), abs=0.01)
    assert result.measures["accuracy"] < numpy_accuracy(weights) - 0.02


def test_an_offloads_noise(train):
    random, weights = np.random.default_rng(0), numpy_weights(500)
    plain = [numpy_accuracy(weights + random.normal(0, 0.15, weights.shape)) for _ in range(20)]
    ours = [train(seed=n, training__offload="long", long__sigma=0.15).measures["accuracy"] for n in range(20)]
    assert np.mean(ours) == pytest.approx(np.mean(plain), abs=0.05)
    assert np.mean(ours) < numpy_accuracy(weights) - 0.1


@pytest.mark.parametrize("retention", [0.995, 0.9, 0.5])
def test_a_uniform_decay_keeps_a_single_layers_ranking_until_weights_vanish(train, retention):
    found = train(training__offload="long", long__retention=retention).measures["accuracy"]
    expected = numpy_accuracy(numpy_weights(500), lambda w: np.where(np.abs(w) > 1e-30, w * retention, 0))
    assert found == pytest.approx(expected, abs=0.005)
    assert (found == train().measures["accuracy"]) == (retention > 0.5)


def test_decay_between_test_images_changes_a_hidden_layers_answers(train):
    result = train(
        training__offload="long", long__retention=0.99, digits__sizes=[784, 20, 10], training__rate=1
    )
    data, (first, second) = load_dataset("mnist_sample"), result.weights

    def accuracy(kept):
        z = 1 / (1 + np.exp(-kept * with_bias(data.test_images[:500]) @ first))
        return np.mean((np.c_[z, np.ones(500)] @ second).argmax(1) == data.test_labels[:500])

    assert result.measures["accuracy"] == pytest.approx(accuracy(0.99 ** np.arange(500)[:, None]), abs=0.005)
    assert result.measures["accuracy"] < accuracy(1) - 0.1


@pytest.mark.parametrize("goal", [0.1, 0.74, 0.99])
def test_held_accuracy_and_convergence_follow_the_curve(train, goal):
    run = {"training__limit": None, "training__epochs": 4, "training__evaluate_every": 700}
    result = train(short__sigma=0.006, training__converged_at=goal, **run)
    samples, accuracy = result.curve.T
    assert samples.tolist() == sorted({*range(700, 24_000, 700), 18_000, 24_000})
    assert result.measures["held_accuracy"] == accuracy[samples >= 18_000].min() < accuracy[-1]
    lasting = [step for at, step in enumerate(samples) if accuracy[at:].min() >= goal]
    assert result.measures["converge_samples"] == pytest.approx([*lasting, math.nan][0], nan_ok=True)


def test_a_run_that_ends_early_holds_nothing(train):
    assert math.isnan(train().measures["held_accuracy"])


def test_scoring_changes_no_number(train):
    noisy = {"short__sigma": 0.01, "short__states": 64, "long__sigma": 0.1, "training__offload": "long"}
    rare, often = (train(training__evaluate_every=every, **noisy) for every in (250, 50))
    assert np.array_equal(rare.weights, often.weights)
    assert np.array_equal(rare.curve, often.curve[4::5])
    assert not np.array_equal(rare.weights, train(seed=1, **noisy).weights)


def test_jobs_change_no_number(design_with):
    sweep = "sweep s {\nof = training\ntrials = 3\nmember_checks = ignore\nvary short.sigma = [0.01, 0.02]\n}"
    design = design_with(MEMORIES + sweep, training__memory="short", training__limit=1000)
    results = (cosim.run(design, "s", fidelity="abstract", jobs=jobs) for jobs in (1, 4))
    alone, together = ([point.runs[0].measures["accuracy"] for point in each.points] for each in results)
    assert alone == together
    assert len(set(alone)) > 4


def test_an_ideal_circuit_meets_the_same_noise_decay_and_levels(train):
    keys = {"short__sigma": 0.005, "short__retention": 0.999, "training__offload": "long"}
    keys |= {"long__states": 8, "long__sigma": 0.05, "long__retention": 0.999}
    circuit, ideal = train("calibrated", **keys, **IDEAL_CIRCUIT), train(**keys)
    assert circuit.weights[0] == pytest.approx(ideal.weights[0], abs=1e-3)
    assert circuit.measures["accuracy"] == pytest.approx(ideal.measures["accuracy"], abs=0.01)


def test_on_a_real_circuit_both_memories_are_audited(train):
    keys = {"short__sigma": 0.002, "training__offload": "long", "long__sigma": 0.3, "long__retention": 0.999}
    circuit, ideal = train("calibrated", **keys), train(**keys)
    assert circuit.measures["accuracy"] == pytest.approx(ideal.measures["accuracy"], abs=0.03)
    assert {read.label for read in circuit.audit.reads} >= {"step 500", "offloaded"}
    assert circuit.measures["audit_error"] < 0.001


def test_an_offload_has_no_initial_noise(train):
    with pytest.raises(InputError, match="does nothing in an offload"):
        train(training__offload="long", long__init_sigma=0.1)
