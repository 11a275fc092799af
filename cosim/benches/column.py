"""The `column` test: a DC transfer curve, a full-scale step and the off state."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PySpice.Spice.Netlist import Netlist

from cosim.benches.plan import Axis, Outcome, Panel, Plan, Trace
from cosim.calibration.states import state_map
from cosim.circuits.array import input_volts
from cosim.circuits.column import METER, ColumnCircuit
from cosim.circuits.deck import Deck
from cosim.circuits.parts import heading, number, section, stepped_deck, stepped_source
from cosim.circuits.variation import Variation
from cosim.design import Crossbar, Device, Process
from cosim.design.benches.column import Column
from cosim.spice import Solution

STEPS = 16  # of each DC curve
# The default chgtol, 10 fC, is more than a cell holds, and would let the time step ignore it.
TRANSIENT_OPTIONS = "method=gear reltol=1e-5 trtol=1 chgtol=1e-16 abstol=1e-11 gmin=1e-15"
TIME = Axis("Time", "s")


def state_at(device: Device, process: Process, conductance: float) -> float:
    """The state in which a nominal device has this conductance."""
    states = state_map(device, process, min(device.g_min, conductance), max(device.g_max, conductance))
    return float(states(np.array([conductance]))[0])


def plan_column(test: Column, crossbar: Crossbar, variation: Variation) -> Plan:
    device = crossbar.device
    state = state_at(device, crossbar.process, test.conductance or device.g_max)
    groups = min(STEPS, test.rows)  # Rows that switch together share an ideal driver.
    inputs = [f"in{row * groups // test.rows}" for row in range(test.rows)]
    column = ColumnCircuit(crossbar, inputs, state, test.wire_capacitance, variation)
    curves = {"rows switched on": np.tri(groups + 1, groups, -1)}
    if crossbar.drive == "rows":
        curves["all inputs together"] = np.outer(np.linspace(0, 1, STEPS + 1), np.ones(groups))
    bench = _ColumnBench(test, column, curves)
    return Plan(bench.decks(), bench.evaluate)


def settling_time(time: np.ndarray, error: np.ndarray, band: float) -> float:
    """When `error` comes within `band` for good. NaN if it is outside at the end."""
    outside = np.flatnonzero(~(np.abs(error) <= band))
    if not len(outside) or outside[-1] == len(time) - 1:
        return math.nan
    at = outside[-1]
    share = (error[at] - math.copysign(band, error[at])) / (error[at] - error[at + 1])
    return float(time[at] + share * (time[at + 1] - time[at]))


@dataclass(frozen=True)
class _ColumnBench:
    test: Column
    column: ColumnCircuit
    curves: Mapping[str, np.ndarray]  # inputs[step, group], each from all 0 to all 1

    @property
    def crossbar(self) -> Crossbar:
        return self.column.crossbar

    def decks(self) -> list[Deck]:
        crossbar, column, process = self.crossbar, self.column, self.crossbar.process
        files, full, rows = column.files(), input_volts(crossbar), range(self.test.rows)
        title = f"A column of {len(rows)} cells of the {crossbar.title}"
        outputs = [f"i({METER})", "v(sense)", *["v(out)"] * bool(crossbar.sense)]

        inputs, drivers = np.concatenate(list(self.curves.values())), self._bias(process.supply)
        for group, values in enumerate(inputs.T):
            stepped_source(drivers, f"in{group}", f"in{group}", values * full)
        parts = [section(f"Drivers. The steps give: {', then '.join(self.curves)}", drivers), column.text()]
        nodes = dict.fromkeys(node(row) for row in rows for node in (column.top, column.source))
        probes = [*outputs, *(f"v({node})" for node in nodes)]
        transfer = stepped_deck("transfer", f"{title}: transfer", process, files, parts, probes, len(inputs))

        together, drivers = replace(column, inputs=["input"] * len(rows)), self._bias(process.supply)
        drivers.V("in", "input", 0, f"dc 0 pwl(0 0 {number(self.test.edge)} {number(full)})")
        top = heading(f"{title}: a full-scale step", process, files, TRANSIENT_OPTIONS)
        cells = together.text()
        text = "\n".join([top, section("Drivers", drivers), cells])
        # ngspice's first step is a small share of the first number, and the last limits every step.
        analysis = f"tran {number(self.test.edge)} {number(self.test.width)} 0 {number(self.test.width / 50)}"
        probes = [*outputs, "v(input)", *(f"i({source})" for source in self._supplies())]
        step = Deck("step", text, files, analysis, tuple(probes))

        if not crossbar.access:
            cells = replace(together, state=state_at(crossbar.device, process, crossbar.device.g_min)).text()
        drivers = self._bias(0)
        drivers.V("in", "input", 0, number(crossbar.read * (crossbar.drive == "rows")))
        parts = [section("Drivers", drivers), cells]
        return [transfer, step, stepped_deck("off", f"{title}: off", process, files, parts, outputs, 1)]

    def _bias(self, word: float) -> Netlist:
        """The sources that the inputs do not change. `word` applies where they drive the rows."""
        netlist = Netlist()
        if self.crossbar.drive == "gates":
            netlist.V("bit", "bit", 0, number(self.crossbar.read))
        elif self.crossbar.access:
            netlist.V("word", "word", 0, number(word))
        if not self.crossbar.sense:
            netlist.V("sense", "sense", 0, 0)
        return netlist

    def _supplies(self) -> dict[str, float]:
        """Each source of the step deck, with the voltage of the rail that it draws from."""
        crossbar, supply = self.crossbar, self.crossbar.process.supply
        volts = {"vin": input_volts(crossbar)}
        if crossbar.access:
            volts |= {"vbit": crossbar.read} if crossbar.drive == "gates" else {"vword": supply}
        return volts | ({"vdd": supply / 2, "vss": -supply / 2} if crossbar.sense else {})

    def _output(self, solution: Solution) -> np.ndarray:
        """The column's current, as its amplifier reports it if it has one."""
        amplifier = self.crossbar.sense
        return -solution["v(out)"] / amplifier.feedback if amplifier else solution[f"i({METER})"]

    def evaluate(self, solutions: Sequence[Solution]) -> Outcome:
        transfer, step, off = solutions
        currents, time, wave = self._output(transfer), step.scale, self._output(step)
        zero, full = currents[0], currents[-1]
        span = abs(full - zero) or math.nan
        curves, errors = [], []
        rows_in_group = np.unique([int(node[2:]) for node in self.column.inputs], return_counts=True)[1]
        ends = np.cumsum([len(inputs) for inputs in self.curves.values()])
        for (label, inputs), curve in zip(self.curves.items(), np.split(currents, ends), strict=False):
            share = inputs @ rows_in_group / self.test.rows
            curves.append(Trace(label, share, curve))
            errors.append(Trace(label, share, (curve - zero - share * (full - zero)) / span))
        drops = self._wire_drops(transfer)
        power = -np.sum([volts * step[f"i({name})"] for name, volts in self._supplies().items()], axis=0)
        energy = np.cumsum(np.diff(time) * (power[1:] + power[:-1]) / 2)
        settled = settling_time(time, wave - full, self.test.band * span)
        measures = {
            "full_scale_current": abs(full),
            "linearity_error": np.max([np.abs(error.y).max() for error in errors]),
            "wire_drop": drops.max(),
            "off_leakage": abs(off[f"i({METER})"][0]),
            "settling_time": settled,
            "read_energy": energy[-1],
        }
        shown = slice(np.searchsorted(time, 2 * settled) + 1)  # NaN sorts last, and shows all.
        response = [Trace("output", time[shown], wave[shown])]
        response.append(Trace("DC value", time[shown], np.full_like(time[shown], full), "dashed"))
        driven, output = Axis("Sum of the inputs, of full scale", "%"), Axis("Output", "A")
        along = Trace("drop", np.arange(self.test.rows), drops, "line" if len(drops) > 1 else "points")
        panels = [
            Panel("Transfer", driven, output, curves),
            Panel("Distance from a straight line", driven, Axis("Error", "%"), errors),
            Panel("Lost in the wires at full scale", Axis("Row"), Axis("Drop", "V"), [along]),
            Panel("A full-scale step", TIME, output, response),
        ]
        return Outcome(measures, panels)

    def _wire_drops(self, transfer: Solution) -> np.ndarray:
        """For each row at full scale: the voltage from driver to sense node, less that across its cell."""
        column, rows = self.column, range(self.test.rows)
        if not self.crossbar.wire:
            return np.zeros(len(rows))
        cells = [transfer[f"v({column.top(row)})"] - transfer[f"v({column.source(row)})"] for row in rows]
        return np.abs(self.crossbar.read - transfer["v(sense)"][-1] - np.array(cells)[:, -1])
