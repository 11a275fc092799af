"""The `train` experiment."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from cosim.calibration.audit import Audit
from cosim.calibration.crossbar import Calibration
from cosim.calibration.pulses import PulseCalibration
from cosim.calibration.write_audit import WRITE_CHECKS, WriteAudit, audit_writes
from cosim.design import Train
from cosim.experiments.hardware import Hardware, build_hardware
from cosim.experiments.images import images_of
from cosim.experiments.result import Result, Verdict
from cosim.experiments.training_loop import TrainingLoop
from cosim.session import Session


@dataclass(frozen=True, kw_only=True)
class TrainResult(Result):
    experiment: Train
    curve: np.ndarray  # [scoring, 2]: the samples so far, and the test accuracy
    weights: list[np.ndarray]  # of each layer: [input, output], with the bias last
    conductances: list[np.ndarray]  # of each layer: [row, column] in siemens
    calibration: Calibration | None
    pulse_calibrations: dict[str, PulseCalibration]  # of the "training" and the "offload" memory
    write_audit: WriteAudit | None

    @property
    def audit_verdicts(self) -> list[Verdict]:
        writes = [Verdict.of(check, self.measures) for check in WRITE_CHECKS] if self.write_audit else []
        return super().audit_verdicts + writes


def run_train(block: Train, session: Session) -> TrainResult:
    data = images_of(block)
    with ExitStack() as resources:
        trained = build_hardware(block, block.training_memory, session, resources)
        tested = build_hardware(block, block.offload, session, resources) if block.offload else trained
        loop = TrainingLoop(block, data, trained, tested, session)
        loop.run()
        parts = {"training": trained} | ({"offload": tested} if block.offload else {})
        reads = _audit_reads(parts.values()) if session.audit else None
    measures = loop.measures
    if reads:
        measures |= reads.measures | {"speedup": reads.spice_seconds / (loop.seconds / loop.steps)}
    writes = audit_writes(loop.windows, session) if loop.windows else None
    return TrainResult(
        experiment=block,
        measures=measures | (writes.measures if writes else {}),
        pulse_calibrations={use: part.pulsed.calibration for use, part in parts.items() if part.pulsed},
        write_audit=writes,
        audit=reads,
        curve=np.array(loop.curve),
        weights=trained.network.weights,
        conductances=trained.network.conductances,
        calibration=trained.calibration,
    )


def _audit_reads(parts: Iterable[Hardware]) -> Audit | None:
    """Its coverage and time are those of the first part."""
    audits = [part.auditor.finish() for part in parts if part.auditor]
    return replace(audits[0], reads=tuple(read for each in audits for read in each.reads)) if audits else None
