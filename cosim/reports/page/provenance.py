"""What is needed to reproduce a run."""

import os
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cosim.design import Block, built_in_models
from cosim.errors import InputError
from cosim.experiments.jobs.blocks import copied
from cosim.experiments.jobs.inputs import Inputs, digest_of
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
    inputs, digests = Inputs(), dict[str, str]()

    def note(path: Path, owner: object) -> None:
        name = f"{path.name} (built in)" if path in built_in else relative(path)
        try:
            own, *included = inputs.bundle(path, owner).digests.values()
        except InputError as error:
            digests[name] = f"not read: {error.message}"
            return
        digests[name] = own
        if included and path not in built_in:
            digests[f"what {name} includes"] = digest_of(included)

    for block in blocks:
        copied(block, note)
    return Provenance(
        str(run_command(design, review.names, settings)),
        write_design(design, relative),
        digests,
        f"{platform.system()} {platform.machine()}",
    )
