"""Checks a device's model parameters against the units that its model declares."""

from functools import reduce
from operator import truediv

from cosim.design import Device
from cosim.design.units import UNITS
from cosim.errors import InputError
from cosim.language.nodes import Call, Declaration
from cosim.language.params import Params
from cosim.language.quantities import Quantity

_PLAIN = UNITS[""].dimension


def check_model_units(device: Device, declaration: Declaration, params: Params) -> None:
    """A plain number is in the model's own unit. One with a unit goes to SI, so that must be SI too."""
    written = declaration.written("model")
    model = params.evaluate(written) if written else None
    for entry in model.entries if isinstance(model, Call) else ():
        value = params.evaluate(entry.value)
        if not isinstance(value, Quantity) or value.dimension in (None, _PLAIN):
            continue
        if not (unit := device.compile().units.get(entry.name)):
            continue
        symbols = unit.replace("Ohm", "ohm").split("/")
        if "degC" in symbols or not all(symbol in UNITS for symbol in symbols):
            message = f"the model takes '{entry.name}' in {unit}"
            raise InputError(message, entry.value.at, f"Write it as a plain number of {unit}.")
        wanted = reduce(truediv, (UNITS[symbol].dimension for symbol in symbols))
        if value.dimension != wanted and (unit, value.dimension) != ("K", UNITS["degC"].dimension):
            raise InputError(f"'{entry.name}' must be {wanted}, not {value.dimension}", entry.value.at)
