"""The spiking network's learning rule: what its controller does in each slot.

Compiled, it drives a `Model`. As plain Python it drives any object with the methods `listen`, `program` and
`weaken`, such as ngspice.
"""

from typing import Any, NamedTuple

from numba.extending import overload

from cosim.kernels import neurons
from cosim.kernels.compiler import OPTIONS, kernel, shared
from cosim.kernels.lanes import Floats
from cosim.kernels.neurons import NOBODY, RESET, SET, UNSOLVED
from cosim.kernels.spikes import DISCHARGE, PARTIAL_RESET, Integers, Spikes


class Log(NamedTuple):
    """For each slot."""

    winners: Integers  # the neuron that fired, or NOBODY
    crossings: Floats  # when, as a share of the read
    detector: Floats  # its current


def listen(circuit: Any, rows: Integers, held: bool, adapting: bool) -> tuple[int, float, float]:
    """One read, with the integrators discharged if `held`. Returns an entry of the log."""
    return circuit.listen(rows, held, adapting)


def program(circuit: Any, neuron: int, rows: Integers, pulse: int) -> None:
    circuit.program(neuron, rows, pulse)


def weaken(circuit: Any) -> None:
    """Gives each neuron's device a partial reset."""
    circuit.weaken()


overload(listen, jit_options=OPTIONS, strict=False)(lambda *_: lambda *given: neurons.listen(*given))
overload(program, jit_options=OPTIONS, strict=False)(lambda *_: lambda *given: neurons.program(*given))
overload(weaken, jit_options=OPTIONS, strict=False)(lambda *_: lambda *given: neurons.weaken(*given))


@shared
def holds(flags: int, adapting: bool) -> bool:
    """Whether a slot's flags keep the integrators discharged."""
    return flags & DISCHARGE != 0 or (adapting and flags & PARTIAL_RESET != 0)


@shared
def run_slots(circuit: Any, spikes: Spikes, log: Log, firing: int, learning: bool, adapting: bool) -> int:
    """A fire sets the synapses whose rows spike with it, and resets those that spike in the next slot.

    No neuron integrates until that slot is over. `firing` is the winner of the slot before the first. Returns
    that of the last, or UNSOLVED at once. Synapses change if `learning`, and thresholds if `adapting`.
    """
    for slot in range(len(spikes.flags)):
        rows, flags = spikes.rows[spikes.starts[slot] : spikes.starts[slot + 1]], spikes.flags[slot]
        held = firing != NOBODY or holds(flags, adapting)
        winner, log.crossings[slot], log.detector[slot] = listen(circuit, rows, held, adapting)
        if winner == UNSOLVED:
            return winner
        if learning and (winner != NOBODY or firing != NOBODY):
            program(circuit, max(winner, firing), rows, RESET if winner == NOBODY else SET)
        if adapting and flags & PARTIAL_RESET:
            weaken(circuit)
        log.winners[slot] = firing = winner
    return firing


@kernel
def run_compiled(model: Any, spikes: Spikes, log: Log, firing: int, learning: bool, adapting: bool) -> int:
    return run_slots(model, spikes, log, firing, learning, adapting)
