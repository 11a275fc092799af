"""Each kind of hardware block, on the nodes that a user's stimulus knows it by."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from PySpice.Spice.Netlist import Netlist

from cosim.circuits.amplifier import (
    amplifier_files,
    amplifier_sizes,
    comparator_files,
    comparator_sizes,
    rails,
)
from cosim.circuits.column import AMPLIFIER, ColumnCircuit, add_device
from cosim.circuits.neuron import neuron_files, neuron_sizes, neuron_supplies
from cosim.circuits.parts import number, process_file, section
from cosim.circuits.variation import Variation
from cosim.design import Amplifier, Device, Neuron
from cosim.models import DeviceModel

STATE = DeviceModel.state_node(0)


@dataclass(frozen=True)
class Subject:
    """`idle` is the source on each input that a stimulus leaves alone. `readings` are nodes' formulas."""

    files: Mapping[str, str]
    circuit: str
    idle: Mapping[str, str]
    readings: Mapping[str, str]

    def text(self, connected: Collection[str], read: Collection[str]) -> str:
        """The circuit, for a stimulus that is connected to some nodes and reads some."""
        lines = [self.circuit]
        if idle := [node for node in self.idle if node not in connected]:
            lines += ["* Inputs that the stimulus leaves alone"]
            lines += [*(f"Vbench_{node} {node} 0 {self.idle[node]}" for node in idle), ""]
        if readings := [node for node in self.readings if node in read]:
            lines += ["* Copies of inner voltages"]
            lines += [*(f"Bbench_{node} {node} 0 v={self.readings[node]}" for node in readings), ""]
        return "\n".join(lines)


def device_subject(device: Device, state: float, variation: Variation) -> Subject:
    model, netlist = device.compile(), Netlist()
    add_device(netlist, "bench_device", ("top", "bottom", "gate"), device, state, variation)
    readings = {
        f"state_{each.name.lower()}": f"v(xbench_device.{model.state_node(index)})"
        for index, each in enumerate(model.states)
    }
    readings["state"] = f"v(xbench_device.{STATE})"
    return Subject({"device.sub": model.dynamic}, section(f"The {device.title}", netlist), {}, readings)


def column_subject(column: ColumnCircuit) -> Subject:
    readings = {}
    for row in range(len(column.inputs)):
        readings[f"state{row}"] = f"v(x{column.device_name(row)}.{STATE})"
        readings[f"device{row}"] = f"v({column.top(row)},{column.drain(row)})"
    return Subject(column.files(), column.text(), dict.fromkeys(column.inputs, "0"), readings)


def amplifier_subject(amplifier: Amplifier, variation: Variation) -> Subject:
    files = process_file(amplifier.process, [*amplifier_sizes(amplifier), *comparator_sizes(amplifier)])
    files |= amplifier_files(amplifier, variation) | comparator_files(amplifier, variation)
    circuit = (
        f"{rails(amplifier.process)}\n{AMPLIFIER}\n* Its output is the comparator's threshold\n"
        "Xbench_comparator level out above vdd vss comparator\n"
    )
    return Subject(files, circuit, {"level": "0"}, {})


def neuron_subject(neuron: Neuron, state: float, variation: Variation) -> Subject:
    files = process_file(neuron.process, neuron_sizes(neuron)) | neuron_files(neuron, variation)
    instance = f"Xbench_neuron in out inhibit read low vdd vss neuron state={number(state)}"
    rail = number(neuron.process.supply / 2)
    readings = {node: f"v(xbench_neuron.{node})" for node in ("membrane", "threshold")}
    readings["state"] = f"v(xbench_neuron.xthreshold.xpcm.xdevice.{STATE})"
    circuit = f"{neuron_supplies(neuron)}\n* The {neuron.title}\n{instance}\n"
    return Subject(files, circuit, {"inhibit": f"pwl(0 {rail} 1n -{rail})"}, readings)
