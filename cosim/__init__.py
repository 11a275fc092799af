"""A co-simulator for memristive neural hardware, calibrated and audited in ngspice."""

import warnings

from cosim.api.arrays import calibrate, netlist, read, read_result
from cosim.api.building import block, build, change, part, write
from cosim.api.designs import check, example, load, select
from cosim.api.fits import fit
from cosim.api.runs import run, run_all, save
from cosim.errors import AuditError, CosimError, InputError, SimulatorError

# Python warns of PySpice's docstrings as it compiles them, which some installers leave to the first import.
warnings.filterwarnings("ignore", ".*invalid escape sequence", SyntaxWarning, ".*PySpice")

__all__ = [
    "AuditError",
    "CosimError",
    "InputError",
    "SimulatorError",
    "block",
    "build",
    "calibrate",
    "change",
    "check",
    "example",
    "fit",
    "load",
    "netlist",
    "part",
    "read",
    "read_result",
    "run",
    "run_all",
    "save",
    "select",
    "write",
]
