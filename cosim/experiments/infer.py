"""The `infer` experiment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cosim.calibration.crossbar import Calibration
from cosim.design import Infer, Train
from cosim.design.infer_measures import BUDGET
from cosim.errors import InputError
from cosim.experiments.budget import Cost, error_budget
from cosim.experiments.deployment import Deployment, Score
from cosim.experiments.result import Result, Verdict
from cosim.experiments.task import Task
from cosim.imported.model import Model
from cosim.imported.npz_weights import read_npz, trained_model
from cosim.session import Session


@dataclass(frozen=True)
class LayerUse:
    """Reads and joules are for one sample, at the last score."""

    name: str
    rows: int
    columns: int
    tiles: int
    input_range: float
    weight_range: float
    reads: float
    energy: float


@dataclass(frozen=True, kw_only=True)
class InferResult(Result):
    experiment: Infer
    network: str
    scores: Sequence[Score]
    ideal_predictions: np.ndarray
    labels: np.ndarray
    layers: Sequence[LayerUse]
    conductances: list[np.ndarray]  # of each layer at `age`: [row, column] in siemens
    budget: Sequence[Cost]
    calibration: Calibration | None
    training: Result | None

    @property
    def predictions(self) -> np.ndarray:
        """The class of each test sample at `age`."""
        return self.scores[-1].predictions

    @property
    def audit_verdicts(self) -> list[Verdict]:
        """With any that the training of these weights failed."""
        inherited = self.training.audit_verdicts if self.training else []
        return super().audit_verdicts + [verdict for verdict in inherited if verdict.passed is False]


def run_infer(block: Infer, session: Session) -> InferResult:
    task, training = task_of(block, session)
    deployment = Deployment(block, task, session)
    scores = deployment.run()
    measures, audit, budget = _measures(deployment, scores), deployment.audit(), []
    if block.error_budget == "yes":
        budget = error_budget(block, task, session)
        possible = (
            name for name, each in BUDGET.items() if block.fidelity != "abstract" or not each.calibrated_only
        )
        measures |= dict.fromkeys(possible, 0.0) | {f"{cost.effect}_loss": cost.loss for cost in budget}
    if audit:
        for cost in budget:
            reads = cost.audit.reads if cost.audit else ()
            audit = replace(
                audit, reads=(*audit.reads, *(replace(read, label=f"{cost.effect} alone") for read in reads))
            )
    return InferResult(
        experiment=block,
        measures=measures | (audit.measures if audit else {}),
        audit=audit,
        network=task.model.name,
        scores=scores,
        ideal_predictions=task.ideal,
        labels=task.labels,
        layers=_layer_uses(deployment, scores[-1]),
        conductances=[
            layer.readout.conductances * block.crossbar.device.g_max for layer in deployment.layers
        ],
        budget=budget,
        calibration=deployment.calibration,
        training=training,
    )


def task_of(block: Infer, session: Session) -> tuple[Task, Result | None]:
    """With the training run that gave the weights, if one did."""
    model, training = _network(block, session)
    try:
        return Task(block, model), training
    except InputError as error:
        raise error if error.location else block.error("weights", error.message, error.hint) from None


def _network(block: Infer, session: Session) -> tuple[Model, Result | None]:
    if isinstance(block.weights, Train):
        from cosim.experiments.train import run_train

        training = run_train(block.weights, session)
        return trained_model(training.weights, block.weights.network), training
    try:
        if block.weights.suffix.lower() == ".npz":
            return read_npz(block.weights, block.activation), None
        from cosim.imported.onnx_file import read_onnx

        return read_onnx(block.weights), None
    except InputError as error:
        raise block.error("weights", error.message, error.hint) from None


def _layer_uses(deployment: Deployment, score: Score) -> list[LayerUse]:
    return [
        LayerUse(
            layer.mapped.product.name,
            rows=layer.mapped.targets.shape[0],
            columns=layer.mapped.targets.shape[1],
            tiles=layer.readout.tiles[0] * layer.readout.tiles[1],
            input_range=layer.mapped.input_range,
            weight_range=layer.mapped.weight_range,
            reads=float(reads),
            energy=float(energy),
        )
        for layer, reads, energy in zip(deployment.layers, score.reads, score.energies, strict=True)
    ]


def _measures(deployment: Deployment, scores: Sequence[Score]) -> dict[str, float]:
    task, layers, last = deployment.task, deployment.layers, scores[-1]
    ideal, cells = (
        float(np.mean(task.ideal == task.labels)),
        sum(layer.mapped.targets.size for layer in layers),
    )
    drift = deployment.block.crossbar.device.drift
    measures = {
        "accuracy": last.accuracy,
        "fresh_accuracy": math.nan if drift and scores[0].time > drift.start else scores[0].accuracy,
        "ideal_accuracy": ideal,
        "accuracy_loss": round(ideal - last.accuracy, 12),
        "agreement": last.agreement,
        "test_samples": len(task.labels),
        "cells": cells,
        "tiles": sum(use.tiles for use in _layer_uses(deployment, last)),
        "writes_per_cell": sum(layer.mapped.cells.attempts for layer in layers) / cells,
        "conversions": last.conversions,
        "infer_seconds": deployment.seconds,
    }
    if deployment.block.fidelity == "abstract":
        return measures
    return measures | {
        "saturated_cells": sum(layer.saturated for layer in layers) / cells,
        "inference_energy": last.energy,
        "converter_energy": last.converter_energy,
    }
