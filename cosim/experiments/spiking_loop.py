"""A spiking network's training run, and what is noted along it."""

from contextlib import ExitStack
from time import perf_counter

import numpy as np

from cosim.calibration.audit import Moment, moment_count
from cosim.design import Train
from cosim.experiments.spiking_scores import Score, Scorer
from cosim.kernels.neurons import NOBODY
from cosim.kernels.spikes import Spikes
from cosim.kernels.stdp import Log
from cosim.networks.spike_trains import SpikeSource, raster, some_slots
from cosim.networks.spiking import FastNetwork, State
from cosim.networks.spiking_audit import Window, find_window, read_moment
from cosim.networks.spiking_comparison import Comparison, Twins, twins

SNAPSHOTS = 60
WATCHED_NEURONS = 30  # whose synapses the snapshots keep, if the images are few
DETECTED_IMAGES = 400
RASTER_SLOTS = 120
AUDIT_IMAGES = 20
SYNAPSE_READS_PER_CALL = 2_000_000_000  # Compiled code can neither show progress nor be interrupted.


class SpikingLoop:
    def __init__(self, block: Train, scorer: Scorer) -> None:
        self.block, self.scorer, self.task, self.chip = block, scorer, scorer.task, scorer.chip
        self.state = self.chip.first_state(block.seed)
        self.source, self.order = SpikeSource(block.network, block.seed, 0), self.task.order(block.seed)
        self.queue = np.zeros(0, int)
        self.seconds = self.standing_joules = 0.0
        self.totals = np.zeros(0)  # the fast model's
        self.fires = np.zeros(4)  # in each quarter of the run
        self.passed = np.zeros(2)  # the pattern slots and the noise slots that the detector let in
        self.detected: list[np.ndarray] = []  # each [image, pair, pattern or noise], of the first images
        self.raster = np.zeros((0, self.chip.rows), bool)  # of the first slots
        self.snapshots: dict[int, State] = {}  # by step, with the watched neurons' synapses
        self.scores: dict[int, Score] = {}
        self.moments: list[Moment] = []
        self.windows: list[Window] = []
        self.comparisons: list[Comparison] = []

    def run(self) -> None:
        slots = 2 * self.chip.block.pairs * self.task.steps
        with ExitStack() as resources:
            fast = self.chip.network(self.state)
            if self.block.fidelity == "spice":
                both = resources.enter_context(twins(self.chip, self.state, slots))
                self._train(both, both.fast, 1)
                self.comparisons.append(both.finish("the whole run"))
                return
            nothing = some_slots(SpikeSource(self.chip.block, 0).draw(self.task.training.images[:1]), 0, 0)
            self.scorer.session.map("Loading the kernels", lambda spikes: fast.run(spikes, False), [nothing])
            reads = self.chip.block.pairs * self.state.synapses.size * (1000 if fast.model.wired else 1)
            self._train(
                fast, fast, min(self.source.batch_size(self.chip.rows), SYNAPSE_READS_PER_CALL // reads + 1)
            )

    def _train(self, network: FastNetwork | Twins, fast: FastNetwork, stride: int) -> None:
        block, steps, session = self.block, self.task.steps, self.scorer.session
        epoch = len(self.task.training.images)
        every = block.evaluate_every or (steps if self.task.few else epoch)
        scored = {*range(every, steps, every), steps}
        watched = {
            *np.linspace(0, steps, SNAPSHOTS + 1).astype(int),
            *np.geomspace(1, steps, SNAPSHOTS // 2).astype(int),
        }
        audits = session.audit and block.fidelity == "calibrated"
        audited = set(
            np.linspace(0, steps, moment_count(block.network.crossbar) if audits else 0).astype(int)
        )
        step = 0
        for pause in sorted(map(int, scored | watched | audited)):
            while step < pause:
                session.progress(f"Training {block.network.name}", step, steps)
                count, started = min(stride, pause - step), perf_counter()
                spikes = self.source.draw(self.task.training.images[self._next(count)])
                log = network.run(spikes, True)
                self.seconds += perf_counter() - started
                self._note(step, spikes, log)
                self.standing_joules += self.chip.standing_joules(fast.model.devices, len(spikes.flags))
                step += count
            small = self.task.few or block.fidelity == "spice"
            if small or step in scored or step in audited:
                self.state = network.state
            synapses = self.state.synapses[: WATCHED_NEURONS * self.task.few].copy()
            devices = self.state.devices if small else fast.model.devices.copy()
            self.snapshots[step] = State(synapses, devices, np.zeros(0))
            if step in audited:
                self._keep_for_audit(step)
            if step in scored:
                self.scores[step] = self.scorer.score(self.state)
        self.totals = fast.model.totals

    def _next(self, count: int) -> np.ndarray:
        while len(self.queue) < count:
            self.queue = np.r_[self.queue, next(self.order)]
        taken, self.queue = self.queue[:count], self.queue[count:]
        return taken

    def _note(self, step: int, spikes: Spikes, log: Log) -> None:
        pairs = self.chip.block.pairs
        fired = 2 * pairs * step + np.flatnonzero(log.winners != NOBODY)
        self.fires += np.bincount(4 * fired // (2 * pairs * self.task.steps), minlength=4)
        detected = log.detector.reshape(-1, pairs, 2)
        self.passed += [np.count_nonzero(detected[..., kind] > self.chip.tables.reference) for kind in (0, 1)]
        if step < DETECTED_IMAGES:
            self.detected.append(detected[: DETECTED_IMAGES - step])
        if lacking := min(RASTER_SLOTS - len(self.raster), len(spikes.flags)):
            self.raster = np.vstack([self.raster, raster(some_slots(spikes, 0, lacking), self.chip.rows)])

    def _keep_for_audit(self, step: int) -> None:
        """With spikes of its own, so that an audit changes no result."""
        images, label = self.task.training.images, f"step {step:,}"
        drawn = np.random.default_rng([self.block.seed, 5, step]).integers(len(images), size=AUDIT_IMAGES)
        spikes = SpikeSource(self.chip.block, self.block.seed, 5, step).draw(images[drawn])
        self.moments.append(read_moment(self.chip, label, self.state, spikes))
        self.windows.append(find_window(self.chip, label, self.state, spikes))
