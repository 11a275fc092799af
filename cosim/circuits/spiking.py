"""A spiking network as one circuit, with a source for each line that its controller drives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySpice.Spice.Netlist import Netlist

from cosim.circuits.amplifier import rails
from cosim.circuits.deck import Deck
from cosim.circuits.neuron import TRANSIENT_OPTIONS, neuron_files, neuron_sizes
from cosim.circuits.parts import block_file, heading, number, process_file, section
from cosim.circuits.variation import NOMINAL
from cosim.circuits.written_cell import WrittenCell, state_probe
from cosim.design import Crossbar, Neuron
from cosim.design.spiking import Spiking
from cosim.models import DeviceModel
from cosim.models.process import Size

DETECTOR = "detector"
DETECTOR_CURRENT = f"i(v{DETECTOR})"
CHARGING_SIEMENS = 1e-3  # the current drawn from a neuron's input, for each volt on its line `charge`


@dataclass(frozen=True)
class Column:
    """Entry k stands for `counts[k]` like cells. With resistance in the wires, there is one for each row."""

    words: np.ndarray  # the word line of each
    states: np.ndarray  # in the model's units
    counts: np.ndarray


NO_CELLS = Column(*np.zeros((3, 0), int))


@dataclass(frozen=True)
class SpikingCircuit:
    block: Spiking
    devices: Sequence[float]  # the state of each neuron's device, in its model's units
    columns: Sequence[Column]  # one for each neuron
    detector: Column

    @property
    def crossbar(self) -> Crossbar:
        return self.block.hardware[0]

    @property
    def neuron(self) -> Neuron:
        return self.block.hardware[1]

    @property
    def rail(self) -> float:
        return self.neuron.process.supply / 2

    def each(self, name: str) -> list[str]:
        """A node or probe of every neuron, whose number takes the place of {}."""
        return [name.format(j) for j in range(len(self.devices))]

    @cached_property
    def word_lines(self) -> list[str]:
        return [f"word{k}" for k in range(self.detector.words.max(initial=-1) + 1)]

    @cached_property
    def idle(self) -> dict[str, float]:
        """Each line's first volts. The source of the line X is VX."""
        grounded = [*self.word_lines, *self.each("bit{}"), *self.each("charge{}"), f"bit{DETECTOR}"]
        return (
            dict.fromkeys([*grounded, "reading", "writing"], 0.0)
            | dict.fromkeys([*self.each("inhibit{}"), "frozen"], self.rail)
            | {"weaken": -self.rail, "low": self.rail - self.neuron.set_voltage}
        )

    @property
    def supplies(self) -> dict[str, str]:
        """The node of each source whose energy is counted."""
        nodes = ["read", "low", f"bit{DETECTOR}", *self.each("bit{}")]
        return {"vdd": "vdd", "vss": "vss"} | {f"v{node}": node for node in nodes}

    @property
    def device_probes(self) -> list[str]:
        return self.each(f"v(xneuron{{}}.xthreshold.xpcm.xdevice.{DeviceModel.state_node(0)})")

    def synapse_probes(self, j: int) -> list[str]:
        return [state_probe(0, f"xcell{j}_{k}.xcell") for k in range(len(self.columns[j].words))]

    @cached_property
    def files(self) -> dict[str, str]:
        access = self.crossbar.access
        assert access
        sizes = [Size(access.kind, access.w, access.l), *neuron_sizes(self.neuron)]
        cell = WrittenCell(self.crossbar, None, NOMINAL).files | process_file(self.neuron.process, sizes)
        neuron = neuron_files(self.neuron)
        # Both devices may be one model with different parameters, so each gets a name of its own.
        name = self.crossbar.device.compile().name
        cell |= {
            file: cell[file].replace(name, f"synapse_{name}") for file in ("device.sub", "cell_parts.sub")
        }
        return cell | neuron | block_file("spiking.sub")

    def deck(self, name: str, slots: int) -> Deck:
        """A transient with room for these slots, and for two more."""
        lines, slot = Netlist(), self.block.slot
        for line, volts in self.idle.items():
            lines.V(line, line, 0, number(volts))
        options = f"{TRANSIENT_OPTIONS} abstol=1e-9 minbreak=1e-13"
        sections = [
            heading(f"The {self.block.title}", self.neuron.process, self.files, options),
            f"{rails(self.neuron.process)}Vread read 0 {number(self.neuron.read)}\n.param start=0\n",
            section("The lines that the controller drives", lines),
            self._column(DETECTOR, self.detector) + f"V{DETECTOR} line{DETECTOR} 0 0\n",
            *(self._column(str(j), column) + self._neuron(j) for j, column in enumerate(self.columns)),
        ]
        probes = [DETECTOR_CURRENT, *self.device_probes, *self.each("v(out{})")]
        probes += self.each("v(xneuron{}.membrane)") + self.each("v(xneuron{}.threshold)")
        probes += [probe for j in range(len(self.columns)) for probe in self.synapse_probes(j)]
        probes += [
            probe for source, node in self.supplies.items() for probe in (f"i({source})", f"v({node})")
        ]
        analysis = f"tran {slot / 1000:.6g} {(slots + 2) * slot:.15g} 0 {slot / 10:.6g}"
        return Deck(name, "\n".join(sections), self.files, analysis, tuple(probes))

    def loading_deck(self, siemens: float, points: int, membrane: float) -> Deck:
        """Sweeps the conductance of a column that one integrator reads. The probe is the input's voltage."""
        rail, read = number(self.rail), number(self.crossbar.read)
        body = (
            f"Xintegrator in membrane vss vdd vss integrator\nVheld membrane in {number(membrane)}\n"
            f"Vclosed closed 0 1\nXswitch line in closed 0 column_switch\nVsiemens siemens 0 0\n"
            f"Bcolumn line 0 i=v(siemens)*(v(line)-({read}))\n.nodeset v(in)=0 v(vdd)={rail}\n"
        )
        top = heading(f"An integrator of the {self.block.title} under load", self.neuron.process, self.files)
        analysis = f"dc vsiemens 0 {siemens:.15g} {siemens / (points - 1):.15g}"
        return Deck(
            "loading", "\n".join([top, rails(self.neuron.process), body]), self.files, analysis, ("v(line)",)
        )

    def _column(self, name: str, column: Column) -> str:
        """The bit line's driver and the end of the source line are one segment after the last row."""
        netlist, wire, last = Netlist(), self.crossbar.wire, len(column.words)

        def nodes(k: int) -> list[str]:
            return [f"{line}{name}" + f"_{k}" * (wire > 0 and k < last) for line in ("bit", "line")]

        states = []
        for k, (word, state, count) in enumerate(
            zip(column.words, column.states, column.counts, strict=True)
        ):
            netlist.X(f"cell{name}_{k}", "synapses", *nodes(k), f"word{word}", count=int(count))
            for here, below in zip(nodes(k), nodes(k + 1), strict=True) if wire else ():
                netlist.R(here, here, below, number(wire))
            states.append(f".ic {state_probe(0, f'xcell{name}_{k}.xcell')}={number(state)}\n")
        return section(f"Column {name}, and its cells' first states", netlist) + "".join(states)

    def _neuron(self, j: int) -> str:
        ports = f"in{j} out{j} inhibit{j} frozen weaken read low vdd vss"
        return (
            f"Xswitch{j} line{j} in{j} reading writing column_switch\n"
            f"Xneuron{j} {ports} learning_neuron state={number(self.devices[j])}\n"
            f"* Charges the membrane, for a run that starts partway\n"
            f"Gcharge{j} in{j} 0 charge{j} 0 {CHARGING_SIEMENS}\n"
        )
