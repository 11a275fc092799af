"""A network that is programmed once, and scored as its cells age."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from cosim.calibration.audit import READS_PER_MOMENT, Audit, Moment, audit, moment_count
from cosim.calibration.crossbar import Calibration, calibrate
from cosim.calibration.fast_array import FastArray
from cosim.calibration.reach import covering_span
from cosim.calibration.states import state_map
from cosim.design import Infer, format_quantity
from cosim.experiments.task import Task
from cosim.networks.arrays import IdealArray, SpiceArray
from cosim.networks.deployed.layer import DeployedLayer, MappedLayer
from cosim.networks.deployed.readout import ArrayMaker
from cosim.session import Session, silent


@dataclass(frozen=True)
class Score:
    """The reads and joules of each layer's array are the mean for one sample."""

    time: float
    predictions: np.ndarray
    accuracy: float
    agreement: float
    reads: np.ndarray
    energies: np.ndarray
    conversions: float
    converter_energy: float

    @property
    def energy(self) -> float:
        return float(self.energies.sum()) + self.converter_energy


def _mapped(block: Infer, task: Task) -> list[MappedLayer]:
    return [
        MappedLayer(block, product, task.seen[depth], depth, task.model.trained_in_place)
        for depth, product in enumerate(task.model.layers)
    ]


def _span(block: Infer, mapped: Sequence[MappedLayer]) -> np.ndarray:
    """Each cell drifts one way, so the first and the last time bound all."""
    states = (layer.cells.aged(layer.programmed, time) for layer in mapped for time in (0, block.age))
    ends = np.array([(each.min(), each.max()) for each in states], float)
    return covering_span(block.crossbar, ends.min(), ends.max())


def first_reads(block: Infer, task: Task) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each layer's siemens at `age`, and the heaviest read of what software gives it for the first sample."""
    mapped, siemens, drives = _mapped(block, task), [], []
    span = _span(block, mapped)
    for each, vectors in zip(mapped, task.vectors(task.images[:1]), strict=True):
        layer = DeployedLayer(each, lambda shape: IdealArray(), span)
        layer.age_to(block.age)
        siemens.append(layer.readout.conductances.astype(float) * block.crossbar.device.g_max)
        drives.append(max(layer.drives(vectors), key=np.sum)[np.newaxis].astype(float))
    return siemens, drives


class Deployment:
    def __init__(self, block: Infer, task: Task, session: Session) -> None:
        self.block, self.task, self.session = block, task, session
        self.calibration: Calibration | None = None
        self.moments: list[Moment] = []
        self.seconds = 0.0
        mapped = _mapped(block, task)
        span = None if block.fidelity == "abstract" else _span(block, mapped)
        make_array = self._array_maker(span)
        self.layers = [DeployedLayer(layer, make_array, span) for layer in mapped]

    def run(self) -> list[Score]:
        times, scores = self.block.times, []
        plan = self._audit_plan(len(times))
        for at, time in enumerate(times):
            started = perf_counter()
            for layer in self.layers:
                layer.age_to(time)
            scores.append(self._score(time))
            self.seconds += perf_counter() - started
            for _, depth, stretch in (entry for entry in plan if entry[0] == at):
                self._keep_moment(time, depth, stretch)
        return scores

    def audit(self) -> Audit | None:
        """Of the moments that `run` kept."""
        if not (self.calibration and self.moments):
            return None
        return audit(self.calibration, self.moments, self.block.seed, self.session)

    def _array_maker(self, span: np.ndarray | None) -> ArrayMaker:
        crossbar, session = self.block.crossbar, self.session
        if span is None:
            return lambda shape: IdealArray()
        siemens = span * crossbar.device.g_max
        if self.block.fidelity == "spice":
            states = state_map(crossbar.device, crossbar.process, *siemens)
            return lambda shape: SpiceArray(crossbar, states, shape, replace(session, progress=silent))
        [calibration] = session.map("Calibrating in ngspice", lambda g: calibrate(crossbar, g), [siemens])
        session.map("Loading the kernels", lambda n: FastArray.warm_up(calibration, (1, 1), n), [1, 10**6])
        self.calibration = calibration
        return lambda shape: FastArray(calibration, shape)

    def _score(self, time: float) -> Score:
        """Each batch draws its own noise, so neither the threads nor the other times change a result."""
        task = self.task

        def score(batch: slice) -> tuple[np.ndarray, np.ndarray]:
            twins = [layer.twin(1, batch.start) for layer in self.layers]
            before = [twin.energy for twin in twins]
            found = task.predict(
                batch, lambda depth, vectors: self.layers[depth].multiply(twins[depth], vectors)
            )
            return found, np.array(
                [(twin.reads, twin.energy - first) for twin, first in zip(twins, before, strict=True)]
            )

        session = replace(self.session, jobs=1) if self.block.fidelity == "spice" else self.session
        found, spent = zip(
            *session.map(f"Scoring at {format_quantity(time, 's')}", score, task.batches(len(task.images))),
            strict=True,
        )
        predictions, (reads, energies) = np.concatenate(found), np.sum(spent, axis=0).T / len(task.images)
        accuracy, agreement = (float(np.mean(predictions == each)) for each in (task.labels, task.ideal))
        dacs, adcs = (reads @ [layer.readout.converters for layer in self.layers]).tolist()
        joules = dacs * self.block.dac_energy + adcs * self.block.adc_energy
        return Score(time, predictions, accuracy, agreement, reads, energies, adcs, joules)

    def _audit_plan(self, times: int) -> list[tuple[int, int, np.ndarray]]:
        """The time, the layer and the test samples of each moment: every layer, from the start to the end."""
        if not (self.calibration and self.session.audit):
            return []
        count = max(moment_count(self.block.crossbar), len(self.layers))
        stretches = np.array_split(np.arange(max(len(self.task.images), count * READS_PER_MOMENT)), count)
        return [
            (round(at * (times - 1) / (count - 1)), at % len(self.layers), stretch % len(self.task.images))
            for at, stretch in enumerate(stretches)
        ]

    def _keep_moment(self, time: float, depth: int, stretch: np.ndarray) -> None:
        random = np.random.default_rng([self.block.seed, 1, len(self.moments)])
        images = self.task.images[random.choice(stretch, READS_PER_MOMENT, replace=False)]
        vectors = self.task.vectors(
            images, lambda at, given: self.layers[at].multiply(self.layers[at].twin(2), given)
        )
        label = f"layer {depth} at {format_quantity(time, 's')}"
        among = len(vectors[depth]) // len(images) * min(self.task.batch, len(self.task.images))
        self.moments.append(self.layers[depth].moment(label, vectors[depth], among, random))
