"""Decks that measure single devices, cells and amplifiers, for calibration."""

from dataclasses import replace

import numpy as np
from PySpice.Spice.Netlist import Netlist

from cosim.circuits.amplifier import amplifier_files, amplifier_sizes, rails
from cosim.circuits.deck import Deck
from cosim.circuits.parts import (
    RISE_ANALYSIS,
    cell_files,
    heading,
    memory_file,
    number,
    process_file,
    rising,
    section,
    stepped_deck,
    stepped_source,
)
from cosim.design import Amplifier, Crossbar, Device, Process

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
    """One cell in each state, stepped through pairs of voltages. Probes are the sense line's currents."""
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


def gate_deck(crossbar: Crossbar, states: np.ndarray, top: np.ndarray, sense: np.ndarray) -> Deck:
    """Selects one cell in each state, whose lines move meanwhile from rest to a pair of voltages.

    Probes are the currents into the word lines' sources, then those into the sense lines.
    """
    netlist = Netlist()
    for index, state in enumerate(states):
        ends = {"top": (crossbar.read, top[index]), "sense": (0, sense[index])}
        for line, (start, end) in (ends | {"word": (0, crossbar.process.supply)}).items():
            netlist.V(f"{line}{index}", f"{line}{index}", 0, rising(start, end))
        netlist.X(index, "cell", f"top{index}", f"sense{index}", f"word{index}", 0, state=number(state))
    deck = stepped_deck(
        "gate_charge",
        f"The charge on a gate of crossbar {crossbar.name}",
        crossbar.process,
        cell_files(crossbar),
        [section("A cell in each state", netlist)],
        (f"i(v{line}{index})" for line in ("word", "sense") for index in range(len(states))),
        steps=1,
    )
    return replace(deck, analysis=RISE_ANALYSIS)


def sense_deck(amplifier: Amplifier, reach: float, points: int) -> Deck:
    """Sweeps a source behind a resistor.

    Probes are the current into the amplifier, its input, its output, and the currents into its two rails.
    """
    netlist = Netlist()
    netlist.V("drive", "drive", 0, 0)
    netlist.R("column", "drive", "column", number(amplifier.feedback))
    netlist.V("meter", "column", "sense", 0)
    netlist.X("amplifier", "transimpedance", "sense", "out", "vdd", "vss")
    files = process_file(amplifier.process, amplifier_sizes(amplifier)) | amplifier_files(amplifier)
    title = heading(f"The transfer curve of amplifier {amplifier.name}", amplifier.process, files)
    text = "\n".join([title, rails(amplifier.process), section("The amplifier on a column", netlist)])
    sweep = f"dc vdrive {-reach!r} {reach!r} {2 * reach / (points - 1)!r}"
    probes = "i(vmeter)", "v(sense)", "v(out)", "i(vdd)", "i(vss)"
    return Deck("amplifier_transfer", text, files, sweep, probes)
