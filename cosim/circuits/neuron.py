"""The homeostatic neuron, sized from a `neuron` block."""

from PySpice.Spice.Netlist import SubCircuit

from cosim.circuits.amplifier import (
    amplifier_files,
    amplifier_sizes,
    comparator_files,
    comparator_sizes,
    opamp,
    rails,
)
from cosim.circuits.parts import block_file, number, section
from cosim.circuits.variation import Variation
from cosim.design import Neuron
from cosim.models.process import Size

# With the default trtol or the trapezoidal rule, ngspice can step over the latch's edges and miss a fire.
TRANSIENT_OPTIONS = "reltol=1e-3 trtol=1 method=gear gmin=1e-15"
# Each source of `neuron_supplies`, with its two nodes.
SUPPLIES = {"vdd": ("vdd", "0"), "vss": ("vss", "0"), "vread": ("read", "0"), "vset": ("vdd", "low")}


def neuron_sizes(neuron: Neuron) -> list[Size]:
    return [*amplifier_sizes(neuron.amplifier), *comparator_sizes(neuron.amplifier)]


def neuron_supplies(neuron: Neuron) -> str:
    """The sources for the nodes vdd, vss, read and low."""
    sources = f"Vread read 0 {number(neuron.read)}\nVset vdd low {number(neuron.set_voltage)}\n"
    return f"{rails(neuron.process)}\n* The PCM's read voltage, and the height of its pulse\n{sources}"


def neuron_files(neuron: Neuron, variation: Variation | None = None) -> dict[str, str]:
    """All but process.lib that defines `neuron in out inhibit read low vdd vss state=` and its parts."""
    amplifier = neuron.amplifier
    values = {
        "membrane_c": neuron.capacitance,
        "switch_size": neuron.switch_size,
        "set_width": neuron.set_width,
        "refractory": neuron.refractory,
    }
    parameters = " ".join(f"{name}={number(value)}" for name, value in values.items())
    integrator = opamp(amplifier, "integrator_opamp", variation)
    return {
        **amplifier_files(amplifier, variation),
        **comparator_files(amplifier, variation),
        "neuron_device.sub": _device(neuron, variation),
        "neuron_sizes.inc": f"* The {neuron.title}, in SI units\n.param {parameters}\n\n{integrator}",
        **block_file("neuron.sub"),
    }


def _device(neuron: Neuron, variation: Variation | None) -> str:
    model = neuron.device.compile()
    spread = variation.parameters(neuron.device, "homeostatic_device") if variation else {}
    values = {name: number(value) for name, value in spread.items()}
    device = SubCircuit("homeostatic_device", "top", "bottom", state=0)
    device.X("device", model.name, "top", "bottom", state0="{state}", **values)
    comment = f"The neuron's device, whose state ({model.states[0].name}) starts at `state`"
    return f"{model.dynamic}\n{section(comment, device)}"
