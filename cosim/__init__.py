"""A co-simulator for memristive neural hardware, calibrated and audited in ngspice."""

from cosim.api import calibrate, check, example, load, netlist, read, read_result, run, save, select
from cosim.errors import AuditError, CosimError, InputError, SimulatorError

__all__ = [
    "AuditError",
    "CosimError",
    "InputError",
    "SimulatorError",
    "calibrate",
    "check",
    "example",
    "load",
    "netlist",
    "read",
    "read_result",
    "run",
    "save",
    "select",
]
