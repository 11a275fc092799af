"""Remakes the files beside it: python make_files.py

retention.csv is made up, not measured. retention.cosim is what `cosim fit` finds in it. digits.onnx is a
784-32-10 ReLU network that is trained here on the 6,000 training images of mnist_sample.
"""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from scipy.special import softmax

import cosim
from cosim.datasets import load_dataset

HERE = Path(__file__).parent
EXPONENT, SPREAD, READ_NOISE = 0.04, 0.012, 0.02
CELLS, TIMES = 48, np.geomspace(1, 1e5, 11)
SIZES, EPOCHS, BATCH, RATE, DECAY = (784, 32, 10), 40, 50, 0.2, 1e-3


def write_retention(random: np.random.Generator) -> None:
    lines = ["# Made up by make_files.py, not measured.", "Cell,Time (s),Conductance (uS)"]
    for cell, first in enumerate(np.resize([4, 8, 14, 20], CELLS), 1):
        reads = first * TIMES ** -random.normal(EXPONENT, SPREAD) * random.normal(1, READ_NOISE, len(TIMES))
        lines += [f"{cell},{time:.6g},{read:.4f}" for time, read in zip(TIMES, reads, strict=True)]
    (HERE / "retention.csv").write_text("\n".join(lines) + "\n")
    with tempfile.TemporaryDirectory() as folder:
        cosim.fit("retention", HERE / "retention.csv", out=folder)
        (HERE / "retention.cosim").write_text(Path(folder, "fit-retention/retention.cosim").read_text())


def train(random: np.random.Generator) -> dict[str, np.ndarray]:
    """Gradient descent on the cross-entropy, with weight decay and a rate that falls to 0."""
    data = load_dataset("mnist_sample")
    w1, w2 = (random.normal(0, np.sqrt(2 / a), (a, b)) for a, b in pairwise(SIZES))
    b1, b2 = map(np.zeros, SIZES[1:])
    for rate in RATE * np.linspace(1, 0, EPOCHS, endpoint=False):
        for batch in random.permutation(len(data.train_labels)).reshape(-1, BATCH):
            x = data.train_images[batch] / 255
            hidden = np.maximum(x @ w1 + b1, 0)
            late = (softmax(hidden @ w2 + b2, axis=1) - np.eye(10)[data.train_labels[batch]]) / BATCH
            early = late @ w2.T * (hidden > 0)
            for weights, bias, inputs, blame in ((w1, b1, x, early), (w2, b2, hidden, late)):
                weights -= rate * (inputs.T @ blame + DECAY * weights)
                bias -= rate * blame.sum(axis=0)
    return {"w1": w1, "b1": b1, "w2": w2, "b2": b2}


def write_model(arrays: dict[str, np.ndarray]) -> None:
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["image"], ["pixels"]),
            helper.make_node("Gemm", ["pixels", "w1", "b1"], ["sums"], "hidden"),
            helper.make_node("Relu", ["sums"], ["activations"]),
            helper.make_node("Gemm", ["activations", "w2", "b2"], ["scores"], "output"),
        ],
        "digits",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, ["n", 1, 28, 28])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["n", 10])],
        [numpy_helper.from_array(array.astype(np.float32), name) for name, array in arrays.items()],
    )
    onnx.save(
        helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)]),
        HERE / "digits.onnx",
    )


if __name__ == "__main__":
    write_retention(np.random.default_rng(0))
    write_model(train(np.random.default_rng(0)))
