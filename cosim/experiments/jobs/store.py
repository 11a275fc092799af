"""Finished runs on disk, each a gzipped JSON file under the hash of all that it depends on."""

import gzip
import json
import os
import secrets
import zlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cosim.benches.plan import Axis, Panel, Trace
from cosim.design import Check
from cosim.experiments.jobs.runs import Run
from cosim.experiments.result import Verdict
from cosim.files import check_writable, write_atomically

FORMAT = 1
FOLDER = "finished-points"  # A block's name holds no hyphen, so this never meets an experiment's folder.
_ARRAY = "$array"
_DAMAGE = (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError)


class Store:
    def __init__(self, out: Path) -> None:
        self.folder = out / FOLDER
        self._absolute = self.folder.absolute()
        check_writable(self.folder)

    def get(self, key: str) -> Run | None:
        """A file that is not this run, whole, is set aside under another name."""
        path = self._path(key)
        if not os.path.lexists(path):
            return None
        with suppress(*_DAMAGE):
            record = json.loads(gzip.decompress(path.read_bytes()), object_hook=_with_arrays)
            if (record["format"], record["key"]) == (FORMAT, key):
                return _run(record)
        with suppress(OSError):
            path.rename(path.with_name(f"{path.name}.damaged-{secrets.token_hex(4)}"))
        return None

    def put(self, key: str, experiment: str, run: Run) -> None:
        record = {
            "format": FORMAT,
            "key": key,
            "experiment": experiment,
            "seed": run.seed,
            "measures": run.measures,
            "audit": [
                {"check": [check.measure, check.operator, check.limit, check.text], "value": each.value}
                for each in run.audit
                for check in [each.check]
            ],
            "warnings": run.warnings,
            "curve": run.curve,
            "arrays": run.arrays,
            "panels": list(map(asdict, run.panels)),
        }
        write_atomically(self._path(key), gzip.compress(json.dumps(record, default=_plain).encode(), 1))

    def _path(self, key: str) -> Path:
        return self._absolute / f"v{FORMAT}" / key[:2] / f"{key}.json.gz"


def _run(record: dict[str, Any]) -> Run:
    audit = [Verdict.of(Check(*each["check"]), {each["check"][0]: each["value"]}) for each in record["audit"]]
    return Run(
        record["seed"],
        record["measures"],
        audit,
        record["curve"],
        panels=[_panel(**each) for each in record["panels"]],
        arrays=record["arrays"],
        warnings=record["warnings"],
        resumed=True,
    )


def _panel(x: dict[str, Any], y: dict[str, Any], traces: list[dict[str, Any]], **others: Any) -> Panel:
    return Panel(x=Axis(**x), y=Axis(**y), traces=[Trace(**each) for each in traces], **others)


def _plain(value: np.ndarray | np.generic) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return {_ARRAY: value.ravel().tolist(), "type": value.dtype.name, "shape": value.shape}


def _with_arrays(entry: dict[str, Any]) -> Any:
    return np.array(entry[_ARRAY], entry["type"]).reshape(entry["shape"]) if _ARRAY in entry else entry
