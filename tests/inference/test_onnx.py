"""ONNX models, against ONNX Runtime."""

import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx.helper import make_node

import cosim
from cosim.datasets import load_dataset
from cosim.imported.onnx_file import read_onnx

EXPORTS = Path(__file__).with_name("exports")
NORMAL = np.random.default_rng(0).normal


def runtime(path, samples):
    onnxruntime = pytest.importorskip("onnxruntime", reason="ONNX Runtime has no build for this Python")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, options)
    [entry] = session.get_inputs()
    samples = samples.astype("f").reshape(-1, 1, *entry.shape[1:])
    return np.concatenate([session.run(None, {entry.name: sample})[0] for sample in samples])


@pytest.mark.parametrize("name", ["torch", "torchscript", "keras", "sklearn_mlp", "sklearn_linear"])
def test_exported_models_predict_as_onnx_runtime_does(infer, name):
    path = EXPORTS / f"{name}.onnx"
    result = infer(weights=path, dataset="mnist_sample", image_side=14, array__tile=[16, 8])
    expected = runtime(path, load_dataset("mnist_sample").shrunk(14).test_images / 255)
    assert np.array_equal(result.predictions, expected.argmax(axis=1) if expected.ndim > 1 else expected)
    assert result.measures["accuracy"] > 0.7


def test_an_ideal_circuit_predicts_as_onnx_runtime_does(infer):
    ideal = {"cell__model": "resistor", "array__access": None, "fidelity": "calibrated", "range_samples": 5}
    result = infer(
        weights=EXPORTS / "torch.onnx", dataset="mnist_sample", image_side=14, test_limit=100, **ideal
    )
    expected = runtime(
        EXPORTS / "torch.onnx", load_dataset("mnist_sample").shrunk(14).test_images[:100] / 255
    )
    assert np.array_equal(result.predictions, expected.argmax(axis=1))
    assert {read.layer for read in result.audit.reads} == {0, 1, 2, 3}


@pytest.mark.parametrize("name", ["torch", "torchscript", "keras"])
def test_batch_norms_and_biases_end_in_the_weights(name):
    steps = [step.name.split()[0] for step in read_onnx(EXPORTS / f"{name}.onnx").steps]
    after = {second for first, second in pairwise(steps) if first in ("Gemm", "MatMul")}
    assert "BatchNormalization" not in steps
    assert not after & {"Add", "Mul", "Sub"}


pairs = st.lists(st.integers(1, 3), min_size=2, max_size=2)


@settings(max_examples=60)
@given(st.sampled_from(["Conv", "MaxPool", "AveragePool"]), pairs, pairs, pairs, st.data())
def test_windows(onnx_file, operator, size, strides, dilations, data):
    mode = data.draw(st.sampled_from(["NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]))
    options = {"kernel_shape": size, "strides": strides, "auto_pad": mode}
    if mode == "NOTSET":
        options |= {
            "dilations": dilations,
            "pads": [data.draw(st.integers(0, each - 1)) for each in size * 2],
        }
        options |= {"ceil_mode": data.draw(st.integers(0, 1))} if operator != "Conv" else {}
    else:
        options["strides"] = list(map(min, size, strides, strict=True))
    if operator == "AveragePool":
        options["count_include_pad"] = data.draw(st.integers(0, 1))
    if operator == "Conv":
        nodes = [make_node("Conv", ["x", "k", "b"], ["y"], group=2, **options)]
    else:
        nodes = [
            make_node("Conv", ["x", "k", "b"], ["c"], group=2),
            make_node(operator, ["c"], ["y"], **options),
        ]
    kernels = NORMAL(size=(6, 2, *(size if operator == "Conv" else (1, 1))))
    path, samples = onnx_file(nodes, ["n", 4, 9, 8], k=kernels, b=NORMAL(size=6)), NORMAL(size=(2, 4, 9, 8))
    np.testing.assert_allclose(read_onnx(path).run(samples.astype("f")), runtime(path, samples), atol=1e-4)


def test_only_what_treats_all_places_alike_is_folded(onnx_file):
    nodes = [
        make_node("Conv", ["x", "k"], ["a"]),
        make_node("BatchNormalization", ["a", "scale", "shift", "mean", "variance"], ["b"]),
        make_node("Add", ["b", "by_place"], ["c"]),
        make_node("MatMul", ["c", "w"], ["d"]),
        make_node("Sub", ["by_place", "d"], ["e"]),
        make_node("BatchNormalization", ["e", "scale", "shift", "mean", "variance"], ["f"]),
        make_node("Flatten", ["f"], ["g"]),
        make_node("Gemm", ["g", "v", "by_place"], ["h"], alpha=0.5, beta=2.0, transB=1),
        make_node("Relu", ["h"], ["i"]),
        make_node("Mul", ["h", "by_place"], ["j"]),
        make_node("Add", ["i", "j"], ["y"]),
    ]
    vectors = {name: NORMAL(size=3) for name in ("scale", "shift", "mean", "by_place")}
    matrices = {"k": NORMAL(size=(3, 2, 3)), "w": NORMAL(size=(3, 3)), "v": NORMAL(size=(3, 9))}
    path = onnx_file(nodes, ["n", 2, 5], variance=np.array([1.0, 2, 3]), **vectors, **matrices)
    model, samples = read_onnx(path), NORMAL(size=(4, 2, 5))
    np.testing.assert_allclose(model.run(samples.astype("f")), runtime(path, samples), atol=1e-4)
    kept = "Conv Add MatMul BatchNormalization Flatten Gemm Relu Mul Add"
    assert [step.name.split()[0] for step in model.steps] == kept.split()


@pytest.mark.parametrize(
    "last", ["Sigmoid", "Identity", "Tanh", "Sigmoid Clip", "Neg Exp Add Reciprocal", "Relu"]
)
def test_one_score_tells_two_classes(infer, onnx_file, small, last):
    weights, bias, samples = small
    nodes = [make_node("Gemm", ["x", "w", "bias"], ["a"])]
    names, more = "abcd"[: len(last.split())] + "y", {"Clip": ["tiny", "one"], "Add": ["one"]}
    for operator, (taken, made) in zip(last.split(), pairwise(names), strict=True):
        nodes.append(make_node(operator, [taken, *more.get(operator, [])], [made]))
    labels = (samples @ weights[:, 0] + bias[0] > 0).astype(int)
    np.savez("data.npz", x_train=samples, y_train=labels, x_test=samples, y_test=labels)
    path = onnx_file(nodes, [1, 12], w=weights[:, :1], bias=bias[:1], tiny=np.array(1e-7), one=np.array(1.0))
    if last == "Relu":
        with pytest.raises(cosim.InputError, match="its class is not known"):
            infer(weights=path)
    else:
        assert infer(weights=path).measures["accuracy"] == 1


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([("MatMul", "xw", "a"), ("Cos", "a", "b"), ("Sin", "b", "y")], "unsupported operators: Cos, Sin"),
        ([("Transpose", "x", "a"), ("MatMul", "xa", "y")], "depend on the sample"),
        ([("Relu", "x", "y")], "no dense or convolutional layer"),
        ([("MatMul", "xn", "y")], "holds nan"),
        ([("ReduceMean", "x", "a"), ("Sub", "xa", "b"), ("MatMul", "bw", "y")], "mixes the samples"),
        ([("MatMul", "xw", "a"), ("MatMul", "aw", "y")], "takes 12 values, and is given 4"),
    ],
)
def test_refusals(infer, onnx_file, nodes, message):
    nodes = [make_node(operator, list(inputs), [output]) for operator, inputs, output in nodes]
    path = onnx_file(nodes, ["n", 12], w=NORMAL(size=(12, 4)), n=np.full((12, 4), np.nan))
    with pytest.raises(cosim.InputError, match=message) as caught:
        infer(weights=path)
    assert caught.value.location


@pytest.mark.parametrize("way", ["parent", "absolute", "link", "missing"])
def test_external_data_stays_in_the_folder_of_the_model(tmp_path, way):
    model = onnx.load(EXPORTS / "torch.onnx", load_external_data=False)
    (outside := tmp_path / "outside.data").write_bytes((EXPORTS / "torch.onnx.data").read_bytes())
    (folder := tmp_path / "model").mkdir()
    (folder / "link").symlink_to(outside)
    for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
        if entry.key == "location":
            entry.value = {"parent": "../outside.data", "absolute": str(outside)}.get(way, way)
    (folder / "net.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(
        cosim.InputError, match="is missing" if way == "missing" else "outside the model's folder"
    ):
        read_onnx(folder / "net.onnx")


def test_a_damaged_model_runs_or_is_refused(infer, tmp_path):
    whole, chance, refused = (EXPORTS / "torchscript.onnx").read_bytes(), random.Random(0), 0
    for _ in range(40):
        damaged = bytearray(whole)
        damaged[chance.randrange(3000)] = chance.randrange(128)
        (path := tmp_path / "damaged.onnx").write_bytes(damaged[: chance.choice([None] * 9 + [500])])
        try:
            infer(weights=path, dataset="mnist_sample", image_side=14, test_limit=3, range_samples=3)
        except cosim.InputError as error:
            refused += bool(error.location)
    assert refused > 10
