"""Scoring a spiking network, with its synapses and thresholds frozen."""

from dataclasses import dataclass, replace

import numpy as np

from cosim.design import Train
from cosim.experiments.spiking_images import Task
from cosim.kernels.neurons import NOBODY
from cosim.networks.readout import label_neurons, most_active, tally
from cosim.networks.spike_trains import SpikeSource
from cosim.networks.spiking import State
from cosim.networks.spiking_chip import Chip
from cosim.networks.spiking_spice import spice_network
from cosim.session import Session

# Each stretch starts with empty integrators and has spikes of its own, so that cores can share the work.
STRETCH = 2000
CONTOUR_POINTS, CONTOUR_PATTERNS = 12, 25


@dataclass(frozen=True)
class Score:
    labels: np.ndarray  # [neuron], or NOBODY
    counts: np.ndarray  # [label, answer], with no answer last
    answers: np.ndarray  # [test image]: the most active neuron, or NOBODY

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts) / self.counts.sum())


@dataclass(frozen=True)
class Intrusion:
    """The test images, and then as many again of which every other one is an intruder."""

    labels: np.ndarray  # [image], or NOBODY for an intruder
    answers: np.ndarray  # [image]: the neuron, or NOBODY

    @property
    def false_fires(self) -> float:
        return float(np.mean(self.answers[self.labels == NOBODY] != NOBODY))


@dataclass(frozen=True)
class Contour:
    devices: np.ndarray  # the state that every neuron's device is given
    densities: np.ndarray  # of random patterns
    chances: np.ndarray  # [density, device]: that a pattern makes a neuron fire


@dataclass(frozen=True)
class Scorer:
    block: Train
    task: Task
    chip: Chip
    session: Session

    def winners(self, stage: str, state: State, images: np.ndarray, stream: int) -> np.ndarray:
        """[image, slot]: the neuron that fires, or NOBODY."""
        block, chip, state = self.block, self.chip, replace(state, charges=np.zeros(len(state.devices)))

        def fires(first: int) -> np.ndarray:
            shown = images[first : first + STRETCH]
            batches = SpikeSource(chip.block, block.seed, stream, first).batches(shown)
            if chip.calibration and block.fidelity == "spice":
                with spice_network(chip.calibration, state, 2 * chip.block.pairs * len(shown)) as spice:
                    winners = [spice.run(spikes, False).winners for spikes in batches]
            else:
                network = chip.network(state)
                winners = [network.run(spikes, False).winners for spikes in batches]
            return np.concatenate(winners).reshape(len(shown), -1)

        return np.concatenate(self.session.map(stage, fires, range(0, len(images), STRETCH)))

    def score(self, state: State) -> Score:
        """Labels come from training images. The answer is the label whose neurons fire most."""
        task, classes = self.task, len(self.task.names)
        seen = self.winners("Labelling the neurons", state, task.labelling.images, 1)
        counts = tally(task.labelling.labels[:, np.newaxis], seen, (classes, len(state.devices)))
        labels = label_neurons(counts[:, :-1], task.few)
        winners = self.winners("Scoring", state, task.test.images, 2)
        answers = most_active(np.r_[labels, NOBODY][winners])
        return Score(labels, tally(task.test.labels, answers, (classes, classes)), most_active(winners))

    def intrusion(self, state: State, score: Score, intruders: np.ndarray) -> Intrusion:
        test = self.task.test
        known = np.arange(len(intruders)) % len(test.images)
        mixed = np.stack([test.images[known], intruders], axis=1).reshape(2 * len(known), -1)
        labels = np.column_stack([test.labels[known], np.full(len(known), NOBODY)]).ravel()
        answers = most_active(self.winners("Showing intruders", state, mixed, 3))
        return Intrusion(np.r_[test.labels, labels], np.r_[score.answers, answers])

    def contour(self, state: State) -> Contour:
        """By the fast model, with the learned synapses."""
        fast, random = replace(self, block=replace(self.block, fidelity="abstract")), np.random.default_rng(0)
        devices, densities = np.linspace(0, 1, CONTOUR_POINTS), np.linspace(0.05, 0.8, CONTOUR_POINTS)
        lit = random.random((CONTOUR_POINTS * CONTOUR_PATTERNS, self.chip.rows))
        patterns = (lit < np.repeat(densities, CONTOUR_PATTERNS)[:, np.newaxis]).astype(np.uint8) * 255
        states = (replace(state, devices=np.full(len(state.devices), device)) for device in devices)
        fired = np.array(
            [fast.winners("Mapping false fires", each, patterns, 4).max(axis=1) >= 0 for each in states]
        )
        return Contour(devices, densities, fired.reshape(CONTOUR_POINTS, CONTOUR_POINTS, -1).mean(axis=2).T)
