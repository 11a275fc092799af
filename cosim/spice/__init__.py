"""The only code that talks to ngspice: its shared library, through PySpice, in worker processes."""

from cosim.spice.analysis import Solution, simulate
from cosim.spice.library import find_library, install_command
from cosim.spice.lockstep import LockStep
from cosim.spice.pool import ngspice_version

__all__ = ["LockStep", "Solution", "find_library", "install_command", "ngspice_version", "simulate"]
