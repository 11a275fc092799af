"""A model's writes fitted to ramps of pulses, or the measured steps as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cosim.design import Crossbar, format_quantity
from cosim.design.pulse import GENERIC_THICK_RATING, Pulse
from cosim.errors import InputError
from cosim.fitting.block import checked_block, rounded
from cosim.fitting.columns import Columns
from cosim.fitting.model import Model, built_in
from cosim.fitting.options import Options
from cosim.fitting.ramps import Ramp, read_amplitudes, read_ramps
from cosim.fitting.result import Estimate, Fit
from cosim.fitting.statistics import held_out, rms
from cosim.fitting.steps import INTERVALS, cycle_spread, step_table, table_ends
from cosim.fitting.writes import Measured, Writes
from cosim.language.spelling import write_value

AMPLITUDE, WIDTH = 1.2, 100e-9  # of a pulse that is not given
GATE_OVERDRIVE = 1.5  # V, at least, on the transistor that passes a pulse
NO_DECAY = {"t_short": 1e12, "t_long": 1e12, "window_decay": 1.0}
TABLE_GAIN, CLOSE_ENOUGH = 1.5, 0.002  # The formula stays unless its error is above both of these.
NAMES = {1: "set", -1: "reset"}


def fit_pulses(files: Sequence[Columns], options: Options, notes: list[str]) -> Fit:
    if options.table and (options.model or options.free):
        raise InputError("--table takes the measured steps as they are, so it has no --model or --free.")
    data = Measured([ramp for columns in files for ramp in read_ramps(columns)])
    if data.window[0] <= 0:
        raise InputError("The ramps reach a conductance of 0, which no device can hold as a weight.")
    pulses = _pulses(options, [volts for columns in files for volts in read_amplitudes(columns)])
    writes = _chosen(data, pulses, options, notes)
    _note_pulses(data, writes, options, notes)
    low, high = writes.model.window(writes.parameters, *data.window)
    spread = cycle_spread(writes.points)
    estimates = writes.estimates | {"g_min": Estimate(low, "S"), "g_max": Estimate(high, "S")}
    estimates |= {f"{NAMES[way]}_step": Estimate(data.mean_step(way), "S") for way in data.ways}
    extras = {name: _spelled(writes, way) for way, name in NAMES.items()}
    fit = Fit(
        kind="pulses",
        estimates=estimates | {"cycle_spread": spread},
        points=writes.points,
        error=writes.points.error,
        misfit=writes.points.misfit,
        keys={"model": writes.model.spelled(writes.parameters), "g_min": low, "g_max": high},
        extras=extras | {"cycle_spread": format_quantity(spread.value * spread.determined, "%")},
        steps=_shown_table(writes),
    )
    hint = "Check --amplitude and --width, or take the measured steps with --table." * (fit.steps is None)
    return checked_block(fit, options, hint, writes.audit)


def _pulses(options: Options, stated: list[float]) -> dict[int, Pulse]:
    amplitude = options.amplitude or max([0, *stated]) or AMPLITUDE
    reset = options.reset_amplitude or min([0, *stated]) or -amplitude
    width = options.width or WIDTH
    return {1: Pulse(amplitude=amplitude, width=width), -1: Pulse(amplitude=reset, width=width)}


def _chosen(data: Measured, pulses: dict[int, Pulse], options: Options, notes: list[str]) -> Writes:
    if options.free or (options.model and options.model.path != built_in("gated_rram").path):
        return _formula(data, pulses, options, options.free)
    table = None if options.model else _table(data, pulses[1].width, options)
    if table and options.table:
        return table
    free = ("g_off", "g_on", "t_write", "nonlinearity", *["asymmetry"] * (len(data.ways) > 1))
    formula = _formula(data, pulses, options, free)
    rival = _scatter(table, INTERVALS * len(data.ways)) if table else np.inf
    worst = max(TABLE_GAIN * rival, CLOSE_ENOUGH)
    if ends := _unseen_ends(data, formula) if _scatter(formula, len(free)) <= worst else {}:
        formula = _formula(data, pulses, options, tuple(name for name in free if name not in ends), ends)
        unknown = {name: Estimate.unknown(end, "S") for name, end in ends.items()}
        formula = replace(formula, estimates=unknown | formula.estimates)
        worst = max(rival, CLOSE_ENOUGH)  # With assumed ends, the formula must do as well as the table.
    if table and not (scatter := _scatter(formula, len(free))) <= worst:
        notes.append(f"gated_rram misses the reads by {format_quantity(scatter, '%', 3)}.")
        return table
    if ends:
        notes.append(f"The ramps do not show {' or '.join(ends)}, so the model ends just beyond them.")
    return formula


def _scatter(writes: Writes, parameters: int) -> float:
    """The error to expect on new points, by generalised cross-validation. No seed changes it."""
    points = writes.points
    spare = 1 - (parameters + len(writes.data.ramps)) / len(points.measured)
    return rms(points.fitted - points.measured) / points.size / spare if spare > 0 else np.inf


def _unseen_ends(data: Measured, formula: Writes) -> dict[str, float]:
    """Values for the ends that the ramps stop short of. If those stayed free, all else would be as open."""
    return {
        name: rounded(end)
        for name, end in table_ends(*data.window).items()
        if not formula.estimates[name].determined or abs(formula.parameters[name] - end) > np.ptp(data.window)
    }


def _formula(
    data: Measured,
    pulses: dict[int, Pulse],
    options: Options,
    free: tuple[str, ...] | None,
    held: Mapping[str, float] = {},
) -> Writes:
    source, presets = options.model or built_in("gated_rram"), {}
    if source.path == built_in("gated_rram").path:
        low, high = data.window
        crossing = (high - low) / data.mean_step(data.ways[0]) * pulses[1].width
        starts = {"g_off": low, "g_on": high, "t_write": crossing}
        presets = {name: starts[name] for name in free or () if name in starts} | dict(held) | NO_DECAY
    model = Model(source, options, presets)
    return Writes.fitted(data, model, pulses, model.free(free), options.seed)


def _table(data: Measured, width: float, options: Options) -> Writes:
    pulses = {way: Pulse(amplitude=way * AMPLITUDE, width=width) for way in NAMES}
    fixed = {"v_pulse": AMPLITUDE, "t_pulse": rounded(width + pulses[1].edge)}
    model, ends = Model(built_in("step_table"), options, fixed), table_ends(*data.window)
    kept = np.split(~held_out(data.curves, options.seed), np.flatnonzero(np.diff(data.curves)) + 1)
    rest = [Ramp(r.pulses[own], r.conductances[own], r.way) for r, own in zip(data.ramps, kept, strict=True)]
    whole, blind = (
        Writes.fitted(data, model, pulses, [], options.seed, step_table(ramps, ends))
        for ramps in (data.ramps, rest)
    )
    return replace(whole, points=replace(whole.points, predicted=blind.points.predicted))


def _note_pulses(data: Measured, writes: Writes, options: Options, notes: list[str]) -> None:
    if writes.model.is_built_in("step_table"):
        notes.append("The measured steps serve as a table, in the model step_table.")
    up, down = (format_quantity(writes.pulses[way].amplitude, "V") for way in NAMES)
    place = "on the model's gate" if writes.model.gated else "across the bare device"
    width = format_quantity(writes.pulses[1].width, "s")
    notes.append(f"The pulses are taken as {up} and {down} for {width}, {place}.")
    if len(data.ways) == 1:
        notes.append(f"No ramp shows the {NAMES[-data.ways[0]]} pulse, so what it does is assumed.")
    if writes.model.given.get("t_short") == NO_DECAY["t_short"]:
        notes.append("Ramps show no retention, so the model's decay is switched off.")


def _spelled(writes: Writes, way: int) -> str:
    pulse = writes.pulses[way]
    if writes.model.gated:
        amplitudes = [each.amplitude for each in writes.pulses.values()]
        word = max(GENERIC_THICK_RATING + min(0, *amplitudes), max(amplitudes) + GATE_OVERDRIVE)
        pulse = replace(pulse, word=rounded(word))
    return write_value(Crossbar.key("set").kind, pulse)


def _shown_table(writes: Writes) -> dict[str, np.ndarray] | None:
    """In siemens."""
    if not writes.model.is_built_in("step_table"):
        return None
    values, knots = writes.model.defaults | writes.parameters, range(INTERVALS + 1)
    table = {"conductance": np.linspace(values["g_off"], values["g_on"], len(knots))}
    for name, prefix in (("set_step", "up"), ("reset_step", "down")):
        table[name] = np.ptp(table["conductance"]) * np.array([values.get(f"{prefix}{k}", 0) for k in knots])
    return table
