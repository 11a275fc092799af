"""Finding ngspice's shared library."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from cosim.errors import SimulatorError

LIBRARY_NAMES = ("libngspice.so.0", "libngspice.so", "libngspice.0.dylib", "libngspice.dylib")
# scripts/setup.sh puts conda-forge's build here when it has no system package manager to use.
PRIVATE_PREFIX = Path(sys.prefix) / "ngspice"
SYSTEM_FOLDERS = (
    f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}",
    "/usr/lib64",
    "/usr/lib",
    "/opt/homebrew/lib",
    "/usr/local/lib",
    "/home/linuxbrew/.linuxbrew/lib",
)


def install_command() -> str:
    """The command that installs ngspice's library and program on this machine."""
    if not os.environ.get("CONDA_PREFIX"):
        if shutil.which("apt-get"):
            return f"{'sudo ' if os.geteuid() else ''}apt-get install libngspice0 ngspice"
        if shutil.which("brew") or sys.platform == "darwin":
            return "brew install libngspice ngspice"
    return "conda install -c conda-forge ngspice"


def find_library() -> Path:
    """The library that `NGSPICE_LIBRARY_PATH` names, or else conda's, the system's or Homebrew's."""
    if chosen := os.environ.get("NGSPICE_LIBRARY_PATH"):
        path = Path(chosen).expanduser().absolute()
        if found := path if path.is_file() else _library_in([path]):
            return found
        raise SimulatorError(
            f"NGSPICE_LIBRARY_PATH is {chosen}, where there is no ngspice library.\n"
            "Run: unset NGSPICE_LIBRARY_PATH"
        )
    prefixes = (os.environ.get("CONDA_PREFIX"), sys.prefix, PRIVATE_PREFIX)
    folders = [Path(prefix, "lib") for prefix in prefixes if prefix] + list(map(Path, SYSTEM_FOLDERS))
    if found := _library_in(folders):
        return found
    raise SimulatorError(f"ngspice's shared library is not installed.\nRun: {install_command()}")


def _library_in(folders: list[Path]) -> Path | None:
    candidates = (folder.absolute() / name for folder in folders for name in LIBRARY_NAMES)
    return next(filter(os.path.isfile, candidates), None)
