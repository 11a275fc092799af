"""The abstract spiking network against Brian2. Both get the same spikes, drawn beforehand."""

from dataclasses import asdict
from functools import partial

import numpy as np

from benchmarks.comparison import Comparison, Outcome, agreed, least_seconds
from benchmarks.environments import BRIAN2
from cosim.datasets import load_dataset
from cosim.design.spiking import Spiking
from cosim.kernels.neurons import CONDUCTANCE, NOBODY
from cosim.networks.spike_trains import SpikeSource, raster
from cosim.networks.spiking import FastNetwork, first_state, ideal_tables, look_up

SAME_FIRES = 200  # rounding decides a near tie sooner or later, and the two runs then part
FIRES_WITHIN = 0.02


def compare(neurons: int) -> Outcome:
    block, images = Spiking(neurons=neurons), load_dataset("mnist_sample").train_images
    spikes, tables = SpikeSource(block, 0).draw(images), ideal_tables(block)
    state = first_state(block, tables, images.shape[1], 0, 0)
    spiking = raster(spikes, images.shape[1])
    theirs = BRIAN2.run(
        spiking=spiking,
        detected=spiking.sum(axis=1) > block.detector,
        weights=look_up(tables.synapse[CONDUCTANCE], state.synapses),
        **asdict(block.ideal),
    )
    networks = [FastNetwork(block, tables, state) for _ in range(11)]
    winners = networks.pop().run(spikes, learning=True).winners
    seconds = least_seconds(lambda: networks.pop().run(spikes, learning=True), len(networks))
    fires, their_fires = (np.flatnonzero(each != NOBODY) for each in (winners, theirs["winners"]))
    same = int(np.logical_and.accumulate(winners == theirs["winners"])[fires].sum())
    holds = same >= SAME_FIRES and abs(len(fires) / len(their_fires) - 1) <= FIRES_WITHIN
    finding = f"{len(their_fires):,} and {len(fires):,} fires, the first {same:,} alike"
    return Outcome(float(theirs["seconds"]) / len(winners), seconds / len(winners), agreed(holds, finding))


ROWS = [Comparison(f"STDP slot, 784 to {n}", BRIAN2.title, 4, partial(compare, n)) for n in (10, 400)]
