"""Device models, lowered to subcircuits that stock ngspice runs."""

from cosim.models.device import DeviceModel, State

__all__ = ["DeviceModel", "State"]
