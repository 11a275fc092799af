"""The report of each kind of experiment."""

from typing import Any

from cosim.design import Bench, Infer, Sweep, Tolerance, Train
from cosim.design.spiking import Spiking
from cosim.experiments.result import Result
from cosim.reports.report import Report


def report_of(result: Any) -> Report[Any]:
    assert isinstance(result, Result)
    match result.experiment:
        case Train(network=Spiking()):
            from cosim.reports.spiking import SpikingReport

            return SpikingReport(result)  # type: ignore[arg-type]
        case Train():
            from cosim.reports.train import TrainReport

            return TrainReport(result)  # type: ignore[arg-type]
        case Infer():
            from cosim.reports.infer import InferReport

            return InferReport(result)  # type: ignore[arg-type]
        case Bench():
            from cosim.reports.bench import BenchReport

            return BenchReport(result)  # type: ignore[arg-type]
        case Sweep():
            from cosim.reports.sweep import SweepReport

            return SweepReport(result)  # type: ignore[arg-type]
        case Tolerance():
            from cosim.reports.tolerance import ToleranceReport

            return ToleranceReport(result)  # type: ignore[arg-type]
    return Report(result)
