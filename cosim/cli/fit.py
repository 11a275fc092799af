"""The `fit` command."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import cosim
from cosim.cli.options import Json, Seed


def _text(metavar: str, meaning: str) -> Any:
    return Option(metavar=metavar, help=meaning)


def fit(
    kind: Annotated[str, Argument(help="iv, pulses, retention or spread.")],
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Text tables or .xlsx.", readable=False)],
    voltage: Annotated[str | None, _text("COLUMNS", "By header or number, as in 3, 2-9 or V1,V2.")] = None,
    current: Annotated[str | None, _text("COLUMNS", "Currents.")] = None,
    conductance: Annotated[str | None, _text("COLUMNS", "Conductances.")] = None,
    resistance: Annotated[str | None, _text("COLUMNS", "Resistances.")] = None,
    time: Annotated[str | None, _text("COLUMN", "The time since programming.")] = None,
    pulse: Annotated[str | None, _text("COLUMN", "The count of pulses.")] = None,
    cell: Annotated[str | None, _text("COLUMNS", "What tells cells apart.")] = None,
    cycle: Annotated[str | None, _text("COLUMNS", "What tells one cell's sweeps or writes apart.")] = None,
    level: Annotated[str | None, _text("COLUMNS", "spread: the name of the programmed level.")] = None,
    target: Annotated[str | None, _text("COLUMN", "spread: the conductance that was aimed for.")] = None,
    unit: Annotated[
        list[str] | None, _text("SYMBOL", "For columns that state none, such as uS or ms.")
    ] = None,
    sheet: Annotated[str | None, _text("TITLE", "The sheet of a workbook.")] = None,
    read: Annotated[str | None, _text("VOLTS", "The voltage at which currents were read.")] = None,
    window: Annotated[
        str | None, _text("LOW,HIGH", "pulses: the conductances that normalised data span.")
    ] = None,
    model: Annotated[str | None, _text("SOURCE", "A built-in model or a .va file, as in a design.")] = None,
    free: Annotated[str | None, _text("A,B", "The model's parameters to fit.")] = None,
    state: Annotated[str | None, _text("NAMES", "The model's states, if it does not mark them.")] = None,
    state_range: Annotated[str | None, _text("LOW,HIGH", "Their range.")] = None,
    held_at: Annotated[str | None, _text("VALUE", "iv: the state of the cell, if it is known.")] = None,
    temperature: Annotated[str | None, _text("DEGREES", "Of the measurement. Default: 27degC.")] = None,
    series: Annotated[str | None, _text("OHMS", "iv: a known resistance in series with the cell.")] = None,
    up_to: Annotated[str | None, _text("VOLTS", "iv: leave out points beyond this voltage.")] = None,
    amplitude: Annotated[str | None, _text("VOLTS", "pulses: of a set pulse. Default: 1.2V.")] = None,
    reset_amplitude: Annotated[str | None, _text("VOLTS", "pulses: default: minus that.")] = None,
    width: Annotated[str | None, _text("SECONDS", "pulses: of a pulse. Default: 100ns.")] = None,
    table: Annotated[
        bool, Option("--table", help="pulses: take the measured steps, and no formula.")
    ] = False,
    max_misfit: Annotated[str | None, _text("SHARE", "The most that passes. Default: 10%.")] = None,
    name: Annotated[str | None, _text("WORD", "The device's name. Default: KIND.")] = None,
    seed: Seed = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for results. Default: results/FILE.", readable=False),
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit a device to measurements, and write a block that a design can import."""
    options = {
        key: value for key, value in locals().items() if key not in ("kind", "files", "out", "as_json")
    }
    result = cosim.fit(kind, files, out=out or Path("results", files[0].stem), **options)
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
    raise Exit(0 if result.passed else 1)
