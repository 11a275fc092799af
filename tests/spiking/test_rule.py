"""The compiled network against a plain NumPy one, and the spikes against their statistics."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cosim.design.spiking import Ideal, Spiking
from cosim.kernels.spikes import Spikes
from cosim.networks.readout import label_neurons, most_active
from cosim.networks.spike_trains import SpikeSource, raster
from cosim.networks.spiking import State
from cosim.networks.spiking_chip import Chip
from cosim.session import Session


def chip_of(block, rows):
    return Chip.of(block, rows, abstract=True, session=Session(1))


def by_hand(block, weights, spiking):
    """docs/spiking.md, slot by slot. Returns the fires, the weights[row, neuron] and the thresholds."""
    ideal, weights, fires, firing = block.ideal, weights.copy(), [], None
    thresholds, charges = np.full(block.neurons, ideal.threshold), np.zeros(block.neurons)
    for slot, rows in enumerate(spiking):
        image, place = divmod(slot, 2 * block.pairs)
        last = place == 2 * block.pairs - 1
        resets = last and block.adapts and block.reset_every and (image + 1) % block.reset_every == 0
        if firing is not None:
            weights[rows, firing] -= ideal.depression * (weights[rows, firing] - ideal.off)
        held, firing = firing is not None or resets or (last and block.discharge == "images"), None
        if held:
            charges[:] = 0
        elif rows.sum() > block.detector:
            currents = weights[rows].sum(axis=0)
            crossings = (thresholds - charges) / currents
            charges += currents
            if crossings.min() < 1:
                fires.append((slot, firing := crossings.argmin(), crossings.min()))
                weights[rows, firing] += ideal.potentiation * (1 - weights[rows, firing])
                if block.adapts and (place // 2 < block.pairs - 1 or fires[-1][2] < 1 - block.late):
                    thresholds[firing] += ideal.rise * (ideal.span * ideal.threshold - thresholds[firing])
        if resets:
            thresholds -= ideal.fall * (thresholds - ideal.threshold)
    return np.reshape(fires, (-1, 3)), weights, thresholds


@settings(max_examples=30)
@given(
    seed=st.integers(0, 1000),
    neurons=st.sampled_from([1, 3, 16, 17, 40]),
    pairs=st.integers(1, 4),
    late=st.sampled_from([0, 0.6, 1]),
    homeostasis=st.sampled_from(["on", "off"]),
    discharge=st.sampled_from(["fires", "images"]),
    reset_every=st.sampled_from([None, 1, 4]),
    detector=st.sampled_from([0.5, 6.5]),
)
def test_the_kernel_follows_the_equations(seed, **keys):
    ideal = Ideal(potentiation=0.3, depression=0.6, threshold=9, rise=0.05, fall=0.2)
    block = Spiking(ideal=ideal, init=(0.2, 0.9), noise=0.08, **keys)
    chip, images = chip_of(block, 37), np.random.default_rng(seed).integers(2, size=(25, 37)) * 255
    spikes, state = SpikeSource(block, seed).draw(images), chip.first_state(seed)
    log = (network := chip.network(state)).run(spikes, learning=True)
    fires, weights, thresholds = by_hand(block, chip.weights(state), raster(spikes, 37))
    fired = np.flatnonzero(log.winners >= 0)
    assert len(fires) > 2
    assert np.column_stack([fired, log.winners[fired], log.crossings[fired]]) == pytest.approx(
        fires, abs=1e-4
    )
    assert chip.weights(network.state) == pytest.approx(weights, abs=1e-5)
    assert chip.thresholds(network.state.devices) == pytest.approx(thresholds, rel=1e-5)


def test_the_earliest_crossing_wins_and_not_the_largest_excess():
    chip = chip_of(Spiking(neurons=2, detector=0, ideal=Ideal(threshold=1, span=2, off=1e-9)), 4)
    state = State(np.array([[1.0] * 4, [0.1] * 4]), np.zeros(2), np.array([0, 0.96]))
    spikes = Spikes(np.arange(4, dtype=np.int32), np.array([0, 4], np.int32), np.zeros(1, np.uint8))
    log = chip.network(state).run(spikes, learning=False)
    assert (log.winners[0], log.crossings[0]) == (1, pytest.approx(0.04 / 0.4, abs=1e-5))


def test_a_frozen_network_fires_and_stays_as_it_is():
    block = Spiking(reset_every=2)
    chip, spikes = chip_of(block, 100), SpikeSource(block, 0).draw(np.full((10, 100), 255))
    state = State(chip.first_state(0).synapses, np.full(10, 0.3), np.zeros(10))
    assert ((network := chip.network(state)).run(spikes, learning=False).winners >= 0).sum() == 10
    assert np.array_equal(network.state.synapses, state.synapses)
    assert np.array_equal(network.state.devices, state.devices)


@pytest.mark.parametrize("coding", ["binary", "rate"])
def test_spikes_have_their_chances(coding):
    block, image = Spiking(coding=coding, activity=0.8, noise=0.1), np.array([0, 20, 21, 128, 255])
    spiking = raster(SpikeSource(block, 1).draw(np.tile(image, (20_000, 1))), 5)
    expected = 0.8 * (image > 20) * (image / 255 if coding == "rate" else 1)
    assert spiking[::2].mean(axis=0) == pytest.approx(expected, abs=0.012)
    assert spiking[1::2].mean(axis=0) == pytest.approx(0.1, abs=0.008)
    assert np.abs(np.corrcoef(np.hstack([spiking[::2, 2:], spiking[1::2]]).T) - np.eye(8)).max() < 0.03


def test_spikes_do_not_depend_on_the_batches():
    block, images = Spiking(pairs=2, reset_every=3), np.random.default_rng(0).integers(256, size=(11, 30))
    whole, source = SpikeSource(block, 5).draw(images), SpikeSource(block, 5)
    parts = [source.draw(part) for part in np.split(images, [1, 5])]
    assert np.array_equal(np.vstack([raster(part, 30) for part in parts]), raster(whole, 30))
    assert np.array_equal(np.concatenate([part.flags for part in parts]), whole.flags)


def test_the_readout():
    winners = np.array([[2, -1, 1, 1], [3, 0, -1, -1], [-1, -1, -1, -1]])
    assert most_active(winners).tolist() == [1, 3, -1]
    assert most_active(winners[2:]).tolist() == [-1]
    counts = np.array([[9, 8, 0], [7, 0, 0]])
    assert label_neurons(counts, one_each=False).tolist() == [0, 0, -1]
    assert label_neurons(counts, one_each=True).tolist() == [1, 0, -1]
