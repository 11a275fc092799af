"""From a model file of either kind to a `DeviceModel`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cosim.models.device import DeviceModel


def load_device(
    path: Path,
    parameters: Mapping[str, float],
    state: Sequence[str],
    state_range: Sequence[tuple[float, float]],
) -> DeviceModel:
    from cosim.models.spice.device import load_spice_device

    return load_spice_device(path, parameters, state, state_range)
