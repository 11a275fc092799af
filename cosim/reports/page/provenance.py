"""What is needed to reproduce a run."""

import hashlib
import os
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cosim.design import Block, built_in_models
from cosim.design.links import links
from cosim.language import write_design
from cosim.language.variants import spelled_settings
from cosim.reports.rerun import run_command
from cosim.reports.review import Review


@dataclass(frozen=True)
class Provenance:
    command: str
    text: str  # the design, with paths from its own folder
    files: dict[str, str]  # the SHA-256 of each
    machine: str


def provenance_of(review: Review, blocks: Iterable[Block]) -> Provenance:
    design = review.design
    folder, built_in = design.path.resolve().parent, built_in_models().values()

    def relative(path: Path) -> str:
        return os.path.relpath(path, folder)

    settings = (
        [f"{name}={text}" for name, text in spelled_settings(design).items()] if design.has_file else []
    )
    paths = dict.fromkeys(leaf for block in blocks for _, leaf in links(block) if isinstance(leaf, Path))
    return Provenance(
        str(run_command(design, review.names, settings)),
        write_design(design, relative),
        {f"{path.name} (built in)" if path in built_in else relative(path): _digest(path) for path in paths},
        f"{platform.system()} {platform.machine()}",
    )


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        return f"not read: {error.strerror}"
