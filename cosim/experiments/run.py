"""Running an experiment of any kind."""

from cosim.design import Bench, Design, Experiment, Infer, Sweep, Tolerance, Train
from cosim.design.spiking import Spiking
from cosim.experiments.result import Result
from cosim.session import Session


def run_experiment(design: Design, block: Experiment, session: Session) -> Result:
    # Each kind imports its own runner: a bench should not wait for Numba.
    match block:
        case Train(network=Spiking()):
            from cosim.experiments.spiking import run_spiking

            return run_spiking(block, session)
        case Train():
            from cosim.experiments.train import run_train

            return run_train(block, session)
        case Infer():
            from cosim.experiments.infer import run_infer

            return run_infer(block, session)
        case Bench():
            from cosim.experiments.bench import run_bench

            return run_bench(block, session)
        case Sweep():
            from cosim.experiments.sweep import run_sweep

            return run_sweep(design, block, session)
        case Tolerance():
            from cosim.experiments.tolerance import run_tolerance

            return run_tolerance(design, block, session)
    raise TypeError(f"{block.title} has no runner")
