"""The `stimulus` test: the user's file on a block. ngspice takes the measures."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from cosim.benches.column import TIME, TRANSIENT_OPTIONS, state_at
from cosim.benches.plan import Axis, Outcome, Panel, Plan, Trace
from cosim.circuits import subjects
from cosim.circuits.column import ColumnCircuit
from cosim.circuits.deck import Deck
from cosim.circuits.parts import DC_OPTIONS, heading
from cosim.circuits.variation import Variation
from cosim.design import Amplifier, Crossbar, Device, Neuron
from cosim.design.benches.stimulus import OwnStimulus
from cosim.design.benches.stimulus_units import probe_dimension, unit_of
from cosim.design.units import UNITS
from cosim.models.spice.flatten import comment_text
from cosim.models.spice.measures import Probe
from cosim.models.spice.stimulus import Stimulus
from cosim.spice import Solution

Hardware = Device | Crossbar | Amplifier | Neuron

MOST_PANELS = 12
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
    options = TRANSIENT_OPTIONS if stimulus.analysis.kind == "tran" else DC_OPTIONS
    title = f"{comment_text(test.file.name)} on the {block.title}"
    top = heading(title, test.process_of(block), subject.files, options)
    text = "\n".join(
        [top, subject.text(stimulus.connected_nodes(), stimulus.read_nodes()), *stimulus.lines()]
    )
    vectors = tuple(dict.fromkeys(map(stimulus.vector, stimulus.probes)))
    deck = Deck("stimulus", text, subject.files, stimulus.analysis.command, vectors, tuple(test.measures()))
    return Plan([deck], partial(_evaluate, test, stimulus))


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
