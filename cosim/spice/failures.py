"""Time limits, and the report of a simulation that failed."""

import hashlib
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

from cosim.circuits.deck import Deck
from cosim.errors import InputError, SimulatorError
from cosim.files import write_atomically
from cosim.locations import cache_folder

LONGEST_WAIT = 2e6  # seconds: about the most that poll() accepts
_PROGRESS = re.compile(
    r"Trying gmin|Supplies reduced|Reference value|Note: (One|Starting|Optran)|Further gmin"
)


class Failure(Exception):
    """What ngspice did wrong, worded to follow its name."""


def time_limit(deck: Deck, timeout: float | None) -> float:
    """Seconds to wait: `COSIM_SPICE_TIMEOUT`, else `timeout`, else a generous guess from the deck's size."""
    if setting := os.environ.get("COSIM_SPICE_TIMEOUT"):
        try:
            timeout = float(setting)
        except ValueError:
            timeout = math.nan
        if not timeout > 0:
            raise InputError(f"COSIM_SPICE_TIMEOUT is '{setting}', and must be a number of seconds above 0.")
    if timeout is None:
        lines = deck.text.count("\n") + sum(text.count("\n") for text in deck.includes.values())
        points = math.prod(sweep.points for sweep in deck.sweeps()) if deck.kind in ("op", "dc") else 1000
        timeout = 600 + lines * (0.2 + 0.001 * points)
    return min(timeout, LONGEST_WAIT)


def relevant_lines(log: str) -> str:
    """ngspice's first and last complaints, without repeats or progress notes."""
    stripped = (line.strip()[:200] for line in log.splitlines() if not _PROGRESS.search(line))
    lines = [line for line in dict.fromkeys(stripped) if line]
    shown = lines if len(lines) <= 12 else [*lines[:4], "...", *lines[-7:]]
    return "".join(f"\n    {line}" for line in shown)


def reported(failure: Failure, complaints: str, deck: Deck) -> SimulatorError:
    """The error for users, with the deck saved where plain ngspice can run it."""
    return with_saved_deck(f"ngspice {failure} on '{deck.name}'.{complaints}", deck.file_name, deck.files())


def with_saved_deck(message: str, file_name: str, files: Mapping[str, str]) -> SimulatorError:
    """`files` are the deck, under `file_name`, and all that it includes."""
    digest = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:10]
    folder = cache_folder() / "failures" / f"{Path(file_name).stem}-{digest}"
    try:
        for name, text in files.items():
            write_atomically(folder / Path(name).name, text.encode())
    except InputError as error:
        return SimulatorError(f"{message}\nThe deck was not saved. {error}")
    return SimulatorError(message, folder / Path(file_name).name)
