"""The files that an experiment reads, by their contents."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from threading import Lock

from cosim.design import Process
from cosim.design.device import ModelSource
from cosim.errors import InputError
from cosim.models.loading import VERILOG_A_SUFFIXES
from cosim.models.spice.definitions import source_files
from cosim.models.spice.statements import stamp

Stamps = list[tuple[int, ...]]


def digest_of(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()


class Bundle:
    """The file that a key names, and all that it includes, as they were when the run began."""

    def __init__(self, paths: list[Path]) -> None:
        self._stamps = list(map(stamp, paths))
        self.digests = {path: hashlib.sha256(_read(path)).hexdigest() for path in paths}
        self.contents = digest_of([paths[0].suffix, *self.digests.values()])  # A suffix chooses the reader.
        self.name = digest_of([self.contents, *map(str, paths)])[:24]

    def verify(self) -> Stamps:
        """Refuses files that have changed. What it returns changes whenever one is written."""
        stamps = list(map(stamp, self.digests))
        if stamps != self._stamps:
            self.read()
            self._stamps = stamps
        return stamps

    def read(self) -> dict[str, bytes]:
        files = {}
        for path, digest in self.digests.items():
            files[str(path)] = _read(path)
            if hashlib.sha256(files[str(path)]).hexdigest() != digest:
                raise InputError(
                    f"{path} changed during the run, which stopped so as not to mix two versions of it.",
                    hint="Run again, with either version.",
                )
        return files


class Inputs:
    """Reads each bundle once."""

    def __init__(self) -> None:
        self._bundles: dict[tuple[Path, type, str | None], Bundle] = {}
        self._reading = Lock()
        self.named: dict[str, Bundle] = {}

    def bundle(self, path: Path, owner: object) -> Bundle:
        corner = owner.corner if isinstance(owner, Process) else None
        with self._reading:
            if (key := (path, type(owner), corner)) not in self._bundles:
                bundle = Bundle(_with_includes(path, owner, corner))
                self._bundles[key] = self.named.setdefault(bundle.name, bundle)
            return self._bundles[key]


def _with_includes(path: Path, owner: object, corner: str | None) -> list[Path]:
    if path.suffix.lower() == ".onnx":
        return [path, *dict.fromkeys(_external_weights(path))]
    if not isinstance(owner, Process | ModelSource):
        return [path]
    if corner or path.suffix.lower() not in VERILOG_A_SUFFIXES:
        return source_files(path, corner)
    from cosim.models.veriloga.preprocess import preprocess

    return [file for file, data in preprocess(path)[1].items() if data is not None]


def _external_weights(path: Path) -> Iterator[Path]:
    import onnx
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]

    try:
        graph = onnx.load_model_from_string(_read(path)).graph
    except DecodeError:  # The run says what is wrong with it.
        return
    constants = (attribute.t for node in graph.node for attribute in node.attribute)
    for tensor in (*graph.initializer, *constants):
        for entry in tensor.external_data:
            file = path.parent / entry.value
            # As in ONNX itself, they lie in the model's folder.
            if entry.key == "location" and file.is_file() and file.resolve().is_relative_to(path.parent):
                yield file


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
