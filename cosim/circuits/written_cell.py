"""One cell with its whole device model, under pulses and reads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from PySpice.Spice.Netlist import Netlist, SubCircuit

from cosim.circuits.deck import Deck
from cosim.circuits.parts import block_file, heading, number, process_file, section
from cosim.circuits.pulses import Phase, corner_times, pacers, waveform
from cosim.circuits.variation import Variation
from cosim.design import Crossbar
from cosim.design.pulse import DEFAULT_SELECTOR, ThickTransistor
from cosim.models import DeviceModel
from cosim.models.process import Size

# State equations need the tight truncation error. Gear's method does not ring after an edge.
OPTIONS = "method=gear trtol=1 gmin=1e-15"
RELTOL, ABSTOL, DEFAULT_CHGTOL = 1e-5, 1e-13, 1e-14
LONG_RUN = 1e4  # in lengths of its shortest edge
STATE_FLOOR = 1e-3  # of a state's range
_STORAGE = re.compile(r"^[cl]|\bddt\(", re.MULTILINE)  # what stores charge or flux in a subcircuit

CURRENT = "i(v.xcell.vmeter)"
TOP, BOTTOM = "v(xcell.top)", "v(xcell.drain)"


def state_probe(index: int, cell: str = "xcell") -> str:
    return f"v({cell}.xmemory.xdevice.{DeviceModel.state_node(index)})"


@dataclass(frozen=True)
class WrittenCell:
    """One fabricated cell of a crossbar. Every deck holds the same part, so decks can be compared.

    `transistor` passes the pulses: in place of the access transistor, or as a gated device's selector.
    """

    crossbar: Crossbar
    transistor: ThickTransistor | None
    variation: Variation

    @cached_property
    def model(self) -> DeviceModel:
        return self.crossbar.device.compile()

    @property
    def pulsed_lines(self) -> tuple[str, ...]:
        """The nodes that carry write pulses, each driven by a source `V<node>`."""
        return ("write",) if self.model.gated else ("bit", "source")

    def deck(self, name: str, title: str, state: float, phases: Sequence[Phase], steps: int) -> Deck:
        """A transient of at least `steps`, from the first state at `state` and any other at its lowest."""
        lines = self.levels(phases)
        drivers, cell, pacing = Netlist(), Netlist(), Netlist()
        for line, levels in lines.items():
            drivers.V(line, line, 0, waveform(phases, levels))
        cell.X("cell", "cell", *lines)
        for index, corners in enumerate(pacers(phases)):
            pacing.V(f"pace{index}", f"pace{index}", 0, corners)

        shortest = min(min(phase.edge, phase.hold) for phase in phases)
        stop = corner_times(phases)[-1, 1]
        options = self.options(shortest, stop, stop / steps)
        text = "\n".join(
            [
                heading(
                    f"A cell of {self.crossbar.title}: {title}", self.crossbar.process, self.files, options
                ),
                f"* The device's {self.model.states[0].name} at the start\n.param start={number(state)}\n",
                section("The lines", drivers),
                section("The cell", cell),
                section("These drive nothing. They make ngspice stop at every corner of the lines", pacing),
            ]
        )
        probes = [f"v({line})" for line in lines] + [f"i(v{line})" for line in self.pulsed_lines]
        probes += [CURRENT, TOP, BOTTOM, *map(state_probe, range(len(self.model.states)))]
        analysis = f"tran {shortest:.6g} {stop:.15g} 0 {stop / steps:.6g}"
        return Deck(name, text, self.files, analysis, tuple(probes))

    def applied(self, phases: Sequence[Phase]) -> list[float]:
        """The write voltage in each phase. A passive cell that is not selected gets half of each pulse."""
        passive = not (self.model.gated or self.crossbar.access)
        return [phase.write / (2 if passive and phase.word is None else 1) for phase in phases]

    def options(self, shortest_edge: float, stop: float, longest_step: float) -> str:
        # A larger chgtol spares ngspice from tracking femtofarads, and states near 0, to four digits. A long
        # run has no step short enough for that. Any other tracks them if the model has capacitors of its own.
        chgtol = DEFAULT_CHGTOL
        if stop > LONG_RUN * shortest_edge or len(_STORAGE.findall(self.model.dynamic)) == len(
            self.model.states
        ):
            chgtol = STATE_FLOOR * min(state.high - state.low for state in self.model.states)
        # Even when nothing moves, ngspice keeps step^3 below reltol * chgtol / abstol.
        abstol = min(ABSTOL, RELTOL * chgtol / longest_step**3)
        # It merges corners that are closer than minbreak, which by default grows with the longest step.
        limits = {"reltol": RELTOL, "abstol": abstol, "chgtol": chgtol, "minbreak": shortest_edge / 1e5}
        return " ".join([OPTIONS, *(f"{name}={value:.3g}" for name, value in limits.items())])

    def levels(self, phases: Sequence[Phase]) -> dict[str, list[float]]:
        """Each line's voltage in each phase, in the order of the cell's ports."""
        if self.model.gated:
            well = min(0.0, *(phase.write for phase in phases))
            return {
                "bit": [phase.read for phase in phases],
                "source": [0.0] * len(phases),
                "word": [self.crossbar.process.supply] * len(phases),
                "write": [phase.write for phase in phases],
                "select": [well if phase.word is None else phase.word for phase in phases],
                "well": [well] * len(phases),
            }
        writes = self.applied(phases)
        return {
            "bit": [max(write, 0) + phase.read for write, phase in zip(writes, phases, strict=True)],
            "source": [max(-write, 0) for write in writes],
            "word": [phase.word or 0.0 for phase in phases],
        }

    @cached_property
    def files(self) -> dict[str, str]:
        access, gated = self.crossbar.access, self.model.gated
        channels = {"access": access if gated else self.transistor or access}
        if gated:
            channels["selector"] = self.transistor or DEFAULT_SELECTOR
        sizes = {
            name: Size(channel.kind, channel.w, channel.l) for name, channel in channels.items() if channel
        }
        parts = [self._memory(), *(self._switch(name, sizes.get(name)) for name in channels)]
        return (
            (process_file(self.crossbar.process, sizes.values()) if sizes else {})
            | {"device.sub": self.model.dynamic, "cell_parts.sub": "\n".join(parts)}
            | block_file("cell_gated.sub" if gated else "cell_written.sub")
        )

    def _memory(self) -> str:
        ports = ["top", "bottom", *["gate"] * self.model.gated]
        states = {f"state{index}": number(state.low) for index, state in enumerate(self.model.states)}
        drawn = self.variation.parameters(self.crossbar.device, "memory")
        values = states | {"state0": "{start}"} | {name: number(value) for name, value in drawn.items()}
        memory = SubCircuit("memory", *ports)
        memory.X("device", self.model.name, *ports, **values)
        return section(f"The {self.crossbar.device.title}", memory)

    def _switch(self, name: str, size: Size | None) -> str:
        switch = SubCircuit(name, "d", "g", "s", "b")
        if not size:
            switch.V("wire", "d", "s", 0)
            return section("A passive cell has no access transistor", switch)
        shift = self.variation.threshold(self.crossbar.process, name, size.w * size.l)
        switch.X(
            "channel", size.kind, "d", "g", "s", "b", w=number(size.w), l=number(size.l), dvt=number(shift)
        )
        return section(f"The {name} transistor", switch)
