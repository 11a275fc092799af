"""The `stimulus` test: the user's file on a block. ngspice takes the measures."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySpice.Spice.Netlist import Netlist

from cosim.benches.column import TIME, TRANSIENT_OPTIONS, state_at
from cosim.benches.plan import Axis, Outcome, Panel, Plan, Trace
from cosim.circuits import subjects
from cosim.circuits.column import ColumnCircuit
from cosim.circuits.deck import Deck
from cosim.circuits.parts import DC_OPTIONS, heading, section
from cosim.circuits.pulses import Phase, pacers
from cosim.circuits.variation import Variation
from cosim.design import Amplifier, Crossbar, Device, Neuron
from cosim.design.benches.stimulus import OwnStimulus
from cosim.design.benches.stimulus_units import probe_dimension, unit_of
from cosim.design.units import UNITS
from cosim.errors import SimulatorError
from cosim.models.spice.analyses import SAME_TIME
from cosim.models.spice.flatten import comment_text
from cosim.models.spice.measures import Probe
from cosim.models.spice.stimulus import Stimulus
from cosim.spice import Solution

type Hardware = Device | Crossbar | Amplifier | Neuron

MOST_PANELS = 12
MERGED = 1e-5  # of the shortest time between corners
CORNER_TOLERANCE = 0.1  # of the time to the nearest other corner
AC_PARTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "": np.real,
    "r": np.real,
    "i": np.imag,
    "m": np.abs,
    "p": partial(np.angle, deg=True),
    "db": lambda values: 20 * np.log10(np.abs(values) + 1e-300),
}


def plan_stimulus(test: OwnStimulus, block: Hardware, variation: Variation) -> Plan:
    stimulus, subject = test.resolved(block), _subject(test, block, variation)
    options, pacing = _pacing(stimulus) if stimulus.analysis.kind == "tran" else (DC_OPTIONS, [])
    title = f"{comment_text(test.file.name)} on the {block.title}"
    top = heading(title, test.process_of(block), subject.files, options)
    circuit = subject.text(stimulus.connected_nodes(), stimulus.read_nodes())
    text = "\n".join([top, circuit, *pacing, *stimulus.lines()])
    vectors = tuple(dict.fromkeys(map(stimulus.vector, stimulus.probes)))
    deck = Deck("stimulus", text, subject.files, stimulus.analysis.command, vectors, tuple(test.measures()))
    return Plan([deck], partial(_evaluate, test, stimulus))


def _stops(stimulus: Stimulus) -> np.ndarray:
    times = np.unique([0.0, *stimulus.marks, stimulus.analysis.stop])
    return times[np.r_[True, np.diff(times) > SAME_TIME * times[1:]]]


def _require_stops(stimulus: Stimulus, time: np.ndarray) -> None:
    """A transient that stepped over a corner did not apply the stimulus."""
    stops = _stops(stimulus)
    gaps = np.diff(stops)
    inner, reach = (
        stops[1:-1],
        CORNER_TOLERANCE * np.maximum(np.minimum(gaps[:-1], gaps[1:]), 1e-10 * stops[1:-1]),
    )
    missed = (np.searchsorted(time, inner - reach) == np.searchsorted(time, inner + reach)) & (
        inner > time[0]
    )
    if missed.any():
        raise SimulatorError(
            f"ngspice stepped over the stimulus's corner at {inner[missed][0]:g} s.\n"
            "Give .tran a shorter longest step, or the waveform longer edges."
        )


def _pacing(stimulus: Stimulus) -> tuple[str, list[str]]:
    """The options, and the idle sources, with which a transient stops at each of its marks."""
    gaps = np.diff(_stops(stimulus))
    lengths = np.r_[0, gaps, [gaps[-1]] * (1 - len(gaps) % 2)].reshape(-1, 2)
    netlist = Netlist()
    for index, corners in enumerate(pacers([Phase(edge, hold, None) for edge, hold in lengths])):
        netlist.V(f"bench_pace{index}", f"bench_pace{index}", 0, corners)
    comment = "These drive nothing. They make ngspice stop at each corner, and at each end of a window"
    # ngspice merges corners that are closer than minbreak, which by default grows with the longest step.
    return f"{TRANSIENT_OPTIONS} minbreak={gaps.min() * MERGED:.3g}", [section(comment, netlist)]


def _subject(test: OwnStimulus, block: Hardware, variation: Variation) -> subjects.Subject:
    if isinstance(block, Amplifier):
        return subjects.amplifier_subject(block, variation)
    device = block if isinstance(block, Device) else block.device
    state = state_at(device, test.process_of(block), test.conductance or device.g_min)
    if isinstance(block, Device):
        return subjects.device_subject(block, state, variation)
    if isinstance(block, Neuron):
        return subjects.neuron_subject(block, state, variation)
    inputs = [f"in{row}" for row in range(test.rows)]
    column = ColumnCircuit(block, inputs, state, test.wire_capacitance, variation, dynamic=True)
    return subjects.column_subject(column)


def _evaluate(test: OwnStimulus, stimulus: Stimulus, solutions: Sequence[Solution]) -> Outcome:
    (solution,) = solutions
    if stimulus.analysis.kind == "tran":
        _require_stops(stimulus, solution.scale)
    measures: dict[str, float] = {}
    for line in stimulus.measures:
        # ngspice gives 0 for a window with too few points.
        low, high = line.window or (-math.inf, math.inf)
        empty = np.count_nonzero((low <= solution.scale) & (solution.scale <= high)) < 2
        failed = empty or any(math.isnan(measures[name]) for name in line.needs)
        measures[line.name] = math.nan if failed else solution.measures[line.name]
    return Outcome(measures, _panels(test, stimulus, solution))


def _panels(test: OwnStimulus, stimulus: Stimulus, solution: Solution) -> list[Panel]:
    """A panel for each probe, since their sizes can differ by decades."""
    analysis = stimulus.analysis
    scale = Axis(analysis.source, test.scale_unit) if analysis.source else TIME
    if analysis.kind == "ac":
        scale = Axis("Frequency", "Hz", log="lin" not in analysis.command)

    def panel(probe: Probe) -> Panel:
        unit = unit_of(probe_dimension(probe))
        trace = Trace(probe.label, solution.scale, AC_PARTS[probe.part](solution[stimulus.vector(probe)]))
        return Panel(probe.label[:50], scale, Axis(UNITS[unit].noun.split()[-1].capitalize(), unit), [trace])

    return [panel(probe) for probe in stimulus.probes[:MOST_PANELS]]
