"""The `neuron` block."""

from dataclasses import dataclass

from cosim.design.amplifier import Amplifier
from cosim.design.block import Block, key
from cosim.design.device import Device
from cosim.design.kinds import Count, Number, Reference
from cosim.design.process import Process
from cosim.design.units import format_quantity

# The timers' gate delays are about a nanosecond.
_TIME = Number("s", at_least=10e-9, at_most=1)


@dataclass(frozen=True, kw_only=True)
class Neuron(Block):
    """An integrate-and-fire neuron with the threshold -R_L G V_read. Each fire raises its device's G."""

    keyword = "neuron"

    device: Device = key(Reference(Device), "The PCM device that sets the threshold. It starts at `g_min`.")
    amplifier: Amplifier = key(
        Reference(Amplifier),
        "Gives R_L, the process and the comparator. The integrator has a second copy of its op-amp.",
    )
    read: float = key(Number("V", at_least=-100, at_most=100), "V_read, which is below ground.", -0.3)
    capacitance: float = key(Number("F", at_least=1e-15, at_most=1e-3), "The integrator's capacitor.", 10e-12)
    set_voltage: float = key(
        Number("V", above=0, at_most=100),
        "The amplitude of the crystallising pulse, from half the supply to all of it.",
        1.3,
    )
    set_width: float = key(_TIME, "The nominal width of the crystallising pulse.", 100e-9)
    refractory: float = key(
        _TIME, "The nominal time for which a fire holds the integrator discharged, pulse included.", 500e-9
    )
    switch_size: int = key(
        Count(at_most=10_000), "The analog switches, in copies of the amplifier's `logic` transistor.", 16
    )

    @property
    def process(self) -> Process:
        return self.amplifier.process

    def threshold(self, conductance: float) -> float:
        """The threshold of an ideal circuit."""
        return -self.amplifier.feedback * conductance * self.read

    def _validate(self) -> None:
        supply = self.process.supply
        half, whole = format_quantity(supply / 2, "V"), format_quantity(supply, "V")
        if not -supply / 2 <= self.read < 0:
            hint = "A negative read gives a positive threshold."
            raise self.error("read", f"'read' must be below 0 V, and no lower than the rail at -{half}", hint)
        if not supply / 2 <= self.set_voltage <= supply:
            raise self.error("set_voltage", f"'set_voltage' must be from {half} to the supply of {whole}")
        if self.refractory <= self.set_width:
            raise self.error("refractory", "'refractory' must be longer than 'set_width', which it includes")
        if self.device.compile().gated:
            raise self.error(
                "device", f"needs a device with two terminals, but {self.device.title} has a gate"
            )
