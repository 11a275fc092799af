"""The `train` experiment, for a spiking network."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cosim.calibration.audit import audit
from cosim.circuits.deck import Deck
from cosim.design import Train
from cosim.experiments.curves import curve_measures
from cosim.experiments.result import Result, Verdict
from cosim.experiments.spiking_images import Task, task_of
from cosim.experiments.spiking_loop import SpikingLoop
from cosim.experiments.spiking_scores import Contour, Intrusion, Score, Scorer
from cosim.networks.spike_trains import SpikeSource
from cosim.networks.spiking import State
from cosim.networks.spiking_audit import replay
from cosim.networks.spiking_chip import Chip
from cosim.networks.spiking_comparison import COMPARISON_CHECKS, Comparison, comparison_measures, twins
from cosim.networks.spiking_spice import Lumping, circuit_of
from cosim.session import Session, silent

# At the fidelity `spice`, a pair of slots with a fire takes a second or more, and all points are kept.
MOST_SPICE_SYNAPSES, MOST_SPICE_SLOTS, MOST_SPICE_SYNAPSE_SLOTS = 2000, 20_000, 200_000
MOST_EXPORTED_SYNAPSES = 400_000


@dataclass(frozen=True, kw_only=True)
class SpikingResult(Result):
    experiment: Train
    scorer: Scorer
    state: State
    curve: np.ndarray  # [scoring, 2]: the samples so far, and the accuracy
    score: Score
    intrusion: Intrusion | None
    detected: np.ndarray  # [image, pair, pattern or noise]: the detector's current, in units of read * g_max
    raster: np.ndarray  # [slot, row]: the first spikes
    snapshots: Mapping[int, State]
    comparisons: Sequence[Comparison]

    @property
    def chip(self) -> Chip:
        return self.scorer.chip

    @property
    def task(self) -> Task:
        return self.scorer.task

    @property
    def weights(self) -> np.ndarray:
        """[pixel, neuron]: the learned conductances over g_max."""
        return self.chip.weights(self.state)

    @property
    def confusion(self) -> np.ndarray:
        """[label, answer] in shares of each label's images, with no answer last."""
        return np.asarray(self.score.counts / np.maximum(self.score.counts.sum(axis=1, keepdims=True), 1))

    @property
    def sweep_arrays(self) -> Mapping[str, np.ndarray]:
        return {"confusion": self.confusion}

    @cached_property
    def contour(self) -> Contour:
        return self.scorer.contour(self.state)

    @property
    def audit_verdicts(self) -> list[Verdict]:
        """At the fidelity `spice` the results are ngspice's own, so the comparison cannot fail them."""
        compared = [Verdict.of(check, self.measures) for check in COMPARISON_CHECKS] if self.audit else []
        return super().audit_verdicts + compared


def run_spiking(block: Train, session: Session) -> SpikingResult:
    task = task_of(block)
    if block.fidelity == "spice":
        shown = task.steps, len(task.test.images), 0 if task.intruders is None else 2 * len(task.intruders)
        _require_small(block, task.pixels, max(shown))
    chip = Chip.of(block.network, task.pixels, block.fidelity == "abstract", session)
    if chip.calibration and block.fidelity == "calibrated":
        chip.calibration.require_stiff_wires(task.pixels)
    loop = SpikingLoop(block, scorer := Scorer(block, task, chip, session))
    loop.run()
    curve, score = [(step, each.accuracy) for step, each in loop.scores.items()], loop.scores[task.steps]
    measures = curve_measures(block, curve, len(task.training.images)) | _spike_measures(loop, score)
    intrusion, reads, comparisons = None, None, loop.comparisons
    if task.intruders is not None:
        intrusion = scorer.intrusion(loop.state, score, task.intruders)
        measures["false_fires"] = intrusion.false_fires
    if chip.calibration:
        parts = chip.joules(loop.totals, loop.standing_joules)
        measures |= {f"image_{name}_energy": float(joules) / task.steps for name, joules in parts.items()}
        measures["image_energy"] = float(sum(parts.values())) / task.steps
    if chip.calibration and loop.moments:
        reads = audit(chip.calibration.reads, loop.moments, block.seed, session)
        comparisons = session.map("Replaying fires in ngspice", lambda each: replay(chip, each), loop.windows)
        measures |= {name: value for name, value in reads.measures.items() if name in block.measures()}
    return SpikingResult(
        experiment=block,
        measures=measures | (comparison_measures(comparisons) if comparisons else {}),
        audit=reads,
        scorer=replace(scorer, session=replace(session, progress=silent)),
        state=loop.state,
        curve=np.array(curve),
        score=score,
        intrusion=intrusion,
        detected=np.concatenate(loop.detected),
        raster=loop.raster,
        snapshots=loop.snapshots,
        comparisons=comparisons,
    )


def first_image_deck(block: Train) -> Deck:
    """A recording of the controller in ngspice, since it follows the fires. A large network's lines rest."""
    task = task_of(block)
    synapses = block.network.neurons * task.pixels
    if synapses > MOST_EXPORTED_SYNAPSES:
        raise block.network.error("neurons", f"a deck takes up to {MOST_EXPORTED_SYNAPSES:,} synapses")
    chip = Chip.of(block.network, task.pixels, False, Session())
    state = chip.first_state(block.seed)
    if chip.calibration and synapses > MOST_SPICE_SYNAPSES:
        return circuit_of(chip.calibration, state, Lumping.none(state)).deck(block.name, 0)
    first = task.training.images[next(task.order(block.seed))[:1]]
    spikes = SpikeSource(block.network, block.seed, 0).draw(first)
    with twins(chip, state, len(spikes.flags)) as both:
        both.run(spikes, learning=True)
        return both.finish("the first image").deck


def _spike_measures(loop: SpikingLoop, score: Score) -> dict[str, float]:
    task, chip, fires = loop.task, loop.chip, loop.fires
    first, last = (chip.thresholds(loop.snapshots[step].devices).mean() for step in (0, task.steps))
    patterns, noise = loop.passed / (task.steps * chip.block.pairs)
    measures = {
        "silence": np.mean(score.answers < 0),
        "fires_per_image": fires.sum() / task.steps,
        "slowing": fires[0] / fires[-1] if fires[-1] else math.nan,
        "threshold_gain": last / first,
        "missed_patterns": 1 - patterns,
        "passed_noise": noise,
    }
    if task.few:
        matched = score.labels >= 0
        weights = chip.weights(loop.state).T[matched]
        lit = task.training.images[score.labels[matched]] > chip.block.on_above
        for name, pixels in (("pattern_weight", lit), ("background_weight", ~lit)):
            measures[name] = weights[pixels].mean() if pixels.any() else math.nan
    counts = {"samples": task.steps, "test_samples": len(task.test.images), "train_seconds": loop.seconds}
    return counts | {name: float(value) for name, value in measures.items()}


def _require_small(block: Train, pixels: int, images: int) -> None:
    synapses = block.network.neurons * pixels
    slots = 2 * block.network.pairs * images
    sizes = {
        "synapses": (synapses, MOST_SPICE_SYNAPSES),
        "slots": (slots, MOST_SPICE_SLOTS),
        "synapses times slots": (synapses * slots, MOST_SPICE_SYNAPSE_SLOTS),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            hint = "Lower 'image_side', 'neurons' or 'limit'. 'calibrated' replays windows of any run."
            raise block.error(
                "fidelity", f"ngspice takes up to {limit:,} {what}, and this run has {size:,}", hint
            )
