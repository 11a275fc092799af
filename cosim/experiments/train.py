"""The `train` experiment."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from cosim.calibration.audit import READS_PER_MOMENT, Moment, audit, moment_count
from cosim.calibration.crossbar import Calibration, calibrate, needed_range
from cosim.calibration.fast_array import FastArray
from cosim.calibration.states import state_map
from cosim.datasets import Dataset, load_dataset
from cosim.design import Train
from cosim.experiments.result import Result
from cosim.networks.arrays import LockStepArray, SpiceArray
from cosim.networks.perceptron import ArrayMaker, Network
from cosim.session import Session, silent

# Compiled code can neither show progress nor be interrupted, so it runs for about this many weights at a time.
WEIGHTS_PER_CALL = 20_000_000


@dataclass(frozen=True, kw_only=True)
class TrainResult(Result):
    experiment: Train
    curve: np.ndarray  # [scoring, 2]: the samples so far, and the test accuracy
    weights: list[np.ndarray]  # of each layer: [input, output], with the bias last
    conductances: list[np.ndarray]  # of each layer: [row, column] in siemens
    calibration: Calibration | None


def run_train(block: Train, session: Session) -> TrainResult:
    data, crossbar = load_dataset(block.dataset), block.network.crossbar
    calibration = None
    if crossbar and block.fidelity == "calibrated":
        [calibration] = session.map("Calibrating in ngspice", calibrate, [crossbar])
    with ExitStack() as resources:
        network = Network(block.network, block.seed, _array_maker(block, calibration, session, resources))
        run = _Training(block, network, data, session)
        run.finish()
    measures = {
        "accuracy": run.curve[-1][1],
        "samples": run.steps,
        "test_samples": run.test_samples,
        "train_seconds": run.seconds,
    }
    audited = audit(calibration, run.moments, block.seed, session) if calibration and session.audit else None
    if audited:
        measures |= audited.measures | {"speedup": audited.spice_seconds / (run.seconds / run.steps)}
    return TrainResult(
        experiment=block,
        measures=measures,
        audit=audited,
        curve=np.array(run.curve),
        weights=network.weights,
        conductances=network.conductances,
        calibration=calibration,
    )


def _array_maker(
    block: Train, calibration: Calibration | None, session: Session, resources: ExitStack
) -> ArrayMaker | None:
    if calibration:
        return lambda shape: FastArray(calibration, shape)
    if block.fidelity == "abstract" or not (crossbar := block.network.crossbar):
        return None
    states = state_map(crossbar.device, crossbar.process, *needed_range(crossbar))
    if crossbar.device.compile().driven:
        return lambda shape: LockStepArray(crossbar, states, shape, session, resources)
    return lambda shape: SpiceArray(crossbar, states, shape, replace(session, progress=silent))


class _Training:
    """Takes the images in their stored order, and pauses to score and to keep moments for the audit."""

    def __init__(self, block: Train, network: Network, data: Dataset, session: Session) -> None:
        self.block, self.network, self.data, self.session = block, network, data, session
        self.epoch = len(data.train_images)
        self.steps = min(block.epochs * self.epoch, block.limit or block.epochs * self.epoch)
        self.test_samples = len(data.test_images[: block.test_limit])
        weights = sum(layer.weights.size for layer in network.layers)
        self.stride = max(1, WEIGHTS_PER_CALL // weights) if network.compiled else 1
        self.seconds = 0.0
        self.curve: list[tuple[int, float]] = []
        self.moments: list[Moment] = []

    def finish(self) -> None:
        block, crossbar = self.block, self.block.network.crossbar
        count = moment_count(crossbar) if crossbar and block.fidelity == "calibrated" else 0
        audited = list(np.linspace(0, self.steps, count).astype(int))
        random = np.random.default_rng([block.seed, 1])
        if self.network.compiled:
            self.session.map("Loading the kernels", lambda _: self._learn(0, 0), [None])
        every, step, self.seconds = block.evaluate_every or self.epoch, 0, 0.0
        while True:
            self.session.progress(f"Training {block.network.name}", step, self.steps)
            while audited and audited[0] == step:
                drawn = random.integers(min(self.steps, self.epoch), size=READS_PER_MOMENT)
                self.moments += self.network.moments(
                    f"step {audited.pop(0):,}", self.data.train_images[drawn]
                )
            if step == self.steps or (step and step % every == 0):
                self.curve.append((step, self._score()))
            if step == self.steps:
                return
            pauses = (step + period - step % period for period in (every, self.epoch))
            stop = int(min(self.steps, step + self.stride, *pauses, *audited[:1]))
            self._learn(step % self.epoch, stop - step)
            step = stop

    def _learn(self, first: int, count: int) -> None:
        samples, started = slice(first, first + count), perf_counter()
        self.network.train(self.data.train_images[samples], self.data.train_labels[samples], self.block.rate)
        self.seconds += perf_counter() - started

    def _score(self) -> float:
        images, correct = self.data.test_images[: self.test_samples], 0
        for first in range(0, self.test_samples, self.stride):
            guesses = self.network.classify(images[first : first + self.stride])
            correct += int(np.sum(guesses == self.data.test_labels[first : first + len(guesses)]))
            if not self.network.compiled:
                self.session.progress("Scoring in ngspice", first + len(guesses), self.test_samples)
        return correct / self.test_samples
