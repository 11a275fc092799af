"""A model's read current, fitted to voltage sweeps."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cosim.errors import InputError
from cosim.fitting.audit import audit_currents
from cosim.fitting.block import checked_block
from cosim.fitting.columns import Columns
from cosim.fitting.model import Model, built_in, measured_window
from cosim.fitting.options import Options
from cosim.fitting.problem import Free, Response
from cosim.fitting.result import Estimate, Fit, Points
from cosim.fitting.solver import Solution, solve
from cosim.fitting.statistics import rms
from cosim.fitting.sweeps import read_sweeps

OFFSET = "current offset"  # no model's parameter has a blank in its name
MOST_ERROR = 0.7  # With more, the fit explains under half of the variance.
FREE = {"filament_rram": ("i0", "v0"), "resistor": ()}


def fit_iv(files: Sequence[Columns], options: Options, notes: list[str]) -> Fit:
    sweeps = [sweep for columns in files for sweep in read_sweeps(columns)]
    curves = np.repeat(np.arange(len(sweeps)), [len(volts) for volts, _ in sweeps])
    volts, amperes = np.concatenate(sweeps, axis=1)
    if not np.ptp(amperes):
        raise InputError("The current does not change with the voltage.")
    if len(sweeps) > 1:
        notes.append(f"The {len(sweeps):,} sweeps share the parameters, and each has a state of its own.")
    model = Model(options.model or built_in("filament_rram"), options)
    usual = next((names for name, names in FREE.items() if model.is_built_in(name)), None)
    free = [*model.free(options.free or usual), Free(OFFSET, 0.0, "A", step=rms(amperes))]

    def across(parameters: Mapping[str, float], points: np.ndarray | slice) -> np.ndarray:
        return volts[points] - options.series * (amperes[points] - parameters[OFFSET])

    def predict(parameters: Mapping[str, float]) -> Response:
        return lambda states, at: (
            model.current(parameters, states, across(parameters, at)) + parameters[OFFSET]
        )

    solution = solve(predict, free, amperes, curves, options.seed, _held(model, options), centred=True)
    found = solution.parameters
    estimates = _estimates(model, solution, notes)
    points = Points(curves, volts, amperes, solution.fitted, solution.predicted, float(np.std(amperes)))
    low, high = _window(model, solution, notes)
    keys = {"model": model.spelled(found), "g_min": low, "g_max": high}
    fit = Fit(
        kind="iv", estimates=estimates, points=points, error=points.error, misfit=points.misfit, keys=keys
    )
    hint = "If the sweeps switch the cell, keep to their reads, as in --up-to 0.3V."
    if points.error > MOST_ERROR:
        return replace(fit, failure=f"The currents are mostly noise, or far from the model's. {hint}")
    states, currents = model.value_of(solution.states[curves]), solution.fitted - found[OFFSET]
    return checked_block(
        fit,
        options,
        hint,
        lambda device, process: audit_currents(device, process, states, across(found, slice(None)), currents),
    )


def _held(model: Model, options: Options) -> float | None:
    if options.held_at is None:
        return None
    state = model.state
    if not state.low <= options.held_at <= state.high:
        raise InputError(
            f"--held-at must be from {state.low:g} to {state.high:g}, the range of '{state.name}'."
        )
    return (options.held_at - state.low) / (state.high - state.low)


def _estimates(model: Model, solution: Solution, notes: list[str]) -> dict[str, Estimate]:
    estimates = solution.estimates
    offset = estimates.pop(OFFSET)
    middle = int(np.argsort(solution.states)[len(solution.states) // 2])
    if model.is_built_in("filament_rram"):

        def scale(parameters: Mapping[str, float], states: np.ndarray) -> float:
            unit_sinh = math.asinh(1) * parameters.get("v0", model.defaults["v0"])
            return float(model.current(parameters, states[middle], unit_sinh))

        estimates["i0"] = solution.derived(scale, "A")
        which = "the median sweep" if len(solution.states) > 1 else "the sweep"
        gap = f"{float(model.value_of(solution.states[middle])):.4g} nm"
        notes.append(
            f"i0 is that of I = i0 sinh(V / v0) for {which}. The block's i0 gives it at a gap of {gap}."
        )
    elif solution.problem.held is None and not all(each.determined for each in estimates.values()):
        notes.append(
            f"'{model.state.name}' was fitted too. Where it is known, --held-at may settle the rest."
        )
    conductance = solution.derived(
        lambda values, states: float(model.conductance(values, states[middle])), "S"
    )
    own = {"conductance": replace(conductance, uncertainty=math.nan), "offset": offset}
    return estimates | {f"measured_{name}" if name in estimates else name: each for name, each in own.items()}


def _window(model: Model, solution: Solution, notes: list[str]) -> tuple[float, float]:
    conductances = model.conductance(solution.parameters, solution.states)
    if not (conductances > 0).any():
        raise InputError("The fitted model does not conduct.", hint="Check --voltage and --current.")
    window = model.window(solution.parameters, *measured_window(conductances, notes, margin=0))
    return window if window[0] < window[1] else model.window(solution.parameters, 0, 1)
