"""The `pulse_train` and `iv_loop` tests."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from cosim.benches.device_cell import CONDUCTANCE, TIME, Recording, Run, cell_plan, ratio, rise
from cosim.benches.plan import Axis, Outcome, Panel, Plan, Trace
from cosim.circuits.pulses import Phase, pulse_train, unselected
from cosim.circuits.variation import Variation
from cosim.circuits.written_cell import BOTTOM, TOP, WrittenCell
from cosim.design import Crossbar, Device, format_quantity
from cosim.design.benches.device_writes import IvLoop, PulseTrain

PULSE_NUMBER = Axis("Pulses")
LEAST_SWITCHING = (
    0.01  # a ramp that changes the conductance by less than this share has not switched the cell
)
LEAST_PLOTTED = 0.01  # of a ramp's amplitude, since the current's axis is logarithmic
LOOP_STEPS = 200


def plan_pulse_train(test: PulseTrain, crossbar: Crossbar, variation: Variation) -> Plan:
    supply, resets = crossbar.process.supply, [test.reset] * test.reset_pulses if test.reset else []
    phases = pulse_train([test.set] * test.set_pulses + resets, test.gap, supply)
    passed_by = unselected(phases)
    length = sum(phase.edge + phase.hold for phase in passed_by[1:-1])
    idle = [passed_by[0], Phase(test.set.edge, length - test.set.edge, None), passed_by[-1]]
    runs = {
        "selected": Run("set and reset pulses", 0, phases),
        "unselected": Run("the same pulses while it is not selected", 0.5, passed_by),
        "idle": Run("left alone for as long", 0.5, idle),
    }
    # The name of the run at each width and amplitude.
    curves = {(test.set.width, test.set.amplitude): "selected"}
    for width, amplitude in product(test.all_widths(), test.all_amplitudes()):
        if (width, amplitude) not in curves:
            name = curves[width, amplitude] = f"set{len(curves)}"
            title = f"set pulses of {format_quantity(amplitude, 'V')} for {format_quantity(width, 's')}"
            pulse = replace(test.set, amplitude=amplitude, width=width)
            runs[name] = Run(title, 0, pulse_train([pulse] * test.set_pulses, test.gap, supply))

    def evaluate(recordings: Mapping[str, Recording]) -> Outcome:
        sets = {pulse: recordings[name].reads()[: test.set_pulses + 1] for pulse, name in curves.items()}
        moved = rise(crossbar.device, recordings["idle"].reads(), recordings["unselected"].reads())[-1]
        measures = _train_measures(test, recordings["selected"]) | _gains(test, crossbar.device, sets)
        measures["unselected_change"] = abs(moved)
        return Outcome(measures, _train_panels(test, recordings, sets))

    return cell_plan(test, WrittenCell(crossbar, test.transistor, variation), runs, evaluate)


def _train_measures(test: PulseTrain, recording: Recording) -> dict[str, float]:
    reads, count = recording.reads(), test.set_pulses
    sets = reads[: count + 1]
    device = recording.cell.crossbar.device
    risen, steps = rise(device, reads[0], reads), rise(device, reads[:-1], reads[1:])
    chord = np.linspace(0, risen[count], count + 1)
    measures = {
        "pulses": recording.pulses_found(),
        "g_set": sets[-1],
        "set_ratio": ratio(sets[-1], sets[0]),
        "largest_step": steps[:count].max(),
        "smallest_step": steps[:count].min(),
        "nonlinearity": ratio(np.abs(risen[: count + 1] - chord).max(), risen[count]),
        "set_energy": recording.pulse_energies()[:count].mean(),
        "peak_current": np.abs(recording.current).max(),
    }
    if test.reset:
        measures["g_reset"] = reads[-1]
        measures["restored"] = ratio(risen[count] - risen[-1], risen[count])
        measures["largest_fall"] = -steps[count:].min()
    return measures


def _gains(
    test: PulseTrain, device: Device, sets: Mapping[tuple[float, float], np.ndarray]
) -> dict[str, float]:
    curves = np.array([[sets[w, a] for a in test.all_amplitudes()] for w in test.all_widths()])
    rises = rise(device, curves[..., :1], curves[..., 1:]).mean(axis=-1)
    rises[rises <= 0] = math.nan
    ratios = {"amplitude_gain": rises[:, 1:] / rises[:, :-1], "width_gain": rises[1:] / rises[:-1]}
    return {name: values.min() for name, values in ratios.items() if values.size}


def _train_panels(
    test: PulseTrain, recordings: Mapping[str, Recording], sets: Mapping[tuple[float, float], np.ndarray]
) -> list[Panel]:
    def counted(label: str, reads: np.ndarray, style: str = "line") -> Trace:
        return Trace(label, np.arange(len(reads)), reads, style)

    selected, passed_by = recordings["selected"], recordings["unselected"]
    panels = [
        Panel(
            f"Set pulses of {format_quantity(width, 's')}",
            PULSE_NUMBER,
            CONDUCTANCE,
            [counted(format_quantity(each, "V"), sets[width, each]) for each in test.all_amplitudes()],
        )
        for width in test.all_widths()
        if len(sets) > 1
    ]
    reads = selected.reads()
    ends = Trace("not selected", np.array([0, len(reads) - 1]), passed_by.reads(), "dashed")
    title = "Set, then reset" if test.reset else "Set"
    panels.append(Panel(title, PULSE_NUMBER, CONDUCTANCE, [counted("selected", reads, "points"), ends]))
    return [*panels, *_waveforms(selected)]


def _waveforms(recording: Recording) -> list[Panel]:
    time, solution, model = recording.time, recording.solution, recording.cell.model
    voltages = [Trace("write line" if model.gated else "cell", time, recording.applied)]
    if not model.gated:
        voltages.append(Trace("device", time, solution[TOP] - solution[BOTTOM]))
    states = [
        Trace(state.name, time, recording.state_share(index)) for index, state in enumerate(model.states)
    ]
    return [
        Panel("Pulses", TIME, Axis("Voltage", "V"), voltages),
        Panel("States", TIME, Axis("Share of its range", "%"), states),
    ]


def plan_iv_loop(test: IvLoop, crossbar: Crossbar, variation: Variation) -> Plan:
    gap = min(test.set.edge, test.reset.edge) / 10
    phases = pulse_train([test.set, test.reset], gap, crossbar.process.supply)

    def evaluate(recordings: Mapping[str, Recording]) -> Outcome:
        recording = recordings["loop"]
        start, g_set, g_reset = recording.reads()
        spans = recording.spans(lambda phase: phase.write)
        ramps = {
            name: np.flatnonzero((recording.time >= begin - edge) & (recording.time <= end + edge))
            for name, (begin, end), edge in zip(
                ("set", "reset"), spans, (test.set.edge, test.reset.edge), strict=True
            )
        }
        switched = {
            "set": g_set > start * (1 + LEAST_SWITCHING),
            "reset": g_reset < g_set * (1 - LEAST_SWITCHING),
        }
        measures = {
            f"{name}_voltage": _halfway_voltage(recording, points) if switched[name] else math.nan
            for name, points in ramps.items()
        }
        measures |= {"g_set": g_set, "g_reset": g_reset, "on_off_ratio": ratio(g_set, g_reset)}
        measures["peak_current"] = np.abs(recording.current).max()
        traces = []
        for name, points in ramps.items():
            shown = points[recording.applied[points] / getattr(test, name).amplitude > LEAST_PLOTTED]
            traces.append(Trace(name, recording.applied[shown], np.abs(recording.current[shown])))
        loop = Panel("I-V loop", Axis("Voltage on the cell", "V"), Axis("Current", "A", log=True), traces)
        return Outcome(measures, [loop, *_waveforms(recording)])

    runs = {"loop": Run("a set ramp and a reset ramp", 0, phases, LOOP_STEPS)}
    return cell_plan(test, WrittenCell(crossbar, test.transistor, variation), runs, evaluate)


def _halfway_voltage(recording: Recording, points: np.ndarray) -> float:
    """The applied voltage when the first state has made half of its change over these points."""
    state = recording.state_share(0)[points]
    progress = (state - state[0]) / (state[-1] - state[0])
    after = int(np.argmax(progress >= 0.5))
    around = slice(after - 1, after + 1)
    return float(np.interp(0.5, progress[around], recording.applied[points][around]))
