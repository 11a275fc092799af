"""The `threshold` and `firing` tests."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from cosim.benches.plan import Axis, Outcome, Panel, Plan, Trace
from cosim.calibration.states import state_map
from cosim.circuits.deck import Deck
from cosim.circuits.neuron import SUPPLIES, TRANSIENT_OPTIONS, neuron_files, neuron_sizes, neuron_supplies
from cosim.circuits.parts import DC_OPTIONS, heading, number, process_file
from cosim.circuits.probing import CONDUCTANCE_VOLTAGE
from cosim.circuits.variation import Variation
from cosim.design import Neuron, format_quantity
from cosim.design.benches.neuron import Firing, Threshold
from cosim.spice import Solution
from cosim.spice.analysis import running_integral

START, EDGE = 10e-9, 1e-9  # of each stimulus
QUIET = 5e-9  # Levels are read this long before an edge of the output, clear of its feedthrough.
TIME = Axis("Time", "s")

BENCH_PARTS = """\
* The neuron's threshold and comparator, between fires
.subckt comparison membrane threshold trip read low vdd vss state=0
Xthreshold threshold vss vdd read low vdd vss pcm_threshold state={state}
Xcomparator membrane threshold trip vdd vss comparator
.ends comparison
"""


def plan_threshold(test: Threshold, neuron: Neuron, variation: Variation) -> Plan:
    states = _states(neuron, np.geomspace(neuron.device.g_min, neuron.device.g_max, test.points))

    def comparison(k: int) -> str:
        return f"X{k} membrane{k} threshold{k} trip{k} read low vdd vss comparison state={number(states[k])}"

    steady, probes = [BENCH_PARTS], []
    for k, state in enumerate(states):
        steady.append(
            f"* Point {k}. E{k} moves the membrane to where the comparator's output is between the rails.\n"
            f"{comparison(k)}\nE{k} membrane{k} threshold{k} 0 trip{k} 0.1\n"
            f"* A copy of the device gives its conductance\nVbare{k} bare{k} 0 {CONDUCTANCE_VOLTAGE}\n"
            f"Xbare{k} bare{k} 0 homeostatic_device state={number(state)}\n"
        )
        probes += [f"v(membrane{k})", f"v(threshold{k})", f"v(trip{k})", f"i(vbare{k})"]
    ends = (0, test.points - 1)
    stepped = [BENCH_PARTS, f"Vstep step 0 pwl(0 0 {number(START)} 0 {number(START + EDGE)} 1)\n"]
    for k in ends:
        step = f"B{k} membrane{k} 0 v=v(step)*(v(threshold{k})+{number(test.overdrive)})"
        stepped.append(
            f"* Point {k}, with the membrane stepping past the threshold\n{comparison(k)}\n{step}\n"
        )
    waves = [f"v({node}{k})" for k in ends for node in ("membrane", "threshold", "trip")]
    deck = _deck_builder(neuron, variation)
    decks = [
        deck("trip", "Trip points", steady, "op", probes),
        deck("delay", "Comparator delay", stepped, _transient(test.duration), waves),
    ]
    return Plan(decks, partial(_evaluate_threshold, test, neuron))


def plan_firing(test: Firing, neuron: Neuron, variation: Variation) -> Plan:
    (state,), rail = _states(neuron, np.array([neuron.device.g_min])), neuron.process.supply / 2
    release = f"0 {number(rail)} {number(START)} {number(rail)} {number(START + EDGE)} {number(-rail)}"
    body = (
        f"Xneuron in out inhibit read low vdd vss neuron state={number(state)}\n\n"
        f"* A constant input, integrated once `inhibit` falls\n"
        f"Iinput in 0 {number(test.current)}\nVinhibit inhibit 0 pwl({release})\n"
    )
    nodes = ["out", *(f"xneuron.{node}" for node in ("membrane", "threshold", "set"))]
    probes = [*(f"v({node})" for node in nodes), *(f"i({source})" for source in SUPPLIES)]
    probes += ["v(vdd)", "v(vss)", "v(read)", "v(low)"]
    deck = _deck_builder(neuron, variation)("firing", "Firing", [body], _transient(test.duration), probes)
    return Plan([deck], _evaluate_firing)


def _deck_builder(neuron: Neuron, variation: Variation) -> Callable[..., Deck]:
    includes = process_file(neuron.process, neuron_sizes(neuron)) | neuron_files(neuron, variation)

    def deck(name: str, title: str, body: list[str], analysis: str, probes: list[str]) -> Deck:
        options = DC_OPTIONS if analysis == "op" else TRANSIENT_OPTIONS
        top = heading(f"{title} of the {neuron.title}", neuron.process, includes, options)
        return Deck(name, "\n".join([top, neuron_supplies(neuron), *body]), includes, analysis, tuple(probes))

    return deck


def _states(neuron: Neuron, conductances: np.ndarray) -> np.ndarray:
    device = neuron.device
    return state_map(device, neuron.process, device.g_min, device.g_max)(conductances)


def _transient(duration: float) -> str:
    return f"tran {number(duration / 200)} {number(START + duration)}"


def edges(time: np.ndarray, wave: np.ndarray) -> np.ndarray:
    """When a wave rises through 0 V, which is halfway between the rails."""
    at = np.flatnonzero((wave[:-1] <= 0) & (wave[1:] > 0))
    return np.asarray(time[at] - wave[at] * np.diff(time)[at] / np.diff(wave)[at])


def _evaluate_threshold(test: Threshold, neuron: Neuron, solutions: Sequence[Solution]) -> Outcome:
    steady, stepped = solutions

    def each(probe: str) -> np.ndarray:
        return np.array([steady[probe.format(k)][0] for k in range(test.points)])

    conductance, output = -each("i(vbare{})") / CONDUCTANCE_VOLTAGE, each("v(threshold{})")
    formula = neuron.threshold(1) * conductance
    balanced = np.abs(each("v(trip{})")) < 0.98 * neuron.process.supply / 2
    trip = np.where(balanced, each("v(membrane{})"), np.nan)
    delays, responses = [], []
    for k in (0, test.points - 1):
        wave = stepped[f"v(trip{k})"]
        rises = edges(stepped.scale, wave)
        delays.append(rises[0] - START - EDGE / 2 if len(rises) and wave[0] < 0 else math.nan)
        responses.append(Trace(f"at {format_quantity(conductance[k], 'S', 3)}", stepped.scale, wave))
    measures = {
        "threshold_error": np.abs(trip / formula - 1).max(),
        "amplifier_error": np.abs(output / formula - 1).max(),
        "comparator_offset": np.abs(trip - output).max(),
        "comparator_delay": np.max(delays),
        "threshold_min": trip[0],
        "threshold_max": trip[-1],
    }
    siemens = Axis("PCM conductance", "S")
    law = [Trace("-R_L G V_read", conductance, formula, "dashed"), Trace("trip", conductance, trip, "points")]
    named = {"trip point": trip, "amplifier output": output}
    errors = [Trace(label, conductance, volts / formula - 1) for label, volts in named.items()]
    panels = [
        Panel("Threshold", siemens, Axis("Threshold", "V"), law),
        Panel("Error against the formula", siemens, Axis("Error", "%"), errors),
        Panel("Comparator after a step", TIME, Axis("Output", "V"), responses),
    ]
    return Outcome(measures, panels)


def _evaluate_firing(solutions: Sequence[Solution]) -> Outcome:
    (waves,) = solutions
    time, out = waves.scale, waves["v(out)"]
    membrane, threshold, pulse = (waves[f"v(xneuron.{node})"] for node in ("membrane", "threshold", "set"))
    fires = edges(time, out)
    intervals, levels = np.diff(fires), np.interp(fires - QUIET, time, threshold)
    measures = dict.fromkeys(Firing.MEASURES, math.nan) | {"fires": len(fires)}
    if widths := [end - start for start, end in zip(edges(time, pulse), edges(time, -pulse), strict=False)]:
        measures["pulse_width"] = np.mean(widths)
    if len(releases := edges(time, -out)):
        measures["reset_level"] = np.abs(np.interp(releases - QUIET, time, membrane)).max()
    if len(fires) > 1:
        energy = np.interp(fires, time, running_integral(_supplied_power(waves), time))
        measures |= {
            "first_interval": intervals[0],
            "last_interval": intervals[-1],
            "slowing": intervals[-1] / intervals[0],
            "threshold_rise": levels[-1] - levels[0],
            "least_step": np.diff(levels).min(),
            "energy_per_fire": np.diff(energy).mean(),
        }
    volts, spikes = Axis("Voltage", "V"), [Trace("out", time, out), Trace("set pulse", time, pulse)]
    race = [Trace("membrane", time, membrane), Trace("threshold", time, threshold)]
    slowing = Trace("interval", fires[1:], intervals, "points")
    panels = [
        Panel("Membrane and threshold", TIME, volts, race),
        Panel("Fires", TIME, volts, spikes),
        Panel("Time since the previous fire", TIME, Axis("Interval", "s"), [slowing]),
    ]
    return Outcome(measures, panels)


def _supplied_power(waves: Solution) -> np.ndarray:
    volts = {node: 0 if node == "0" else waves[f"v({node})"] for pair in SUPPLIES.values() for node in pair}
    return np.sum([(volts[b] - volts[a]) * waves[f"i({name})"] for name, (a, b) in SUPPLIES.items()], axis=0)
