"""From files to a fit of any kind."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cosim.fitting.block import preface
from cosim.fitting.columns import Columns
from cosim.fitting.iv import fit_iv
from cosim.fitting.options import Options
from cosim.fitting.pulses import fit_pulses
from cosim.fitting.result import Fit
from cosim.fitting.retention import fit_retention
from cosim.fitting.spread import fit_spread

FITTERS = {"iv": fit_iv, "pulses": fit_pulses, "retention": fit_retention, "spread": fit_spread}


def run_fit(kind: str, paths: Sequence[Path], options: Options) -> Fit:
    notes: list[str] = []
    files = [Columns(path, kind, options, notes) for path in paths]
    with np.errstate(all="ignore"):  # A search passes through values at which a model overflows.
        fit = FITTERS[kind](files, options, notes)
    for columns in files:
        columns.note_unused()
    fit = replace(fit, name=options.name, files=tuple(paths), assumptions=tuple(dict.fromkeys(notes)))
    return replace(fit, block=fit.block and preface(fit) + fit.block)
