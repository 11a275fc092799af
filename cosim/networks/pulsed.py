"""Weights on devices that whole pulses program."""

from dataclasses import dataclass, field

import numpy as np

from cosim.calibration.pulses import PulseCalibration
from cosim.calibration.write_audit import Window
from cosim.design import format_quantity
from cosim.kernels.layer import Layer, conductance
from cosim.kernels.noise import Stream
from cosim.kernels.pulses import (
    FIRST,
    HIGHEST,
    JOULES,
    LOWEST,
    PULSES,
    PulsedCells,
    PulseResponse,
    pass_sample,
    scatter_steps,
    sense_states,
)
from cosim.session import Session

WATCHED_CELLS = 512
MOST_SHORTFALL = 0.05  # of the window, when a verified write gives up


def new_cells(response: PulseResponse, columns: int, rows: int, stream: Stream) -> PulsedCells:
    shape = columns, rows
    return PulsedCells(
        response,
        variants=np.zeros(shape, np.uint8),
        states=np.zeros((*shape, 2)),
        conductances=np.zeros(shape, np.float32),
        pulses=np.zeros(shape, np.int32),
        totals=np.array([0, 0, np.inf, 0]),
        stream=stream,
        noise=np.zeros(rows + rows % 2, np.float32),
    )


class PulsedStore:
    """With a `session`, ngspice gives the pulses in place of the tables."""

    def __init__(self, calibration: PulseCalibration, seed: int, session: Session | None) -> None:
        self.calibration, self.seed, self.session = calibration, seed, session
        self.pulser = self._pass_in_ngspice if session else None
        self.watch: Watch | None = None
        self._random = np.random.default_rng([seed, 2])
        self._cells: list[PulsedCells] = []

    def cells(self, shape: tuple[int, int], stream: Stream) -> PulsedCells:
        self._cells.append(cells := new_cells(self.calibration.response, 2 * shape[0], shape[1], stream))
        cells.variants[:] = self._random.integers(len(self.calibration.variants), size=cells.variants.shape)
        return cells

    @property
    def totals(self) -> np.ndarray:
        """The pulses so far, and their joules."""
        return np.sum([cells.totals[[PULSES, JOULES]] for cells in self._cells], axis=0)

    def write(self, layer: Layer, weights: np.ndarray, offloading: bool) -> None:
        """Raises each cell from its lowest state, with a look at its conductance after every sample."""
        cells, response, levels = layer.memory, self.calibration.response, self.calibration.levels
        targets = conductance(
            np.stack([weights, -weights], axis=1).reshape(-1, weights.shape[1]), layer.g_min
        )
        if offloading and len(levels):
            targets = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, targets)]
        cells.states.fill(0)
        sense_states(cells, layer.weights)
        if offloading and cells is self._cells[0]:
            self.start_watch("offload")
        unfinished, given = np.ones(targets.shape, bool), np.zeros(targets.shape, int)
        for _ in range(100 + int(10 / response.step / response.most_pulses)):
            steps_left = (targets - cells.conductances) / response.step
            if not (unfinished := unfinished & (steps_left > 0.5)).any():
                break
            # A step may be larger than the mean, so each sample aims for half of the way.
            cells.pulses[:] = np.clip(steps_left // 2, 1, response.most_pulses) * unfinished
            given += cells.pulses
            scatter_steps(cells)
            (self.pulser or pass_sample)(cells)
            sense_states(cells, layer.weights)
            if self.watch and cells is self._cells[0]:
                self.watch.note()
        self._refuse_stalls(cells, np.where(unfinished, targets, 0), given)

    def _refuse_stalls(self, cells: PulsedCells, targets: np.ndarray, given: np.ndarray) -> None:
        """Of cells that the pulses hardly move. One that decays as fast as it rises is a leaky memory."""
        response, variants, first = cells.response, cells.variants, cells.states[..., FIRST]
        slopes = np.gradient(response.conductance, axis=1) * (response.conductance.shape[1] - 1)
        slope, move = (
            table[variants, np.rint(first * (table.shape[1] - 1)).astype(int)]
            for table in (slopes, response.set[:, 0, :, FIRST])
        )
        least = np.maximum(MOST_SHORTFALL * (1 - response.g_min), slope * move * given)
        stalled = (targets - cells.conductances > least) & (targets <= response.conductance[variants, -1])
        if stalled.any():
            problem = f"{stalled.sum():,} cells far below their targets after {given[stalled].min():,} pulses"
            hint = "It must move a cell from its lowest state. Use a stronger or longer pulse."
            raise self.calibration.crossbar.error("set", f"'set' leaves {problem}", hint)

    def start_watch(self, label: str) -> None:
        cells = self._cells[0]
        picked = np.random.default_rng([self.seed, 3]).permutation(cells.pulses.size)[:WATCHED_CELLS]
        self.watch = Watch(label, self.calibration, cells, picked, cells.states.reshape(-1, 2)[picked])

    def end_watch(self) -> Window:
        assert self.watch
        window, self.watch = self.watch.window(), None
        return window

    def require_in_reach(self) -> None:
        """Refuses a run whose cells have left the conductances that its reads are calibrated for."""
        device, reach = self.calibration.crossbar.device, self.calibration.reach
        low = min(cells.totals[LOWEST] for cells in self._cells) * device.g_max
        high = max(cells.totals[HIGHEST] for cells in self._cells) * device.g_max
        if (under := low < reach[0] * (1 - 1e-4)) or high > reach[1] * (1 + 1e-4):
            went = format_quantity(low if under else high, "S")
            known = " to ".join(format_quantity(end, "S") for end in reach)
            hint = "Reads are known up to twice g_max. Use weaker pulses, or less spread."
            raise device.error("g_max", f"a cell went to {went}, but reads are known from {known}", hint)

    def _pass_in_ngspice(self, cells: PulsedCells) -> None:
        """One transient for all the cells of a variant that get the same pulses."""
        assert self.session
        calibration = self.calibration

        def run(group: tuple[int, int]) -> None:
            chosen, runs = (
                (cells.variants == group[0]) & (cells.pulses == group[1]),
                calibration.variants[group[0]].runs,
            )
            outcomes = runs.outcomes(cells.states[chosen], group[1], calibration.period)
            cells.states[chosen] = np.clip(cells.states[chosen] + outcomes[:, :2], 0, 1)
            joules[group] = outcomes[:, 2].sum()

        joules = dict.fromkeys(
            sorted(zip(cells.variants.ravel().tolist(), cells.pulses.ravel().tolist(), strict=True)), 0.0
        )
        self.session.map("Writing in ngspice", run, list(joules))
        cells.totals[[PULSES, JOULES]] += np.abs(cells.pulses).sum(), sum(joules.values())


@dataclass
class Watch:
    """Notes what some cells of the first layer are given, for the audit."""

    label: str
    calibration: PulseCalibration
    cells: PulsedCells
    picked: np.ndarray
    starts: np.ndarray
    pulses: list[np.ndarray] = field(default_factory=list)
    samples: list[int] = field(default_factory=list)
    conductances: list[np.ndarray] = field(default_factory=list)

    def note(self, samples: int = 1) -> None:
        """Call it after each sample with pulses, or after any number without."""
        self.pulses.append(self.cells.pulses.ravel()[self.picked])
        self.samples.append(samples)
        self.conductances.append(self.cells.conductances.ravel()[self.picked])

    def window(self) -> Window:
        """Of the cell that had the most pulses, as far as the audit's budget goes."""
        calibration, pulses = self.calibration, np.array(self.pulses)
        at = int(np.abs(pulses).sum(axis=0).argmax())
        end = int(np.searchsorted(np.abs(pulses[:, at]).cumsum(), calibration.crossbar.audit_pulses)) + 1
        pulses, samples = pulses[:end, at], np.array(self.samples[:end])
        # The fast model gives the energy by going through the window again. It then also gives the
        # conductances without the random part of each step, which ngspice knows nothing of.
        cell = new_cells(calibration.response, 1, 1, self.cells.stream.copy())
        cell.states[:], cell.variants[:] = self.starts[at], self.cells.variants.ravel()[self.picked[at]]
        again = []
        for count, length in zip(pulses, samples, strict=True):
            for sample in range(length if calibration.response.cycle_spread else 1):
                cell.pulses[:] = 0 if sample else count
                pass_sample(cell)
            sense_states(cell, np.zeros((0, 1), np.float32))
            again.append(cell.conductances.item())
        seen = np.array(again) if calibration.response.cycle_spread else np.array(self.conductances)[:end, at]
        variant = cell.variants.item()
        return Window(
            self.label, calibration, variant, self.starts[at], pulses, samples, seen, cell.totals[JOULES]
        )
