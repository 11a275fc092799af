"""The `bench` experiment."""

from collections.abc import Sequence
from dataclasses import dataclass

from cosim.benches import plan_bench
from cosim.benches.plan import Panel
from cosim.circuits.deck import Deck
from cosim.design.bench import Bench
from cosim.experiments.result import Result
from cosim.session import Session
from cosim.spice import Solution, simulate


@dataclass(frozen=True, kw_only=True)
class BenchResult(Result):
    experiment: Bench
    decks: Sequence[Deck]
    solutions: Sequence[Solution]  # one for each deck
    panels: Sequence[Panel]


def run_bench(block: Bench, session: Session) -> BenchResult:
    plan = plan_bench(block)
    solutions = session.map(f"Simulating {block.name}", simulate, plan.decks)
    outcome = plan.evaluate(solutions)
    measures = {name: float(outcome.measures[name]) for name in block.measures()}
    return BenchResult(
        experiment=block, measures=measures, decks=plan.decks, solutions=solutions, panels=outcome.panels
    )
