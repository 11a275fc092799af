"""Arguments and options that several commands share."""

from functools import partial
from pathlib import Path

import click

PATH = click.Path(readable=False, path_type=Path)  # cosim's own errors say more about a bad one

design_file = click.argument("file", metavar="DESIGN", type=PATH)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override block.key or a param, in the design's own syntax.",
)
fidelity = click.option("--fidelity", metavar="NAME", help="abstract, calibrated or spice.")
seed = click.option("--seed", type=int, metavar="N", help="The seed of every random choice.")
jobs = click.option("--jobs", type=int, metavar="N", help="How many cores to use. Default: all.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document, in SI units.")

out = partial(click.option, "--out", type=PATH, metavar="DIR")
results = out(help="The folder for results. Default: results/DESIGN.")
file = partial(click.option, type=PATH, metavar="FILE")
conductances = partial(file, "--conductances", help="Rows by columns, in siemens: CSV, .xlsx or .npy.")
inputs = partial(file, "--inputs", help="One vector a line, from 0 to 1: CSV, .xlsx or .npy.")
