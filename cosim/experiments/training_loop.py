"""A training run from its first weights to its last score."""

import math
from time import perf_counter

import numpy as np

from cosim.calibration.audit import READS_PER_MOMENT, moment_count
from cosim.calibration.write_audit import Window
from cosim.datasets import Dataset
from cosim.design import Train
from cosim.experiments.curves import curve_measures
from cosim.experiments.hardware import Hardware
from cosim.networks.perceptron import first_weights
from cosim.session import Session

# Compiled code can neither show progress nor be interrupted, so one call covers about this many weights.
WEIGHTS_PER_CALL = 20_000_000
RANGE_STEPS = 100  # ADCs follow the weights: their ranges are set this often, from as many training images


class TrainingLoop:
    """Takes the images in their stored order, and pauses to score and to keep moments for the audit."""

    def __init__(
        self, block: Train, data: Dataset, trained: Hardware, tested: Hardware, session: Session
    ) -> None:
        self.block, self.data, self.trained, self.tested, self.session = block, data, trained, tested, session
        self.epoch = len(data.train_images)
        self.steps = min(block.epochs * self.epoch, block.limit or block.epochs * self.epoch)
        self.test_samples = len(data.test_images[: block.test_limit])
        network = trained.network
        weights = sum(layer.weights.size for layer in network.layers)
        self.stride = max(1, WEIGHTS_PER_CALL // weights) if block.fidelity != "spice" else 1
        self.random = np.random.default_rng([block.seed, 1])
        self.seconds = 0.0
        self.spent_training, self.spent_scoring = np.zeros(
            (2, 3)
        )  # as `Hardware.spent`; the second of one scoring
        self.windows: list[Window] = []
        self.curve: list[tuple[int, float]] = []

    @property
    def measures(self) -> dict[str, float]:
        block = self.block
        measures = curve_measures(block, self.curve, self.epoch) | {
            "samples": self.steps,
            "test_samples": self.test_samples,
            "train_seconds": self.seconds,
        }
        if (arrays := self.trained.network.arrays) and block.fidelity != "abstract":
            measures["read_energy"] = self.spent_training[0] / (self.steps * len(arrays))
            measures["inference_energy"] = self.spent_scoring[0] / self.test_samples
        if store := self.trained.pulsed:
            (_, pulses, joules), response = self.spent_training, store.calibration.response
            measures["pulses"], measures["write_energy"] = int(pulses), joules / self.steps
            measures["pulse_energy"] = joules / pulses if pulses else math.nan
            measures["window_pulses"] = (1 - response.g_min) / response.step
            measures["retention"] = store.calibration.retention
        if block.offload and (store := self.tested.pulsed):
            measures["offload_energy"] = self.spent_scoring[2]
            measures["offload_levels"] = len(store.calibration.levels)
            measures["offload_retention"] = store.calibration.retention
        return measures

    def run(self) -> None:
        block, network, calibration = self.block, self.trained.network, self.trained.calibration
        count = moment_count(calibration.crossbar) if calibration and self.session.audit else 0
        audited = list(np.linspace(0, self.steps, count).astype(int))
        watched = self._watched_stretches() if count else {}
        network.write(first_weights(block.network, block.seed), block.seed)
        if network.compiled:
            self.session.map("Loading the kernels", lambda _: self._learn(0, 0), [None])
        every, step, self.seconds = block.evaluate_every or self.epoch, 0, 0.0
        while True:
            self.session.progress(f"Training {block.network.name}", step, self.steps)
            if step % RANGE_STEPS == 0:
                network.set_ranges(self.data.train_images[:RANGE_STEPS])
            while audited and audited[0] == step:
                self._keep_moment(self.trained, f"step {audited.pop(0):,}")
            if step in (self.steps, block.hold_from * self.epoch) or (step and step % every == 0):
                self.curve.append((step, self._score(step)))
            if step == self.steps:
                break
            periods = every, self.epoch, *[RANGE_STEPS] * bool(network.imperfect)
            pauses = (step + period - step % period for period in periods)
            store = self.trained.pulsed
            if store and step in watched:
                store.start_watch(f"steps {step:,} on")
            stride = 1 if store and store.watch else self.stride
            stop = int(
                min(self.steps, step + stride, *pauses, *audited[:1], *(at for at in watched if at > step))
            )
            self._learn(step, stop - step)
            if store and store.watch:
                store.watch.note()
                if stop in watched.values():
                    self.windows.append(store.end_watch())
            step = stop
        if count and block.offload:
            self._keep_moment(self.tested, "offloaded")
            self.windows += [store.end_watch()] if (store := self.tested.pulsed) else []

    def _watched_stretches(self) -> dict[int, int]:
        """The first and the last step of the windows at the start, the middle and the end."""
        if not (store := self.trained.pulsed):
            return {}
        length = min(store.calibration.crossbar.audit_pulses, max(1, self.steps // 3))
        return {first: first + length for first in (0, (self.steps - length) // 2, self.steps - length)}

    def _keep_moment(self, hardware: Hardware, label: str) -> None:
        assert hardware.auditor
        drawn = self.random.integers(min(self.steps, self.epoch), size=READS_PER_MOMENT)
        hardware.auditor.add(hardware.network.moments(label, self.data.train_images[drawn]))

    def _learn(self, step: int, count: int) -> None:
        network, samples = self.trained.network, slice(step % self.epoch, step % self.epoch + count)
        spent, started = self.trained.spent, perf_counter()
        network.train(self.data.train_images[samples], self.data.train_labels[samples], self.block.rate)
        self.seconds += perf_counter() - started
        self.spent_training += self.trained.spent - spent
        if store := self.trained.pulsed:
            store.require_in_reach()

    def _score(self, step: int) -> float:
        network, offloads = self.tested.network, self.block.offload is not None
        images, correct, spent = self.data.test_images[: self.test_samples], 0, self.tested.spent
        if offloads:
            network.write(self.trained.network.weights, self.block.seed, step, offloading=True)
            network.set_ranges(self.data.train_images[:RANGE_STEPS])
        for first in range(0, self.test_samples, self.stride):
            guesses = network.classify(images[first : first + self.stride], ageing=offloads)
            correct += int(np.sum(guesses == self.data.test_labels[first : first + len(guesses)]))
            if self.block.fidelity == "spice":
                self.session.progress("Scoring in ngspice", first + len(guesses), self.test_samples)
        self.spent_scoring = self.tested.spent - spent
        if offloads and (store := self.tested.pulsed) and store.watch:
            store.watch.note(self.test_samples)
            store.require_in_reach()
        return correct / self.test_samples
