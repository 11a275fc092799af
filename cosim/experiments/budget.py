"""The error budget: what each non-ideality costs when it is the only one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cosim.calibration.audit import Audit
from cosim.design import Crossbar, Device, Fidelity, Infer, ModelSource, built_in_models
from cosim.design.effects import active, only
from cosim.experiments.deployment import Deployment
from cosim.experiments.task import Task
from cosim.session import Session


@dataclass(frozen=True)
class Cost:
    effect: str
    accuracy: float
    loss: float  # of accuracy
    changed: float  # the share of the predictions that it changes
    audit: Audit | None


def error_budget(block: Infer, task: Task, session: Session) -> list[Cost]:
    """The dearest first. With `gates` there are always input bits, so the rest count from those."""
    costs, baseline = [], task.ideal
    for effect, crossbar, fidelity in _cases(block):
        alone = Deployment(replace(block, crossbar=crossbar, fidelity=fidelity, age_points=1), task, session)
        [score] = alone.run()
        loss = int((baseline == task.labels).sum() - (score.predictions == task.labels).sum()) / len(baseline)
        costs.append(
            Cost(effect, score.accuracy, loss, float((score.predictions != baseline).mean()), alone.audit())
        )
        if effect == "input_bits" and crossbar.drive == "gates":
            baseline = score.predictions
    return sorted(costs, key=lambda cost: (-cost.loss, -cost.changed))


def _cases(block: Infer) -> Iterator[tuple[str, Crossbar, Fidelity]]:
    crossbar = block.crossbar
    always = ["input_bits"] if crossbar.drive == "gates" else []
    for effect in dict.fromkeys([*always, *active(crossbar)]):
        yield effect, only(crossbar, [*always, effect]), "abstract"
    if block.fidelity == "abstract":
        return
    circuit, device = only(crossbar, always), crossbar.device
    if always:
        yield "circuit", circuit, block.fidelity
        return
    yield "cells", replace(circuit, wire=0), block.fidelity
    if crossbar.wire:
        linear = Device(
            model=ModelSource(built_in_models()["resistor"]), g_min=device.g_min, g_max=device.g_max
        )
        bare = replace(circuit, device=linear, access=None, sense=None, set=None, reset=None, selector=None)
        yield "wires", bare, block.fidelity
