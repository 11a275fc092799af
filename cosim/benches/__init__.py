"""For each test of `cosim.design.benches`, a function `(test, subject, variation) -> Plan`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cosim.benches.amplifier import plan_amplifier_ac
from cosim.benches.column import plan_column
from cosim.benches.device_storage import plan_read_disturb, plan_retention
from cosim.benches.device_writes import plan_iv_loop, plan_pulse_train
from cosim.benches.memory import plan_weight_decay, plan_write_noise
from cosim.benches.neuron import plan_firing, plan_threshold
from cosim.benches.plan import Plan
from cosim.benches.stimulus import plan_stimulus
from cosim.circuits.variation import Variation
from cosim.design.bench import Bench

# By the test's keyword.
PLANNERS: dict[str, Callable[[Any, Any, Variation], Plan]] = {
    # One line for each test.
    "pulse_train": plan_pulse_train,
    "iv_loop": plan_iv_loop,
    "retention": plan_retention,
    "read_disturb": plan_read_disturb,
    "amplifier_ac": plan_amplifier_ac,
    "threshold": plan_threshold,
    "firing": plan_firing,
    "column": plan_column,
    "stimulus": plan_stimulus,
    "write_noise": plan_write_noise,
    "weight_decay": plan_weight_decay,
}


def plan_bench(bench: Bench) -> Plan:
    """The bench's plan, with its decks named after it."""
    plan = PLANNERS[bench.test.keyword](bench.test, bench.of, Variation(bench.seed))
    names = [bench.name, *(f"{bench.name}_{deck.name}" for deck in plan.decks[1:])]
    return replace(
        plan, decks=[replace(deck, name=name) for deck, name in zip(plan.decks, names, strict=False)]
    )
