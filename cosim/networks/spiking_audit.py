"""The audit of a spiking run: ngspice repeats its reads, and fires with the pulses that follow them."""

from dataclasses import dataclass, replace

import numpy as np

from cosim.calibration.audit import READS_PER_MOMENT, Moment, capture
from cosim.kernels.neurons import NOBODY, READS_SINCE_DISCHARGE
from cosim.kernels.spikes import PARTIAL_RESET, Spikes
from cosim.networks.spike_trains import raster, some_slots
from cosim.networks.spiking import State
from cosim.networks.spiking_chip import Chip
from cosim.networks.spiking_comparison import TOLERANCE, Comparison, twins
from cosim.networks.spiking_spice import Lumping

CONTENDERS = 2


@dataclass(frozen=True)
class Window:
    """A slot and the next, for the neurons that come closest to firing in it."""

    label: str
    state: State
    reads: float  # the integration that gave its charges
    spikes: Spikes


def read_moment(chip: Chip, label: str, state: State, spikes: Spikes) -> Moment:
    """The currents that the fast network finds in some first slots. The detector is the last column."""
    slots = some_slots(spikes, 0, READS_PER_MOMENT)
    network, currents = chip.unloaded().network(state), []
    network.model.thresholds[:] = np.inf
    for slot in range(len(slots.flags)):
        log = network.run(some_slots(slots, slot, slot + 1)._replace(flags=np.zeros(1, np.uint8)), False)
        currents.append([np.r_[network.model.flat_currents, log.detector]])
    weights = np.hstack([chip.weights(state), chip.detector_weights])
    moment = capture(chip.array(weights), label, weights, raster(slots, chip.rows))
    return replace(moment, tile_currents=np.array(currents, float))


def find_window(chip: Chip, label: str, state: State, spikes: Spikes) -> Window:
    """The first fire that these spikes cause which is no near tie, else the clearest, else the first slot.

    In a near tie a rival, an end of the read or its late part is within the tolerance of the crossing.
    """
    network, count = chip.network(state), len(state.devices)
    model, best = network.model, (-np.inf, 0, np.arange(count)[:CONTENDERS])
    for slot in range(len(spikes.flags) - 1):
        lacking = (model.thresholds - model.charges).ravel()[:count]
        before = model.totals[READS_SINCE_DISCHARGE]
        if network.run(some_slots(spikes, slot, slot + 1), True).winners[0] == NOBODY:
            continue
        crossings = lacking / np.maximum(model.flat_currents, 1e-20)
        order = np.argsort(crossings, kind="stable")[:CONTENDERS]
        first, rival = crossings[order[0]], crossings[order[1:]].min(initial=1)
        margin = min(rival - first, first if before else np.inf, abs(1 - chip.block.late - first)) / (
            before + first
        )
        best = max(best, (margin, slot, np.sort(order)), key=lambda each: each[0])
        if margin > TOLERANCE:
            break
    _, slot, contenders = best
    network = chip.network(state)
    network.run(some_slots(spikes, 0, slot), True)
    flags = spikes.flags[slot : slot + 2].copy()
    flags[1] |= PARTIAL_RESET * bool(chip.block.reset_every)
    reads = network.model.totals[READS_SINCE_DISCHARGE]
    return Window(
        label, network.state.of(contenders), reads, some_slots(spikes, slot, slot + 2)._replace(flags=flags)
    )


def replay(chip: Chip, window: Window) -> Comparison:
    lumping = Lumping.of(window.state, raster(window.spikes, chip.rows), chip.block.hardware[0].wire > 0)
    with twins(chip, window.state, len(window.spikes.flags), lumping, window.reads) as both:
        both.run(window.spikes, learning=True)
        return both.finish(window.label)
