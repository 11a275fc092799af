"""Decks that measure single devices and cells, for calibration."""

import numpy as np
from PySpice.Spice.Netlist import Netlist

from cosim.circuits.deck import Deck
from cosim.circuits.parts import cell_files, memory_file, number, section, stepped_deck, stepped_source
from cosim.design import Crossbar, Device, Process

CONDUCTANCE_VOLTAGE = 0.1


def device_deck(device: Device, process: Process, states: np.ndarray) -> Deck:
    """One bare device in each state, at the voltage that defines conductance. Probes are their currents."""
    netlist = Netlist()
    netlist.V("top", "top", 0, CONDUCTANCE_VOLTAGE)
    for index, state in enumerate(states):
        netlist.X(index, "memory", "top", f"bottom{index}", 0, state=number(state))
        netlist.V(f"meter{index}", f"bottom{index}", 0, 0)
    return stepped_deck(
        "device_states",
        f"The conductance of device {device.name} against its state",
        process,
        memory_file(device),
        [section("A device in each state", netlist)],
        (f"i(vmeter{index})" for index in range(len(states))),
        steps=1,
    )


def cell_deck(
    crossbar: Crossbar, states: np.ndarray, top: np.ndarray, sense: np.ndarray, selected: bool
) -> Deck:
    """One cell in each state, stepped through pairs of voltages. Probes are the currents into the sense line."""
    netlist = Netlist()
    netlist.V("word", "word", 0, number(crossbar.process.supply * selected))
    stepped_source(netlist, "top", "top", top)
    stepped_source(netlist, "sense", "sense", sense)
    for index, state in enumerate(states):
        netlist.X(index, "cell", "top", f"sense{index}", "word", 0, state=number(state))
        netlist.V(f"meter{index}", f"sense{index}", "sense", 0)
    return stepped_deck(
        "cell_currents",
        f"The current of a cell of crossbar {crossbar.name}",
        crossbar.process,
        cell_files(crossbar),
        [section("A cell in each state", netlist)],
        (f"i(vmeter{index})" for index in range(len(states))),
        steps=len(top),
    )
