"""The `write_noise` and `weight_decay` tests. They run the kernels of a training run, and no deck."""

import math

import numpy as np

from cosim.benches.plan import Axis, Outcome, Panel, Plan, Trace
from cosim.circuits.variation import Variation
from cosim.design import Memory
from cosim.design.benches.memory import SIGMAS, WeightDecay, WriteNoise

BINS = 60
TRACE_POINTS = 300
WEIGHT = Axis("Weight")


def plan_write_noise(test: WriteNoise, block: Memory, variation: Variation) -> Plan:
    return Plan((), lambda _: _write_noise(test, block, variation.seed))


def plan_weight_decay(test: WeightDecay, block: Memory, variation: Variation) -> Plan:
    return Plan((), lambda _: _weight_decay(test, block))


def _write_noise(test: WriteNoise, block: Memory, seed: int) -> Outcome:
    from cosim.kernels.memory import store, typed_memory  # No other bench should wait for Numba.
    from cosim.kernels.noise import new_stream

    asked = np.float32(test.weight)
    weights = np.full((1, test.writes), asked)
    store(typed_memory(block, test.writes, new_stream(seed)), weights, np.float32(block.sigma))
    stored = weights[0].astype(float)
    errors = np.abs(stored - asked)
    measures = {"mean_weight": stored.mean(), "deviation": stored.std()}
    measures |= {f"within_{count}_sigma": np.mean(errors <= count * block.sigma) for count in SIGMAS}
    counts, edges = np.histogram(stored, BINS)
    shares = np.linspace(0.01, 0.999, TRACE_POINTS)
    histogram = Trace("", (edges[1:] + edges[:-1]) / 2, counts / counts.max())
    coverage = Trace("", np.quantile(errors, shares), shares)
    distance = Axis(f"Distance from {test.weight:g}", log=bool(coverage.x.min() > 0))
    panels = [
        Panel("Stored weights", WEIGHT, Axis("Writes, as a share of the peak", "%"), [histogram]),
        Panel("Their range", distance, Axis("Writes within it", "%"), [coverage]),
    ]
    return Outcome(measures, panels[: 2 if block.sigma else 1])


def _weight_decay(test: WeightDecay, block: Memory) -> Outcome:
    from cosim.kernels.memory import VANISHED, record_decay, typed_memory
    from cosim.kernels.noise import new_stream

    history = np.empty((test.samples + 1, len(test.weights)), np.float32)
    history[0] = test.weights
    record_decay(typed_memory(block, len(test.weights), new_stream(0)), history)
    first = np.abs(history[:, 0].astype(float))
    ratios = (first[1:] / np.maximum(first[:-1], VANISHED))[first[:-1] > VANISHED]
    halved = np.flatnonzero(first <= first[0] / 2)
    measures = {
        "kept": first[-1] / first[0],
        "half_life": halved[0] if halved.size else math.nan,
        "retention": ratios.min(),
        "best_retention": ratios.max(),
    }

    def panel(title: str, samples: np.ndarray, log: bool) -> Panel:
        shown = np.unique(samples.round().astype(int))
        traces = [
            Trace(f"from {start:g}", shown, history[shown, at]) for at, start in enumerate(test.weights)
        ]
        return Panel(title, Axis("Samples", log=log), WEIGHT, traces)

    evenly = panel("Decay", np.linspace(0, test.samples, TRACE_POINTS), False)
    return Outcome(
        measures, [evenly, panel("On a log scale", np.geomspace(1, test.samples, TRACE_POINTS), True)]
    )
