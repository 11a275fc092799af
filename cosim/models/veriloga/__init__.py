"""Verilog-A to subcircuits that stock ngspice runs, in four passes: preprocess, parse, elaborate, lower."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cosim.models.device import DeviceModel
from cosim.models.veriloga.elaborate import elaborate
from cosim.models.veriloga.lower import lower
from cosim.models.veriloga.parse import parse
from cosim.models.veriloga.preprocess import Contents, preprocess


def load_veriloga_device(
    path: Path,
    parameters: Mapping[str, float],
    state: Sequence[str],
    state_range: Sequence[tuple[float, float]],
) -> tuple[DeviceModel, Contents]:
    """The file's module as a device, and the content of each file that it was made from."""
    words, files = preprocess(path)
    tree = parse(words, path)
    equations = elaborate(tree, parameters, state, state_range)
    return lower(equations), files
