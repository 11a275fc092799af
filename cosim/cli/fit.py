"""The `fit` command."""

import json
import sys
from pathlib import Path
from typing import Any

import click

import cosim
from cosim.cli import options


@click.command()
@click.argument("kind")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=options.PATH)
@click.option("--voltage", metavar="COLUMNS", help="By header or number, as in 3, 2-9 or V1,V2.")
@click.option("--current", metavar="COLUMNS", help="Currents.")
@click.option("--conductance", metavar="COLUMNS", help="Conductances.")
@click.option("--resistance", metavar="COLUMNS", help="Resistances.")
@click.option("--time", metavar="COLUMN", help="The time since programming.")
@click.option("--pulse", metavar="COLUMN", help="The count of pulses.")
@click.option("--cell", metavar="COLUMNS", help="What tells cells apart.")
@click.option("--cycle", metavar="COLUMNS", help="What tells one cell's sweeps or writes apart.")
@click.option("--level", metavar="COLUMNS", help="spread: the name of the programmed level.")
@click.option("--target", metavar="COLUMN", help="spread: the conductance that was aimed for.")
@click.option(
    "--unit", metavar="SYMBOL", multiple=True, help="For columns that state none, such as uS or ms."
)
@click.option("--sheet", metavar="TITLE", help="The sheet of a workbook.")
@click.option("--read", metavar="VOLTS", help="The voltage at which currents were read.")
@click.option("--window", metavar="LOW,HIGH", help="pulses: the conductances that normalised data span.")
@click.option("--model", metavar="SOURCE", help="A built-in model or a .va file, as in a design.")
@click.option("--free", metavar="A,B", help="The model's parameters to fit.")
@click.option("--state", metavar="NAMES", help="The model's states, if it does not mark them.")
@click.option("--state-range", metavar="LOW,HIGH", help="Their range.")
@click.option("--held-at", metavar="VALUE", help="iv: the state of the cell, if it is known.")
@click.option("--temperature", metavar="DEGREES", help="Of the measurement. Default: 27degC.")
@click.option("--series", metavar="OHMS", help="iv: a known resistance in series with the cell.")
@click.option("--up-to", metavar="VOLTS", help="iv: leave out points beyond this voltage.")
@click.option("--amplitude", metavar="VOLTS", help="pulses: of a set pulse. Default: 1.2V.")
@click.option("--reset-amplitude", metavar="VOLTS", help="pulses: default: minus that.")
@click.option("--width", metavar="SECONDS", help="pulses: of a pulse. Default: 100ns.")
@click.option("--table", is_flag=True, help="pulses: take the measured steps, and no formula.")
@click.option("--max-misfit", metavar="SHARE", help="The most that passes. Default: 10%, or 30% for spread.")
@click.option("--name", metavar="WORD", help="The device's name. Default: KIND.")
@options.seed
@options.out(help="The folder for results. Default: results/FILE.")
@options.as_json
def fit(kind: str, files: tuple[Path, ...], out: Path | None, as_json: bool, **given: Any) -> None:
    """Fit a device to measurements, and write a block that a design can import.

    KIND is iv, pulses, retention or spread. Each FILE is a text table or .xlsx.
    """
    given["unit"] = list(given["unit"]) or None
    result = cosim.fit(kind, list(files), out=out or Path("results", files[0].stem), **given)
    from cosim.reports.fit import fit_document, show_fit

    if as_json:
        places = {"folder": str(result.folder), "block": result.path and str(result.path)}
        print(json.dumps(fit_document(result) | places, allow_nan=False))
        print(*result.assumptions, result.failure or "", sep="\n", file=sys.stderr)
    else:
        show_fit(result)
    print(f"Saved in {result.folder}", file=sys.stderr if as_json else sys.stdout)
    if result.path and not as_json:
        print(f'In a design: import "{result.path}"')
    sys.exit(0 if result.passed else 1)
