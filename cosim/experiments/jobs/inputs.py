"""The files that an experiment reads, by their contents."""

import hashlib
import json
from pathlib import Path
from threading import Lock

from cosim.design import Process
from cosim.design.device import ModelSource
from cosim.errors import InputError
from cosim.models.loading import VERILOG_A_SUFFIXES
from cosim.models.spice.definitions import source_files
from cosim.models.spice.statements import stamp

type Stamps = list[tuple[int, ...]]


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

    def verify(self) -> None:
        """Refuses if any file has changed since it was read."""
        for bundle in self.named.values():
            bundle.verify()


def _with_includes(path: Path, owner: object, corner: str | None) -> list[Path]:
    if path.suffix.lower() == ".onnx":
        from cosim.imported.onnx_file import external_files

        return [path, *external_files(path)]
    if not isinstance(owner, Process | ModelSource):
        return [path]
    if corner or path.suffix.lower() not in VERILOG_A_SUFFIXES:
        return source_files(path, corner)
    from cosim.models.veriloga.preprocess import preprocess

    return [file for file, data in preprocess(path)[1].items() if data is not None]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
