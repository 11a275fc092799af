"""Decks that program cells with a crossbar's pulses, and that measure a device while it waits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PySpice.Spice.Netlist import Netlist

from cosim.circuits.deck import Deck
from cosim.circuits.parts import heading, number, section
from cosim.circuits.pulses import Phase, corner_times, pacers, waveform
from cosim.circuits.written_cell import WrittenCell, state_probe
from cosim.design import Crossbar

FEWEST_STEPS = 20
# ngspice judges its time step by a state's size, not by a pulse's far smaller change, which it then misses by
# some 4 %. So it is also made to stop where a pulse's edges pass these shares of the amplitude.
EDGE_STOPS = np.array([0.6, 0.75, 0.875])


def programming_phases(
    crossbar: Crossbar, samples: Iterable[tuple[int, float]], selected: bool = True
) -> list[Phase]:
    """For each (pulses, seconds): that many set pulses (reset if below 0), and a wait for the rest."""
    lead = min(pulse.edge for pulse in crossbar.pulses.values())
    phases = [Phase(lead, lead, None)]
    for count, seconds in samples:
        pulse = crossbar.pulses["set" if count > 0 else "reset"]
        edge, word = pulse.edge, (pulse.word or crossbar.process.supply) if selected else None
        armed, firing = Phase(edge, edge, word), Phase(edge, pulse.width, word, pulse.amplitude)
        resting = Phase(edge, crossbar.pulse_slot - pulse.width - 6 * edge, None)
        phases += [armed, firing, armed, resting] * abs(count)
        wait = max(seconds - abs(count) * crossbar.pulse_slot, 0)
        phases[-1] = replace(phases[-1], hold=phases[-1].hold + wait)
    return phases


@dataclass(frozen=True)
class Programming:
    """Like cells under the same phases, each from its own `starts[cell, state]`."""

    cell: WrittenCell
    starts: np.ndarray
    phases: Sequence[Phase]

    @cached_property
    def levels(self) -> dict[str, list[float]]:
        """A well lies below both kinds of pulse, whichever these phases hold."""
        every = [Phase(1, 1, None, pulse.amplitude) for pulse in self.cell.crossbar.pulses.values()]
        return {
            line: levels[len(every) :] for line, levels in self.cell.levels([*every, *self.phases]).items()
        }

    @cached_property
    def switched_lines(self) -> list[str]:
        return [line for line, levels in self.levels.items() if len(set(levels)) > 1]

    def state_probes(self, at: int) -> list[str]:
        return [state_probe(state, f"xcell{at}") for state in range(self.starts.shape[1])]

    def current_probe(self, at: int, line: str) -> str:
        return f"i(v{line}{at})"

    def _edge_stops(self) -> np.ndarray:
        firing = np.array([bool(phase.write) for phase in self.phases])
        top = corner_times(self.phases)[firing]
        lead = np.outer(np.array([phase.edge for phase in self.phases])[firing], 1 - EDGE_STOPS)
        return np.r_[(top[:, :1] - lead).ravel(), (top[:, 1:] + lead).ravel()]

    def deck(self, name: str) -> Deck:
        drivers, cells, crossbar, switched = Netlist(), Netlist(), self.cell.crossbar, self.switched_lines
        for line, levels in self.levels.items():
            drivers.V(line, line, 0, waveform(self.phases, levels))
        for index, corners in enumerate(pacers(self.phases, self._edge_stops())):
            drivers.V(f"pace{index}", f"pace{index}", 0, corners)
        probes, conditions = (
            [f"v({line})" for line in switched],
            [f".param start={number(self.starts[0, 0])}"],
        )
        for at, states in enumerate(self.starts):
            for line in switched:
                cells.V(f"{line}{at}", line, f"{line}{at}", 0)
            cells.X(
                f"cell{at}", "cell", *(f"{line}{at}" if line in switched else line for line in self.levels)
            )
            pairs = zip(self.state_probes(at), states, strict=True)
            conditions.append(".ic " + " ".join(f"{probe}={state:.15g}" for probe, state in pairs))
            probes += [*self.state_probes(at), *(self.current_probe(at, line) for line in switched)]
        shortest = min(min(phase.edge, phase.hold) for phase in self.phases)
        stop = corner_times(self.phases)[-1, 1]
        options = self.cell.options(shortest, stop, stop / FEWEST_STEPS)
        sections = [
            heading(f"Programming cells of {crossbar.title}", crossbar.process, self.cell.files, options),
            section("The lines. Vpace drives nothing, and makes ngspice stop at every corner", drivers),
            section("The cells, each with a meter on every line that switches", cells),
            "* Their states at the start",
            *conditions,
        ]
        analysis = f"tran {shortest:.6g} {stop:.15g} 0 {stop / FEWEST_STEPS:.6g}"
        return Deck(name, "\n".join(sections), self.cell.files, analysis, tuple(probes))


def pinned_deck(cell: WrittenCell, points: Sequence[int], volts: float) -> Deck:
    """Sweeps the states of the bare device over their ranges, the first fastest.

    The probes are its current, and then each state's rate.
    """
    model, netlist, sweeps = cell.model, Netlist(), []
    drawn = {
        name: number(value)
        for name, value in cell.variation.parameters(cell.crossbar.device, "memory").items()
    }
    netlist.V("top", "top", 0, number(volts))
    netlist.X("device", model.name, "top", "bottom", *["0"] * model.gated, pinned=1, **drawn)
    netlist.V("meter", "bottom", 0, 0)
    for index, (state, count) in enumerate(zip(model.states, points, strict=True)):
        netlist.V(f"pin{index}", f"xdevice.{model.state_node(index)}", 0, number(state.low))
        sweeps.append(f"vpin{index} {state.low!r} {state.high!r} {(state.high - state.low) / (count - 1)!r}")
    files = {"device.sub": cell.files["device.sub"]}
    title = heading(f"The {cell.crossbar.device.title} with its states held", cell.crossbar.process, files)
    probes = ("i(vmeter)", *(f"i(vpin{index})" for index in range(len(points))))
    return Deck(
        "device_rates", f"{title}\n{section('The device', netlist)}", files, f"dc {' '.join(sweeps)}", probes
    )
