"""A spiking network in ngspice and in the fast model, under the same spikes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from cosim.circuits.deck import Deck
from cosim.design import Check
from cosim.design.spiking import DETECT_SHARE
from cosim.kernels.neurons import NOBODY
from cosim.kernels.spikes import Spikes
from cosim.kernels.stdp import Log, holds
from cosim.networks.spike_trains import some_slots
from cosim.networks.spiking import State, look_up
from cosim.networks.spiking_chip import Chip
from cosim.networks.spiking_spice import Lumping, SpiceNetwork, means, spice_network
from cosim.spice import Solution

TOLERANCE = 0.02
LIMITS = {"fire_time_error": TOLERANCE, "conductance_error": TOLERANCE, "window_energy_error": TOLERANCE}
COMPARISON_CHECKS = (
    *(Check(name, "<=", limit, f"{name} <= {limit * 100:g} %") for name, limit in LIMITS.items()),
    Check("wrong_winners", "<=", 0, "wrong_winners <= 0"),
    Check("compared_fires", ">=", 1, "compared_fires >= 1"),
)


@dataclass(frozen=True)
class Course:
    """What one side did. Slot 0 is the first that had spikes."""

    winners: np.ndarray  # [fire]
    times: np.ndarray  # [fire], in seconds
    reads: np.ndarray  # [fire]: the integration since the start or the last fire, in reads
    weights: np.ndarray  # [slot, row, neuron] at each slot's end, over g_max
    devices: np.ndarray  # [slot, neuron], in siemens
    joules: float


@dataclass(frozen=True)
class Comparison:
    label: str
    modelled: Course
    measured: Course
    conductance_error: float
    membranes: np.ndarray  # [point, the time and then each neuron]: the fast model's volts
    waves: Solution  # ngspice's, whose time starts a slot early
    deck: Deck

    @property
    def fire_errors(self) -> np.ndarray:
        """Fire by fire, as shares of ngspice's time of integration, or of one read if that is more."""
        count = min(len(self.modelled.reads), len(self.measured.reads))
        modelled, measured = self.modelled.reads[:count], self.measured.reads[:count]
        return np.asarray((modelled - measured) / np.maximum(measured, 1))

    @property
    def wrong_winners(self) -> int:
        modelled, measured, count = self.modelled.winners, self.measured.winners, len(self.fire_errors)
        return int(np.sum(modelled[:count] != measured[:count])) + abs(len(modelled) - len(measured))


def comparison_measures(comparisons: Sequence[Comparison]) -> dict[str, float]:
    errors = np.concatenate([each.fire_errors for each in comparisons])
    return {
        "fire_time_error": float(np.abs(errors).max()) if len(errors) else np.nan,
        "wrong_winners": sum(each.wrong_winners for each in comparisons),
        "conductance_error": max(each.conductance_error for each in comparisons),
        "window_energy_error": max(
            abs(each.modelled.joules / each.measured.joules - 1) for each in comparisons
        ),
        "compared_fires": len(errors),
    }


class _Side:
    """Notes one network's course. `reads` is the integration that came before it."""

    def __init__(self, chip: Chip, reads: float, delay: float) -> None:
        self.chip, self.reads, self.delay = chip, reads, delay
        self.fires: list[tuple[int, float, float]] = []
        self.states: list[State] = []
        self.firing = False

    def note(self, log: Log, state: State, held: bool) -> tuple[float, float]:
        """Returns when this slot's integration began and ended."""
        block, [winner], [crossing], [detected] = self.chip.block, *log
        read_time, begun = block.hardware[0].read_time, (len(self.states) + DETECT_SHARE) * block.slot
        enabled = not (held or self.firing) and detected > self.chip.tables.reference
        self.firing = winner != NOBODY
        share = crossing + self.delay / read_time if self.firing else float(enabled)
        self.reads += share
        if self.firing:
            self.fires.append((winner, begun + share * read_time, self.reads))
            self.reads = 0
        self.states.append(state)
        return begun, begun + share * read_time

    def course(self, joules: float) -> Course:
        assert self.chip.calibration
        winners, times, reads = np.reshape(self.fires, (-1, 3)).T
        weights = np.array([self.chip.weights(state) for state in self.states])
        devices = look_up(self.chip.calibration.neuron.conductances, [state.devices for state in self.states])
        return Course(winners.astype(int), times, reads, weights, devices, joules)


class Twins:
    """Answers as ngspice does, and runs the fast model beside it. Neither side sees the other."""

    def __init__(self, chip: Chip, state: State, spice: SpiceNetwork, reads: float) -> None:
        self.chip, self.spice, self.fast, self.standing = chip, spice, chip.network(state), 0.0
        self.sides = _Side(chip, reads, spice.calibration.delay), _Side(chip, reads, 0)
        self.charges, self.membranes = state.charges, list[np.ndarray]()

    @property
    def state(self) -> State:
        return self.spice.state

    def run(self, spikes: Spikes, learning: bool) -> Log:
        logs, calibration = [], self.spice.calibration
        volts, homeostatic = (
            calibration.coulombs / self.chip.block.hardware[1].capacitance,
            self.chip.block.adapts,
        )
        for slot in range(len(spikes.flags)):
            one = some_slots(spikes, slot, slot + 1)
            held = holds(int(one.flags[0]), learning and homeostatic)
            log = self.fast.run(one, learning)
            begun, ended = self.sides[0].note(log, state := self.fast.state, held)
            self.standing += self.chip.standing_joules(state.devices, 1)
            before = self.charges * (not held)
            reached = before + (state.charges - before) * (
                log.crossings[0] if log.winners[0] != NOBODY else 1
            )
            self.charges = state.charges * (log.winners[0] == NOBODY)
            corners = (
                (begun, self.charges if ended == begun else before),
                (ended, reached),
                (ended, self.charges),
            )
            self.membranes += [np.r_[time, charges * volts] for time, charges in corners]
            logs.append(self.spice.run(one, learning))
            self.sides[1].note(logs[-1], self.spice.state, held)
        return Log(*map(np.concatenate, zip(*logs, strict=True)))

    def finish(self, label: str) -> Comparison:
        chip, controller, (crossbar, neuron) = self.chip, self.spice.controller, self.chip.block.hardware
        controller.next_slot()
        modelled = self.sides[0].course(sum(chip.joules(self.fast.model.totals, self.standing).values()))
        measured = self.sides[1].course(controller.joules([chip.block.slot, controller.transient.now])[0])
        misses = zip(self.spice.lumping.cells, (modelled.weights[-1] - measured.weights[-1]).T, strict=True)
        synapses = max(np.abs(means(*column)).max() for column in misses) / (
            1 - crossbar.device.g_min / crossbar.device.g_max
        )
        devices = np.abs(modelled.devices[-1] - measured.devices[-1]).max() / (
            neuron.device.g_max - neuron.device.g_min
        )
        waves, deck = controller.transient.waves, controller.transient.recording
        return Comparison(
            label, modelled, measured, max(synapses, devices), np.array(self.membranes), waves, deck
        )


@contextmanager
def twins(
    chip: Chip, state: State, slots: int, lumping: Lumping | None = None, reads: float = 0
) -> Iterator[Twins]:
    assert chip.calibration
    with spice_network(chip.calibration, state, slots, lumping) as spice:
        yield Twins(chip, state, spice, reads)
