"""ngspice runs the device as its block gives it, at points of the fitted curves."""

from collections.abc import Callable, Sequence

import numpy as np
from PySpice.Spice.Netlist import Netlist

from cosim.calibration.probes import probe_values
from cosim.circuits.deck import Deck
from cosim.circuits.parts import heading, memory_file, number, section, stepped_deck
from cosim.circuits.probing import CONDUCTANCE_VOLTAGE, device_deck
from cosim.circuits.pulses import Phase, corner_times, pacers, waveform
from cosim.circuits.variation import Variant
from cosim.circuits.written_cell import WrittenCell
from cosim.design import Crossbar, Device, Process
from cosim.design.pulse import Pulse
from cosim.spice import simulate

AUDITED_POINTS = 50
AUDITED_PULSES = 10
EDGE_STEPS = 8


def audit_currents(
    device: Device, process: Process, states: np.ndarray, volts: np.ndarray, amperes: np.ndarray
) -> float:
    """The worst error over the largest current, at points from the least current to the greatest."""
    picked = np.argsort(amperes)[np.unique(np.linspace(0, len(amperes) - 1, AUDITED_POINTS).astype(int))]
    netlist = Netlist()
    for at in picked:
        netlist.V(f"top{at}", f"top{at}", 0, number(volts[at]))
        netlist.X(at, "memory", f"top{at}", 0, 0, state=number(states[at]))
    sections, probes = [section("A device at each point", netlist)], [f"i(vtop{at})" for at in picked]
    deck = stepped_deck("fit_audit", "A fitted device", process, memory_file(device), sections, probes, 1)
    return float(np.abs(probe_values(simulate(deck))[0] + amperes[picked]).max() / np.abs(amperes).max())


def audit_ramp(
    device: Device, process: Process, pulse: Pulse, starts: np.ndarray, after: Callable[[int], np.ndarray]
) -> float:
    """The worst error of what pulses do from each state, over the largest change.

    `after` gives the fitted conductances after that many pulses.
    """
    states = _pulsed(device, process, [pulse] * AUDITED_PULSES, starts)
    found = probe_values(simulate(device_deck(device, process, states)))[0] / CONDUCTANCE_VOLTAGE
    expected = after(AUDITED_PULSES)
    return float(np.abs(found - expected).max() / np.abs(expected - after(0)).max())


def _pulsed(device: Device, process: Process, pulses: Sequence[Pulse], starts: np.ndarray) -> np.ndarray:
    """The first states of bare devices after the pulses."""
    model, edge, netlist = device.compile(), pulses[0].edge, Netlist()
    phases = [rest := Phase(edge, edge, None)]
    for pulse in pulses:
        phases += [Phase(edge, pulse.width, None, pulse.amplitude), rest]
    corners = corner_times(phases)
    netlist.V("write", "write", 0, waveform(phases, [phase.write for phase in phases]))
    on_edges = corners[1:, :1] - edge * np.arange(1, EDGE_STEPS) / EDGE_STEPS
    for index, stops in enumerate(pacers(phases, on_edges.ravel())):
        netlist.V(f"pace{index}", f"pace{index}", 0, stops)
    for at, start in enumerate(starts):
        ports = ("0", "0", "write") if model.gated else ("write", "0")
        netlist.X(at, model.name, *ports, state0=number(start))
    cell, stop = WrittenCell(Crossbar(device=device, process=process), None, Variant(0, 1)), corners[-1, 1]
    files, step = {"device.sub": model.dynamic}, stop / (20 * len(pulses))
    title = heading("A fitted device under pulses", process, files, cell.options(edge, stop, step))
    probes = tuple(f"v(x{at}.{model.state_node(0)})" for at in range(len(starts)))
    analysis = f"tran {edge:.6g} {stop:.15g} 0 {step:.6g}"
    text = f"{title}\n{section('A device in each state', netlist)}"
    return probe_values(simulate(Deck("fit_audit", text, files, analysis, probes)))[-1]
