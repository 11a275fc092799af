"""The `retention` and `read_disturb` tests."""

from collections.abc import Mapping

import numpy as np

from cosim.benches.device_cell import TIME, Recording, Run, cell_plan, ratio, rise, window
from cosim.benches.plan import Axis, Outcome, Panel, Plan, Trace
from cosim.circuits.pulses import Phase, measuring, pulse_train
from cosim.circuits.variation import Variation
from cosim.circuits.written_cell import WrittenCell
from cosim.design import Crossbar, format_quantity
from cosim.design.benches.device_storage import ReadDisturb, Retention

WAITED = Axis("Time waited", "s", log=True)
WEIGHT = Axis("Weight", "%")
EDGE_SHARE = 1e-6  # of a long read: the length of the edges and short reads around it
FIRST_STEP = 1e-9  # of a wait. ngspice does not check the error of its first step
SETTLING = 1e-7  # s, for a read
LOWEST_WEIGHT = 0.1  # below this, a weight's relative loss says more about g_min than about the decay
LEAST_FALL = 1e-3  # of the weight, between two points that give a rate of decay
PLATEAU_RATE, SLOPE_RATE = (
    0.4,
    0.6,
)  # of the fastest rate: a plateau starts below one and ends above the other
READ_WEIGHTS = {"low": 0.0, "middle": 0.5, "high": 1.0}


def plan_retention(test: Retention, crossbar: Crossbar, variation: Variation) -> Plan:
    device, supply = crossbar.device, crossbar.process.supply
    runs = {"decay": Run("left alone from g_max", 1, [measuring(test.wait * FIRST_STEP, test.wait, supply)])}
    counts = dict(zip(("few", "many"), test.set_pulses, strict=True)) if test.set else {}
    if test.set:
        for name, count in counts.items():
            train = pulse_train([test.set] * count, test.gap, supply)
            waiting = measuring(test.set.edge, test.wait, train[-1].word or supply)
            runs[name] = Run(f"left alone after {count} pulses", 0, [*train, waiting])
        runs["unwritten"] = Run("left alone from g_min", 0, runs["decay"].phases)

    def evaluate(recordings: Mapping[str, Recording]) -> Outcome:
        def weights(name: str) -> tuple[np.ndarray, np.ndarray]:
            """The time since the wait began, and the weight."""
            recording = recordings[name]
            begin = recording.spans(lambda phase: True)[-1, 0]
            times = recording.time[recording.time >= begin]
            return times - begin, (recording.conductance(times) - device.g_min) / window(device)

        times, weight = weights("decay")
        levels, rates = _decay_rates(times, weight)
        measures = {
            "kept": ratio(weight[-1], weight[0]),
            "retention": np.exp(-rates.max() * test.sample),
            "best_retention": np.exp(-rates.min() * test.sample),
            "plateaus": _plateaus(rates),
        }
        shown = {"from g_max": (times, weight)}
        for name, count in counts.items():
            reads = recordings[name].reads()
            written = rise(device, reads[0], reads)[-2]
            left = rise(device, recordings["unwritten"].reads(), reads)[-1]
            measures[f"kept_after_{name}"] = ratio(left, written)
            shown[f"after {count} pulses"] = weights(name)
        first = max(times[np.argmax(weight < weight[0] * (1 - LEAST_FALL))] / 10, test.wait * FIRST_STEP)
        traces = [Trace(label, t[t >= first], w[t >= first]) for label, (t, w) in shown.items()]
        loss = Trace("from g_max", levels, -np.expm1(-rates * test.sample))
        lost = Axis(f"Lost in {format_quantity(test.sample, 's')}", "%")
        return Outcome(
            measures, [Panel("Decay", WAITED, WEIGHT, traces), Panel("Loss", WEIGHT, lost, [loss])]
        )

    return cell_plan(test, WrittenCell(crossbar, test.transistor, variation), runs, evaluate)


def _decay_rates(times: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights above LOWEST_WEIGHT, and -d(ln weight)/dt at each, over steps that rounding cannot blur."""
    usable = int(np.argmax(np.r_[weight < LOWEST_WEIGHT * weight[0], True]))
    if usable < 2:
        return np.array([np.nan]), np.array([np.nan])
    logs, kept = np.log(weight[:usable]), [0]
    for index in range(1, usable):
        if abs(logs[kept[-1]] - logs[index]) >= LEAST_FALL:
            kept.append(index)
    kept += [usable - 1] * (len(kept) == 1)
    return np.exp((logs[kept][1:] + logs[kept][:-1]) / 2), -np.diff(logs[kept]) / np.diff(times[kept])


def _plateaus(rates: np.ndarray) -> int:
    """How often the decay is slow and then fast again."""
    clear = rates[(rates < PLATEAU_RATE * rates.max()) | (rates > SLOPE_RATE * rates.max())]
    return int(np.sum(np.diff((clear > SLOPE_RATE * rates.max()).astype(int)) == 1))


def plan_read_disturb(test: ReadDisturb, crossbar: Crossbar, variation: Variation) -> Plan:
    supply, brief = crossbar.process.supply, max(test.time * EDGE_SHARE, SETTLING)
    voltage, measure = test.voltage or crossbar.read, measuring(brief, brief, supply)
    runs = {
        f"{kind}_{level}": Run(title, weight, [measure, Phase(brief, test.time, supply, read=read), measure])
        for kind, read, title in (
            ("read", voltage, f"read at {format_quantity(voltage, 'V')}"),
            ("idle", 0.0, "left alone"),
        )
        for level, weight in READ_WEIGHTS.items()
    }

    def evaluate(recordings: Mapping[str, Recording]) -> Outcome:
        idle, read = (
            np.array([recordings[f"{kind}_{level}"].reads()[-1] for level in READ_WEIGHTS])
            for kind in ("idle", "read")
        )
        disturb = np.abs(rise(crossbar.device, idle, read)).max()
        return Outcome({"disturb": disturb}, [_disturb_panel(recordings)])

    return cell_plan(test, WrittenCell(crossbar, test.transistor, variation), runs, evaluate)


def _disturb_panel(recordings: Mapping[str, Recording]) -> Panel:
    traces = []
    for name, recording in recordings.items():
        style = "line" if name.startswith("read") else "dashed"
        traces.append(Trace(name.replace("_", ", "), recording.time, recording.state_share(0), style))
    return Panel("Read and idle cells", TIME, Axis("First state, as a share of its range", "%"), traces)
