"""Device models, lowered to subcircuits that stock ngspice runs."""

from cosim.models.device import DeviceModel, State
from cosim.models.loading import load_device

__all__ = ["DeviceModel", "State", "load_device"]
