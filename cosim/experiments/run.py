"""Running an experiment of any kind."""

from cosim.design import Bench, Design, Experiment, Train
from cosim.experiments.result import Result
from cosim.session import Session


def run_experiment(design: Design, block: Experiment, session: Session) -> Result:
    # Each kind imports its own runner: a bench should not wait for Numba.
    match block:
        case Train():
            from cosim.experiments.train import run_train

            return run_train(block, session)
        case Bench():
            from cosim.experiments.bench import run_bench

            return run_bench(block, session)
    raise TypeError(f"{block.title} has no runner")
