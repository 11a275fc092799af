"""Times an abstract training step with noise on every weight, against plain NumPy, on one thread."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads

from functools import partial
from timeit import timeit

import numpy as np

from cosim.datasets import load_dataset
from cosim.design import Memory, Perceptron
from cosim.networks.perceptron import Network, first_weights
from cosim.networks.stores import TypedStore

SIGMA, RATE = 0.005, 0.1
REPEATS = 200
WEIGHTS_PER_REPEAT = 800_000


class NumpyNetwork:
    """The same step in float32, in place, with the inputs scaled beforehand."""

    def __init__(self, weights: list[np.ndarray]) -> None:
        self.layers = [np.ascontiguousarray(matrix.T, np.float32) for matrix in weights]
        self.inputs = [np.ones(matrix.shape[1], np.float32) for matrix in self.layers]
        self.scratch = [np.empty_like(matrix) for matrix in self.layers]
        self.random, self.targets = np.random.default_rng(0), np.eye(10, dtype=np.float32)

    def train(self, images: np.ndarray, labels: np.ndarray) -> None:
        for z, label in zip(images, labels, strict=True):
            outputs = []
            for weights, x in zip(self.layers, self.inputs, strict=True):
                x[:-1] = z
                outputs.append(z := 1 / (1 + np.exp(-(weights @ x))))
            blame = RATE * (z - self.targets[label])
            for depth in reversed(range(len(self.layers))):
                weights, scratch, z = self.layers[depth], self.scratch[depth], outputs[depth]
                step = blame * z * (1 - z)
                if depth:
                    blame = step @ weights[:, :-1]
                weights -= np.multiply(step[:, np.newaxis], self.inputs[depth], out=scratch)
                self.random.standard_normal(dtype=np.float32, out=scratch)
                scratch *= SIGMA
                weights += scratch
                weights.clip(-1, 1, out=weights)


def step_seconds(sizes: tuple[int, ...]) -> np.ndarray:
    """Of cosim and of NumPy: the least of many short repeats, in turn, so that other load counts little."""
    block, data = Perceptron(sizes=sizes), load_dataset("mnist_sample")
    weights = first_weights(block, 0)
    steps = WEIGHTS_PER_REPEAT // sum(matrix.size for matrix in weights)
    images, labels = data.train_images[:steps], data.train_labels[:steps]
    network = Network(block, store=TypedStore(Memory(sigma=SIGMA)))
    network.write(weights, 0)
    runs = (
        partial(network.train, images, labels, RATE),
        partial(NumpyNetwork(weights).train, images.astype(np.float32) / 255, labels),
    )
    return np.min([[timeit(run, number=1) for run in runs] for _ in range(REPEATS)], axis=0) / steps


if __name__ == "__main__":
    for sizes in ((784, 10), (784, 100, 10)):
        ours, plain = step_seconds(sizes) * 1e6
        name = "-".join(map(str, sizes))
        print(f"{name}: cosim {ours:.1f} us, NumPy {plain:.1f} us, {plain / ours:.1f} times")
