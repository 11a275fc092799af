"""One column as it would be made: each cell with its own variation, and wires with capacitance."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySpice.Spice.Netlist import Netlist

from cosim.circuits.amplifier import amplifier_files, amplifier_sizes, rails
from cosim.circuits.parts import number, process_file, section
from cosim.circuits.variation import Variation
from cosim.design import Crossbar, Device
from cosim.models.process import Size

METER = "vbench_meter"
AMPLIFIER = """\
* The sense amplifier. Without the hint, ngspice finds its operating point slowly.
Xbench_amplifier sense out vdd vss transimpedance
.nodeset v(sense)=0 v(out)=0
"""


def add_device(
    netlist: Netlist, name: str, nodes: Sequence[str], device: Device, state: float, variation: Variation
) -> None:
    """One device, with its spread. A gate that `nodes` leaves out is at ground."""
    model = device.compile()
    values = {key: number(value) for key, value in variation.parameters(device, name).items()}
    netlist.X(name, model.name, *[*nodes, "0"][: 2 + model.gated], state0=number(state), **values)


@dataclass(frozen=True)
class ColumnCircuit:
    """The first column of an array, between the nodes `inputs[row]`, `bit` or `word`, and `sense`.

    `METER` carries the column's current. With an amplifier, `sense` is its input and `out` its output.
    Every other name holds `bench_`. A `dynamic` device's state can move.
    """

    crossbar: Crossbar
    inputs: Sequence[str]
    state: float
    wire_capacitance: float
    variation: Variation
    dynamic: bool = False

    def files(self) -> dict[str, str]:
        crossbar, model = self.crossbar, self.crossbar.device.compile()
        access, amplifier = crossbar.access, crossbar.sense
        sizes = [Size(access.kind, access.w, access.l)] if access else []
        sizes += amplifier_sizes(amplifier) if amplifier else []
        files = process_file(crossbar.process, sizes) if sizes else {}
        files["device.sub"] = model.dynamic if self.dynamic else model.frozen
        return files | (amplifier_files(amplifier, self.variation) if amplifier else {})

    def text(self) -> str:
        netlist = Netlist()
        for row in range(len(self.inputs)):
            self._add_cell(netlist, row)
            self._add_wires(netlist, row)
        netlist.V(METER[1:], self.source(len(self.inputs)), "sense", 0)
        parts = [section("Each row's cell and wire segments, from the far end to the sense node", netlist)]
        if self.crossbar.sense:
            parts += [rails(self.crossbar.process), AMPLIFIER]
        return "\n".join(parts)

    def driver(self, row: int) -> str:
        """Where the read voltage for this row's cell is applied."""
        return "bit" if self.crossbar.drive == "gates" else self.inputs[row]

    def top(self, row: int) -> str:
        """The driven end of a cell."""
        return f"bench_top{row}" if self.crossbar.wire and row < len(self.inputs) else self.driver(row)

    def source(self, row: int) -> str:
        """Where a cell meets the sense line."""
        return f"bench_line{row}" if self.crossbar.wire and row < len(self.inputs) else "bench_end"

    def drain(self, row: int) -> str:
        """The other end of a cell's device."""
        return f"bench_drain{row}" if self.crossbar.access else self.source(row)

    @staticmethod
    def device_name(row: int) -> str:
        return f"bench_device{row}"

    def _word(self, row: int) -> str:
        return self.inputs[row] if self.crossbar.drive == "gates" else "word"

    def _add_cell(self, netlist: Netlist, row: int) -> None:
        crossbar, ends = self.crossbar, (self.top(row), self.drain(row))
        add_device(netlist, self.device_name(row), ends, crossbar.device, self.state, self.variation)
        if access := crossbar.access:
            name = f"bench_access{row}"
            shift = self.variation.threshold(crossbar.process, name, access.w * access.l)
            values = {"w": number(access.w), "l": number(access.l), "dvt": number(shift)}
            netlist.X(name, access.kind, self.drain(row), self._word(row), self.source(row), 0, **values)

    def _add_wires(self, netlist: Netlist, row: int) -> None:
        if wire := self.crossbar.wire:
            towards_driver = self.top(row + 1) if self.crossbar.drive == "gates" else self.driver(row)
            netlist.R(f"bench_top{row}", self.top(row), towards_driver, number(wire))
            netlist.R(f"bench_line{row}", self.source(row), self.source(row + 1), number(wire))
        lines = {"top": self.top(row), "line": self.source(row)}
        lines |= {"word": self._word(row)} if self.crossbar.access else {}
        for name, node in lines.items() if self.wire_capacitance else ():
            netlist.C(f"bench_{name}{row}", node, 0, number(self.wire_capacitance))
