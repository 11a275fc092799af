"""What is installed, what is missing, and the command that fixes it."""

import math
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path

from cosim.errors import CosimError, SimulatorError
from cosim.files import check_writable
from cosim.locations import cache_folder


@dataclass(frozen=True)
class Finding:
    """One check. cosim cannot run while a `required` one is not `ok`. `fix` is None where all is well."""

    name: str
    ok: bool
    required: bool
    detail: str
    fix: str | None = None


def diagnose() -> list[Finding]:
    """Check the installation, without downloading anything."""
    packages = _python_packages()
    if not packages.ok:
        return [packages]  # the other checks need them
    from cosim.datasets import NAMES, SOURCES, how_to_get
    from cosim.spice import install_command

    library = _finding("ngspice library", True, _library, install_command())
    findings = [packages, library]
    if library.ok:
        findings.append(_finding("test solve", True, _test_solve, install_command()))
    findings.append(_finding("ngspice program", False, _program, install_command()))
    for name in NAMES:
        fix = f"It is downloaded on first use. {how_to_get(name)}" if name in SOURCES else "Reinstall cosim."
        findings.append(_finding(name, name not in SOURCES, partial(_dataset, name), fix))
    return [*findings, _finding("cache", True, _cache, "Set COSIM_CACHE to a folder that you can write to.")]


def _finding(name: str, required: bool, check: Callable[[], str], fix: str) -> Finding:
    try:
        return Finding(name, True, required, check())
    except (CosimError, OSError) as error:
        # An error that knows its own remedy ends with "Run: COMMAND".
        detail, _, command = getattr(error, "message", str(error)).partition("\nRun: ")
        return Finding(name, False, required, detail, command or fix)


def _python_packages() -> Finding:
    found, broken = [f"Python {sys.version.split()[0]}"], {}
    for requirement in metadata.requires("cosim") or ():
        if ";" not in requirement:
            name = re.split(r"[^\w.-]", requirement)[0]
            try:
                found.append(f"{name} {metadata.version(name)}")
                if find_spec(name.replace("-", "_")):  # a package may name its module otherwise
                    import_module(name.replace("-", "_"))
            except ImportError as error:
                broken[requirement] = f"{name}: {error}"
    if broken:
        fix = shlex.join([sys.executable, "-m", "pip", "install", "--force-reinstall", *broken])
        return Finding("Python packages", False, True, "; ".join(broken.values()), fix)
    return Finding("Python packages", True, True, ", ".join(found))


def _library() -> str:
    from cosim.spice import find_library, ngspice_version

    return f"version {ngspice_version()}, {find_library()}"


def _program() -> str:
    if path := shutil.which("ngspice") or shutil.which("ngspice", path=Path(sys.executable).parent):
        return path
    raise SimulatorError("It is not on the PATH. It is needed only to run exported decks.")


def _test_solve() -> str:
    from cosim.circuits.deck import Deck
    from cosim.spice import simulate

    divider = Deck("doctor", "A divider\nV1 in 0 3\nR1 in out 2k\nR2 out 0 1k", {}, "op", ("v(out)",))
    volts = simulate(divider, timeout=60)["v(out)"].item()
    if not math.isclose(volts, 1, rel_tol=1e-6):
        raise SimulatorError(f"A divider that should give 1 V gave {volts:g} V.")
    return f"a divider gave {volts:g} V, as it should"


def _dataset(name: str) -> str:
    from cosim.datasets import load_dataset

    dataset = load_dataset(name, download=False)
    return f"{len(dataset.train_images):,} training and {len(dataset.test_images):,} test images"


def _cache() -> str:
    check_writable(cache_folder())
    return str(cache_folder())
