"""An abstract training step with noise on every weight, against aihwkit and plain NumPy."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.comparison import Comparison, Outcome, agreed, least_seconds
from benchmarks.environments import AIHWKIT
from cosim.datasets import load_dataset
from cosim.design import Memory, Perceptron
from cosim.networks.perceptron import Network, first_weights
from cosim.networks.stores import TypedStore

SIGMA, RATE = 0.002, 0.1
BLOCK = Perceptron(sizes=(784, 10))
ACCURACY_WITHIN = 0.1  # each side draws its own noise, and aihwkit's comes from pulses


def in_numpy(images: np.ndarray, labels: np.ndarray, tests: np.ndarray) -> tuple[float, np.ndarray]:
    """The same steps in float32 and in place. Returns their seconds, and the answers to the tests."""
    inputs, targets = np.c_[images, np.ones(len(images))].astype(np.float32), np.eye(10, dtype=np.float32)

    def train() -> np.ndarray:
        weights, random = (
            np.array(first_weights(BLOCK, 0)[0].T, np.float32, order="C"),
            np.random.default_rng(0),
        )
        scratch = np.empty_like(weights)
        for x, label in zip(inputs, labels, strict=True):
            z = 1 / (1 + np.exp(-(weights @ x)))
            weights -= np.multiply((RATE * (z - targets[label]) * z * (1 - z))[:, np.newaxis], x, out=scratch)
            random.standard_normal(dtype=np.float32, out=scratch)
            scratch *= SIGMA
            weights += scratch
            weights.clip(-1, 1, out=weights)
        return weights

    return least_seconds(train, 5), (np.c_[tests, np.ones(len(tests))] @ train().T).argmax(axis=1)


def in_aihwkit(images: np.ndarray, labels: np.ndarray, tests: np.ndarray) -> tuple[float, np.ndarray]:
    found = AIHWKIT.run(
        images=images, labels=labels, tests=tests, weights=first_weights(BLOCK, 0)[0], rate=RATE
    )
    return float(found["seconds"]), found["answers"]


def compare(peer: Callable[..., tuple[float, np.ndarray]]) -> Outcome:
    """One pass over the MNIST sample."""
    data, network = load_dataset("mnist_sample"), Network(BLOCK, store=TypedStore(Memory(sigma=SIGMA)))
    images, labels = data.train_images, data.train_labels

    def train() -> None:
        network.write(first_weights(BLOCK, 0), 0)
        network.train(images, labels, RATE)

    theirs, answers = peer(images / 255, labels, data.test_images / 255)
    ours = least_seconds(train)
    right = [np.mean(each == data.test_labels) for each in (answers, network.classify(data.test_images))]
    finding = f"{100 * right[0]:.1f} % and {100 * right[1]:.1f} % right"
    return Outcome(
        theirs / len(images), ours / len(images), agreed(np.ptp(right) <= ACCURACY_WITHIN, finding)
    )


ROWS = [
    Comparison("Noisy SGD step, 784 x 10", AIHWKIT.title, 5, partial(compare, in_aihwkit)),
    Comparison("Noisy SGD step, 784 x 10", "NumPy", 14, partial(compare, in_numpy)),
]
