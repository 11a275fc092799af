"""The `amplifier_ac` test: loop gain, transimpedance, noise and operating point."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from cosim.benches.plan import Axis, Outcome, Panel, Plan, Trace
from cosim.circuits.amplifier import amplifier_files, amplifier_sizes, rails
from cosim.circuits.deck import Deck
from cosim.circuits.parts import heading, number, process_file
from cosim.circuits.variation import Variation
from cosim.design import Amplifier, format_quantity
from cosim.design.benches.amplifier import AmplifierAc
from cosim.spice import Solution

# The input at each operating point, as a share of full scale.
LEVELS = {"idle": 0, "sinking": 1, "sourcing": -1}
FREQUENCIES = "dec 30 1 10g"

LOOP = """\
* The amplifier with its loop cut at the op-amp's input. Vcut closes it again, so the bias is the true one.
.subckt cut_loop sense minus out vdd vss volts=0 amperes=0
Xopamp 0 minus out vdd vss opamp
Xfeedback sense out feedback
Vcut minus sense dc 0 ac {volts}
Iinject 0 sense dc 0 ac {amperes}
.ends cut_loop
"""


def plan_amplifier_ac(test: AmplifierAc, amplifier: Amplifier, variation: Variation) -> Plan:
    process = amplifier.process
    includes = process_file(process, amplifier_sizes(amplifier)) | amplifier_files(amplifier, variation)

    def deck(name: str, title: str, body: list[str], analysis: str, probes: list[str]) -> Deck:
        top = heading(f"{title} of the {amplifier.title}", process, includes)
        return Deck(name, "\n".join([top, rails(process), *body]), includes, analysis, tuple(probes))

    def column(name: str, share: float) -> str:
        return (
            f"I{name} 0 sense_{name} dc {number(share * test.full_scale(amplifier))} ac 0\n"
            f"Rcolumn_{name} sense_{name} 0 {number(test.column_resistance)}\n"
            f"Ccolumn_{name} sense_{name} 0 {number(test.column_capacitance)}\n"
            f"Cload_{name} out_{name} 0 {number(test.load)}\n"
        )

    loops, loop_probes, biased, bias_probes = [LOOP], [], [], []
    for level, share in LEVELS.items():
        for injected in ("volts", "amperes"):
            name = f"{level}_{injected}"
            cut = f"X{name} sense_{name} minus_{name} out_{name} vdd vss cut_loop {injected}=1"
            loops.append(f"* {level.capitalize()}, with {injected} injected\n{cut}\n{column(name, share)}")
            loop_probes += [f"v(sense_{name})", f"v(minus_{name})", f"v(out_{name})", f"i(v.x{name}.vcut)"]
        meters = f"Vdd_{level} vdd_{level} vdd 0\nVss_{level} vss_{level} vss 0"
        whole = f"X{level} sense_{level} out_{level} vdd_{level} vss_{level} transimpedance"
        biased.append(f"* {level.capitalize()}\n{whole}\n{meters}\n{column(level, share)}")
        bias_probes += [f"v(sense_{level})", f"v(out_{level})", f"i(vdd_{level})", f"i(vss_{level})"]
    noise = f"noise v(out_idle) iidle {FREQUENCIES}"
    decks = [
        deck("loop", "Loop gain", loops, f"ac {FREQUENCIES}", loop_probes),
        deck("bias", "Operating points", biased, "op", bias_probes),
        deck("noise", "Noise", [biased[0].replace("ac 0", "ac 1")], noise, ["onoise_spectrum"]),
    ]
    return Plan(decks, partial(_evaluate, test, amplifier))


def loop_gain(ac: Solution, level: str) -> np.ndarray:
    """T = (y12 + y21) / (y11 + y22) of the two-port between the sides of the cut (Tian's method).

    One injection alone would be right only where one side's impedance is far above the other's.
    """
    by_volts, by_amperes = (ac[f"v(sense_{level}_{kind})"] for kind in ("volts", "amperes"))
    in_by_volts, in_by_amperes = (-ac[f"i(v.x{level}_{kind}.vcut)"] for kind in ("volts", "amperes"))
    returned = in_by_amperes - by_volts - 2 * (in_by_volts * by_amperes - in_by_amperes * by_volts)
    return np.asarray(returned / (1 - returned))


def stability(frequency: np.ndarray, loop: np.ndarray) -> tuple[float, float]:
    """The first crossover and the least phase margin. Both are NaN unless the loop regulates at DC."""
    level = _decibels(loop)
    if loop[0].real <= 0 or level[0] <= 0 or level[-1] >= 0:
        return math.nan, math.nan
    crossover = 10 ** _at_zeros(level, np.log10(frequency))[0]
    return crossover, 180 - np.abs(_at_zeros(level, _degrees(loop))).max()


def _bandwidth(frequency: np.ndarray, response: np.ndarray) -> float:
    corners = _at_zeros(_decibels(response / response[0] * math.sqrt(2)), np.log10(frequency))
    return 10 ** corners[0] if len(corners) else math.nan


def _at_zeros(curve: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`values` wherever `curve` changes sign."""
    at = np.flatnonzero((curve[:-1] > 0) != (curve[1:] > 0))
    return np.asarray(values[at] + np.diff(values)[at] * curve[at] / -np.diff(curve)[at])


def _decibels(ratio: np.ndarray) -> np.ndarray:
    return np.asarray(20 * np.log10(np.maximum(np.abs(ratio), 1e-30)))


def _degrees(ratio: np.ndarray) -> np.ndarray:
    return np.asarray(np.degrees(np.unwrap(np.angle(ratio))))


def _evaluate(test: AmplifierAc, amplifier: Amplifier, solutions: Sequence[Solution]) -> Outcome:
    ac, bias, noise = solutions
    frequency, current = ac.scale, test.full_scale(amplifier)
    loops = [loop_gain(ac, level) for level in LEVELS]
    responses = [ac[f"v(out_{level}_amperes)"] for level in LEVELS]
    gains = [ac[f"v(out_{level}_volts)"][0] / ac[f"v(minus_{level}_volts)"][0] for level in LEVELS]
    crossover, phase_margin = np.min([stability(frequency, loop) for loop in loops], axis=0)
    rail_currents = [bias[f"i(vss_{level})"][0] - bias[f"i(vdd_{level})"][0] for level in LEVELS]
    errors = [bias[f"v(out_{k})"][0] / (current * amplifier.feedback) + share for k, share in LEVELS.items()]
    density = noise["onoise_spectrum"].real
    measures = {
        "gain": _decibels(np.array(gains)).min(),
        "bandwidth": np.min([_bandwidth(frequency, response) for response in responses]),
        "crossover": crossover,
        "phase_margin": phase_margin,
        "noise": math.sqrt(np.trapezoid(density**2, noise.scale)),
        "power": max(rail_currents) * amplifier.process.supply / 2,
        "offset": abs(bias["v(sense_idle)"][0]),
        "output_error": np.abs(errors).max(),
    }
    labels = [f"input {format_quantity(share * current, 'A')}" for share in LEVELS.values()]
    hertz = Axis("Frequency", "Hz", log=True)

    def panel(title: str, axis: Axis, curves: Sequence[np.ndarray]) -> Panel:
        traces = [Trace(label, frequency, curve) for label, curve in zip(labels, curves, strict=True)]
        return Panel(title, hertz, axis, traces)

    per_root_hertz = Axis("Noise in 1 Hz", "V", log=True)
    panels = [
        panel("Loop gain", Axis("Magnitude", "dB"), [_decibels(loop) for loop in loops]),
        panel("Loop phase", Axis("Phase", "deg"), [_degrees(loop) for loop in loops]),
        panel("Transimpedance", Axis("Magnitude", "ohm", log=True), [np.abs(each) for each in responses]),
        Panel("Output noise", hertz, per_root_hertz, [Trace("output", noise.scale, density)]),
    ]
    return Outcome(measures, panels)
