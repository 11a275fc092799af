"""How a crossbar's cells answer pulses and waits, measured in ngspice over all their states."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import scipy
from numpy.typing import ArrayLike

from cosim.calibration.cache import cached, fingerprint
from cosim.calibration.grids import Shape, drift, grid_points, refined, resampled
from cosim.calibration.pulse_runs import CellRuns
from cosim.circuits.variation import Variant
from cosim.design import Crossbar, Memory, format_quantity
from cosim.kernels.pulses import ENERGY, FIRST, PulseResponse
from cosim.session import Session

VARIANTS = 8  # stand for a device's spread
TOLERANCE = 0.01  # of a table at held-out points, against its largest value
KERNEL_POINTS = (5, 1025)  # at least
LEAST_STEP = 1e-7  # of a state's range: a smaller change counts as none
PULSE_FLOORS = (LEAST_STEP, 1e-4, 1e-30)  # the least sizes that the errors of a pulse's table count against
MOST_DISTURB = 1e-3  # of an unselected cell, against a selected one's step
MOST_OVERSHOOT = 2
FLOOR_MARGIN = 0.02  # of the window: pulses no longer move a cell that is this near its lowest conductance


@dataclass(frozen=True)
class StateTable:
    """[second, first, quantity]: ngspice's values, and what splines through every other point predict."""

    measured: np.ndarray
    modelled: np.ndarray
    error: float


@dataclass(frozen=True)
class VariantTables:
    runs: CellRuns
    conductance: StateTable
    rates: StateTable
    set: StateTable
    reset: StateTable


@dataclass(frozen=True)
class PulseCalibration:
    name: str
    crossbar: Crossbar
    period: float
    variants: tuple[VariantTables, ...]
    response: PulseResponse
    levels: np.ndarray  # conductances in units of g_max, around which decay is slow
    retention: float

    @cached_property
    def for_reads(self) -> Crossbar:
        """With the device whose I-V curves stand for all cells, so it must reach all their conductances.

        A spread parameter goes to an extreme where that lowers the least conductance, or raises the most.
        """
        crossbar, device = self.crossbar, self.crossbar.device
        drawn = [each.runs.variation.parameters(device, "memory") for each in self.variants]
        for name in drawn[0] if len(drawn) > 1 else ():
            values = [each[name] for each in drawn]
            choices = [crossbar, *(_with(crossbar, name, pick(values)) for pick in (min, max))]
            crossbar = min(choices, key=lambda each: tuple(np.log(_ends(each)).round(6) * (1, -1)))
        return crossbar

    @cached_property
    def reach(self) -> np.ndarray:
        """The conductances that reads must cover, up to twice g_max, in siemens."""
        return np.minimum(_ends(self.for_reads), MOST_OVERSHOOT * self.crossbar.device.g_max)

    @property
    def errors(self) -> dict[str, float]:
        tables = {"conductance": "conductance", "decay": "rates", "set pulse": "set", "reset pulse": "reset"}
        return {
            name: max(float(getattr(each, field).error) for each in self.variants)
            for name, field in tables.items()
        }


def calibrate_pulses(crossbar: Crossbar, memory: Memory, session: Session) -> PulseCalibration:
    """`crossbar` has the memory's device. Tables come from the cache, or else from ngspice."""
    device, period = crossbar.device, memory.period_on(crossbar)
    if len(device.compile().states) > 2:
        raise device.error("state", "a device that pulses write in training can have at most two states")
    count = VARIANTS if any(sigma for _, sigma in device.spread or ()) else 1
    runs = [CellRuns(crossbar, Variant(index, count)) for index in range(count)]
    variants = tuple(session.map("Calibrating writes in ngspice", _measure, runs))
    conductance = _stacked([each.conductance.measured for each in variants])[:, 0, :, 0] / device.g_max
    g_min = device.g_min / device.g_max
    in_window = (conductance >= g_min) & (conductance <= 1)
    rates = _stacked([each.rates.measured for each in variants])
    pulses = {name: _stacked([getattr(each, name).measured for each in variants]) for name in crossbar.pulses}
    steps = [_mean_step(crossbar, name, table, conductance, in_window) for name, table in pulses.items()]
    response = PulseResponse(
        **pulses,
        wait=np.array([drift(each, period) for each in rates]),
        conductance=np.ascontiguousarray(conductance),
        floor=np.maximum(conductance[:, 0] + FLOOR_MARGIN * (1 - g_min), g_min),
        step=steps[0],  # of a set pulse: a reset may be abrupt
        most_pulses=int(period / crossbar.pulse_slot * (1 + 1e-9)),
        g_min=g_min,
        cycle_spread=memory.cycle_spread,
    )
    name = f"{crossbar.name}-{memory.name}"
    calibration = PulseCalibration(name, crossbar, period, variants, response, *_keeping(response, rates))
    for model, error in calibration.errors.items():
        if not error <= TOLERANCE:
            missed = f"{format_quantity(error, '%', 2)}, and the limit is {format_quantity(TOLERANCE, '%')}"
            hint = "The device switches too abruptly for a table. Use weaker or shorter pulses."
            raise crossbar.error("set", f"the fast model of the {model} misses ngspice by {missed}", hint)
    return calibration


def _with(crossbar: Crossbar, parameter: str, value: float) -> Crossbar:
    model = crossbar.device.model
    model = replace(model, parameters=tuple((dict(model.parameters) | {parameter: value}).items()))
    return replace(crossbar, device=replace(crossbar.device, model=model))


def _ends(crossbar: Crossbar) -> np.ndarray:
    """The least and the most conductance of its device, without spread."""
    curve = _conductance_table(CellRuns(crossbar, Variant(0, 1))).measured[0]
    return np.array([curve.min(), curve.max()])


def _measure(runs: CellRuns) -> VariantTables:
    rates = _table(runs, "rates", runs.rates, (257, 32_769))
    pulses = {
        name: _table(
            runs, (name, runs.crossbar.pulses), partial(_pulse, runs, rates, sign), (65, 257), PULSE_FLOORS
        )
        for name, sign in (("set", 1), ("reset", -1))
    }
    return VariantTables(runs, _conductance_table(runs), rates, **pulses)


def _conductance_table(runs: CellRuns) -> StateTable:
    return _table(runs, "conductance", runs.conductances, (257, 4097))


def _table(
    runs: CellRuns,
    what: object,
    measure: Callable[[Shape], np.ndarray],
    points: Shape,
    least: ArrayLike = 1e-30,
) -> StateTable:
    """`points` are the fewest and the most along the first state."""

    def tabulate() -> StateTable:
        largest = 9 if runs.state_count > 1 else 3, points[1]
        return StateTable(*refined(measure, (3, points[0]), largest, TOLERANCE, least))

    process = runs.crossbar.process
    key = fingerprint(what, runs.cell.files, runs.cell.model.states, process.supply, process.temperature)
    return cached(StateTable, key, tabulate)


def _pulse(runs: CellRuns, rates: StateTable, sign: int, shape: Shape) -> np.ndarray:
    """What one pulse changes, beyond what its time alone would. It must leave other cells as they are."""
    slot, points = runs.crossbar.pulse_slot, grid_points((shape[0] if runs.state_count > 1 else 1, shape[1]))
    waited = drift(_stacked([rates.measured])[0], slot)
    waited = np.concatenate([resampled(waited, shape), np.zeros((*shape, 1))], axis=-1)
    change = runs.outcomes(points.reshape(-1, 2), sign, slot).reshape(-1, shape[1], 3) - waited
    every = (shape[1] - 1) // 8
    disturb = runs.outcomes(points[0, ::every], sign, slot, selected=False) - waited[0, ::every]
    step = np.abs(change[..., FIRST]).max()
    if (moved := np.abs(disturb[:, FIRST]).max()) > max(MOST_DISTURB * step, LEAST_STEP):
        name, share = "set" if sign > 0 else "reset", format_quantity(moved / step, "%", 2)
        raise runs.crossbar.error(name, f"'{name}' moves cells that are not selected, by {share} of its step")
    change[..., ENERGY] = np.maximum(change[..., ENERGY], 0)
    return change


def _stacked(tables: list[np.ndarray]) -> np.ndarray:
    """On one grid that is fine enough for the kernels' straight lines."""
    second = max(KERNEL_POINTS[0], *(2 * table.shape[0] - 1 for table in tables))
    first = max(KERNEL_POINTS[1], *(4 * table.shape[1] - 3 for table in tables))
    return np.array([resampled(table, (second, first)) for table in tables])


def _mean_step(
    crossbar: Crossbar, name: str, table: np.ndarray, conductance: np.ndarray, inside: np.ndarray
) -> float:
    """The size of a pulse's change of conductance, averaged over the window."""
    states = np.linspace(0, 1, conductance.shape[1])
    steps = []
    for variant, (curve, within) in enumerate(zip(conductance, inside, strict=True)):
        moves = np.interp(states, np.linspace(0, 1, table.shape[2]), table[variant, 0, :, FIRST])
        change = np.interp(states + moves, states, curve) - curve
        steps.append(np.average(change, weights=np.abs(np.gradient(curve)) * within + 1e-30))
    step = float(np.mean(steps)) * (1 if name == "set" else -1)
    if step < LEAST_STEP:
        way = "raise" if name == "set" else "lower"
        hint = "Try it in a bench with the test pulse_train."
        raise crossbar.error(
            name, f"'{name}' does not {way} the conductance of {crossbar.device.title}", hint
        )
    return step


def _keeping(response: PulseResponse, rates: np.ndarray) -> tuple[np.ndarray, float]:
    """The levels, and the share of a written change that outlasts a sample: at the levels, if there are any.

    A level is the middle of a stretch in which the first state decays at under half of its greatest pace.
    """
    states = np.linspace(0, 1, rates.shape[2])
    curve = np.interp(
        states, np.linspace(0, 1, response.conductance.shape[1]), response.conductance.mean(axis=0)
    )
    pace = -rates[:, 0, 1:, FIRST].mean(axis=0) / states[1:]
    slow, _ = scipy.ndimage.label(pace < pace.max() / 2)
    stretches = [part for (part,) in scipy.ndimage.find_objects(slow)]
    middles = [
        0 if not s.start else len(pace) if s.stop == len(pace) else (s.start + s.stop + 1) // 2
        for s in stretches
    ]
    middles = middles if len(middles) > 1 else []
    inside = np.flatnonzero((curve >= response.g_min) & (curve <= 1) & (states > 0))
    judged = np.intersect1d(middles, inside).astype(int)
    judged = judged if len(judged) else inside
    after = np.interp(states + response.wait[:, 0, :, FIRST].mean(axis=0), states, curve)
    return curve[middles], float(np.mean((after[judged] - curve[0]) / (curve[judged] - curve[0])))
