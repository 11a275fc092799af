import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import cosim

DESIGN = """
device cell {
  model = filament_rram
  g_min = 2 uS
  g_max = 20 uS
}
crossbar array {
  device      = cell
  audit_cells = 64
}
infer deployed {
  weights  = file("net.npz")
  dataset  = file("data.npz")
  crossbar = array
  fidelity = abstract
}
"""


@pytest.fixture
def small(tmp_path):
    """A dense layer of 12 x 4, and samples that it labels. Returns the weights, the bias and the samples."""
    random = np.random.default_rng(0)
    weights, samples = random.normal(size=(12, 4)), random.random((600, 12), np.float32)
    bias = -0.5 * weights.sum(axis=0)
    labels = (samples @ weights + bias).argmax(axis=1)
    np.savez(tmp_path / "net.npz", weights=weights, bias=bias)
    np.savez(
        tmp_path / "data.npz",
        x_train=samples[:300],
        y_train=labels[:300],
        x_test=samples[300:],
        y_test=labels[300:],
    )
    return weights, bias, samples


@pytest.fixture
def design(tmp_path, small, monkeypatch):
    """Loads the design with further blocks. `array__wire=2` stands for `--set array.wire=2`."""
    monkeypatch.chdir(tmp_path)

    def load(blocks="", **settings):
        (path := tmp_path / "design.cosim").write_text(DESIGN + blocks)
        names = (name.replace("__", ".") if "__" in name else f"deployed.{name}" for name in settings)
        return cosim.load(path, dict(zip(names, settings.values(), strict=True)))

    return load


@pytest.fixture
def infer(design):
    return lambda blocks="", **settings: cosim.run(design(blocks, **settings), "deployed", jobs=1)


@pytest.fixture(scope="session")
def onnx_file(tmp_path_factory):
    """Saves nodes that lead from `x` to `y`."""

    def save(nodes, shape, opset=19, **constants):
        graph = helper.make_graph(
            nodes,
            "test",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
            [
                numpy_helper.from_array(array.astype("f") if array.dtype.kind == "f" else array, name)
                for name, array in constants.items()
            ],
        )
        path = tmp_path_factory.mktemp("onnx") / "net.onnx"
        onnx.save(helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset)]), path)
        return path

    return save
