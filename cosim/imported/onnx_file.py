"""A network from an ONNX file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, external_data_helper, inliner, numpy_helper, shape_inference

from cosim.errors import InputError
from cosim.imported.archive import LARGEST_CONTENTS, finite
from cosim.imported.folding import folded
from cosim.imported.model import Model, Product, Step
from cosim.imported.onnx_nodes import DOMAINS, SUPPORTED, Node, single

_REALS = (TensorProto.FLOAT, TensorProto.DOUBLE)


def read_onnx(path: Path) -> Model:
    try:
        proto = _parsed(path)
        _external_files(proto, path)
        external_data_helper.load_external_data_for_model(proto, str(path.parent))
        return _model(path.name, inliner.inline_local_functions(proto) if proto.functions else proto)
    except InputError as error:
        raise InputError(f"{path}: {error.message.rstrip('.')}.", hint=error.hint) from None
    except Exception as error:  # protobuf, ONNX's checks and NumPy each have their own
        raise InputError(f"{path} is not a whole ONNX model ({type(error).__name__}: {error}).") from None


def external_files(path: Path) -> list[Path]:
    """The files beside a model that hold its weights. A model that cannot be read has none."""
    try:
        return _external_files(_parsed(path), path)
    except Exception:
        return []


def _parsed(path: Path) -> onnx.ModelProto:
    return onnx.load(path, format="protobuf", load_external_data=False)


def _external_files(proto: onnx.ModelProto, path: Path) -> list[Path]:
    """ONNX's loader holds every tensor to the model's folder. This says so plainly for the usual ones."""
    attached = (each.t for node in proto.graph.node for each in node.attribute)
    entries = (entry for tensor in (*proto.graph.initializer, *attached) for entry in tensor.external_data)
    files = []
    for location in dict.fromkeys(entry.value for entry in entries if entry.key == "location"):
        files.append(file := (path.parent / location).resolve())
        if not file.is_relative_to(path.parent.resolve()):
            raise InputError(f"its weights are in {location!r}, which is outside the model's folder")
        if not file.is_file():
            raise InputError(
                f"its weights are in {location!r}, which is missing", hint="Copy it beside the model."
            )
    if sum(file.stat().st_size for file in files) > LARGEST_CONTENTS:
        raise InputError(f"its weights are larger than the limit of {LARGEST_CONTENTS >> 30} GiB")
    return files


def _model(name: str, proto: onnx.ModelProto) -> Model:
    graph = proto.graph
    if not graph.node or not graph.output:
        raise InputError("it is not an ONNX model with operators and an output")
    nodes = _needed(graph.node, graph.output[0].name)
    if unknown := [node for node in nodes if node.op_type not in SUPPORTED or node.domain not in DOMAINS]:
        names = ", ".join(dict.fromkeys(f"{node.domain}.{node.op_type}".lstrip(".") for node in unknown))
        hint = f"The supported ones are {', '.join(sorted(SUPPORTED))}."
        raise InputError(
            f"unsupported operators: {names} (the first gives {unknown[0].output[0]!r})", hint=hint
        )
    constants = {tensor.name: single(numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    inputs = [each for each in graph.input if each.name not in constants]
    if len(inputs) != 1:
        raise InputError(f"it must have one input, not {len(inputs)}: {[each.name for each in inputs]}")
    kind = inputs[0].type.tensor_type
    if kind.elem_type not in _REALS or len(kind.shape.dim) < 2:
        raise InputError(
            f"its input {inputs[0].name!r} must be float32 or float64, with an axis for the samples"
        )
    batch, *shape = (size.dim_value if size.dim_value > 0 else None for size in kind.shape.dim)
    opsets = {each.domain: each.version for each in proto.opset_import}
    steps = _steps([Node(node, opsets, constants, batch) for node in nodes], constants, _ranks(proto))
    used = {each: constants[each] for step in steps for each in step.inputs if each in constants}
    return Model(name, steps, used, inputs[0].name, tuple(shape))


def _needed(nodes: Sequence[onnx.NodeProto], output: str) -> list[onnx.NodeProto]:
    """Those that lead to the output. scikit-learn's second output, a table of chances, needs none."""
    wanted, kept = {output}, []
    for node in reversed(nodes):
        if wanted.intersection(filter(None, node.output)):
            if wanted.intersection(filter(None, node.output[1:])) and node.op_type in SUPPORTED:
                raise InputError(f"only the first output of {node.op_type} is supported")
            wanted.update(node.input)
            kept.append(node)
    return kept[::-1]


def _ranks(proto: onnx.ModelProto) -> dict[str, int]:
    graph = shape_inference.infer_shapes(proto).graph
    ranks = {each.name: len(each.type.tensor_type.shape.dim) for each in (*graph.value_info, *graph.output)}
    return ranks | {node.output[0]: 2 for node in graph.node if node.op_type == "Gemm"}


def _steps(
    nodes: list[Node], constants: dict[str, np.ndarray], ranks: dict[str, int]
) -> list[Step | Product]:
    """Adds to `constants` all that does not depend on the sample."""
    uses = Counter(name for node in nodes for name in node.proto.input)
    steps: dict[str, Step | Product] = {}  # by their outputs, in order

    def foldings(node: Node, step: Step) -> Iterator[tuple[str, Product]]:
        for name in step.inputs:
            if isinstance(product := steps.get(name), Product) and uses[name] == 1:
                rank = len(product.window.size) + 2 if product.window else ranks.get(name)
                if not rank and node.proto.op_type == "BatchNormalization":
                    continue  # It acts on axis 1, which may not be the last.
                if both := folded(product, rank or 2, node.proto.op_type, step, constants):
                    yield name, both

    for node in nodes:
        for step in node.steps():
            if isinstance(step, Step) and node.is_constant:
                constants[step.output] = step.function(*(constants.get(name) for name in step.inputs))
            elif isinstance(step, Step) and (folding := next(foldings(node, step), None)):
                del steps[folding[0]]
                steps[step.output] = folding[1]
                finite(np.vstack([folding[1].weights, folding[1].bias]), f"{node.title}, once folded,")
            else:
                steps[step.output] = step
    return list(steps.values())
