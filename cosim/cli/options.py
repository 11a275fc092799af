"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DesignFile = Annotated[Path, Argument(metavar="DESIGN", help="A .cosim file.", readable=False)]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override block.key or a param, in the design's own syntax."),
]
Fidelity = Annotated[str | None, Option(metavar="NAME", help="abstract, calibrated or spice.")]
Seed = Annotated[int | None, Option(metavar="N", help="The seed of every random choice.")]
Jobs = Annotated[int | None, Option(metavar="N", help="How many cores to use. Default: all.")]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="A Dask scheduler, to run the points of sweeps on its workers."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document, in SI units.")]
Results = Annotated[
    Path | None,
    Option(metavar="DIR", help="The folder for results. Default: results/DESIGN.", readable=False),
]
CONDUCTANCES = Option(metavar="FILE", help="Rows by columns, in siemens: CSV or .npy.", readable=False)
INPUTS = Option(metavar="FILE", help="One vector a line, from 0 to 1: CSV or .npy.", readable=False)
