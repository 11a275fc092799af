"""From a model file of either kind to a `DeviceModel`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cosim.errors import InputError
from cosim.models.device import DeviceModel

VERILOG_A_SUFFIXES = (".va", ".vams", ".v")
MEMO_SIZE = 256

_memo: dict[tuple, tuple[DeviceModel, Mapping[Path, bytes | None]]] = {}


def load_device(
    path: Path,
    parameters: Mapping[str, float],
    state: Sequence[str],
    state_range: Sequence[tuple[float, float]],
) -> DeviceModel:
    """Read a Verilog-A module or a SPICE subcircuit. Each reader is imported only when it is needed."""
    if path.suffix.lower() not in VERILOG_A_SUFFIXES:
        from cosim.models.spice.device import SUFFIXES, load_spice_device

        if path.suffix.lower() not in SUFFIXES:
            hint = f"Verilog-A ends in {', '.join(VERILOG_A_SUFFIXES)}, and SPICE in {', '.join(SUFFIXES)}."
            raise InputError(f"the name {path.name!r} does not tell what kind of model it is", hint=hint)
        return load_spice_device(path, parameters, state, state_range)

    from cosim.models.veriloga import load_veriloga_device

    key = (path, tuple(parameters.items()), tuple(state), tuple(map(tuple, state_range)))
    entry = _memo.get(key)
    if not entry or not _unchanged(entry[1]):
        if len(_memo) >= MEMO_SIZE:
            _memo.clear()
        entry = _memo[key] = load_veriloga_device(path, parameters, state, state_range)
    return entry[0]


def _unchanged(files: Mapping[Path, bytes | None]) -> bool:
    """Whether each file still has that content. None stands for no file."""
    try:
        return all(
            not path.is_file()
            if data is None
            else path.stat().st_size == len(data) and path.read_bytes() == data
            for path, data in files.items()
        )
    except OSError:
        return False
