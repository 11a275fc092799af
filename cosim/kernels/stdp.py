"""The spiking network's learning rule: what its controller does in each slot.

Compiled, it drives a `Model`. As plain Python it drives any object with the methods `listen`, `program` and
`weaken`, such as ngspice.
"""

from typing import Any, NamedTuple

from cosim.kernels import neurons
from cosim.kernels.compiler import compiled_as, kernel, shared
from cosim.kernels.lanes import Floats
from cosim.kernels.neurons import NOBODY, RESET, SET, UNSOLVED
from cosim.kernels.spikes import DISCHARGE, LAST_PAIR, PARTIAL_RESET, Integers, Spikes


class Mode(NamedTuple):
    learning: bool  # whether synapses change
    adapting: bool  # whether thresholds do
    late: float  # the last share of an image's last read, in which a fire leaves its threshold alone


class Log(NamedTuple):
    """For each slot."""

    winners: Integers  # the neuron that fired, or NOBODY
    crossings: Floats  # when, as a share of the read
    detector: Floats  # its current


def listen(circuit: Any, rows: Integers, held: bool, rising: float) -> tuple[int, float, float]:
    """One read, with the integrators discharged if `held`. Returns an entry of the log.

    A fire in the first share `rising` of the read raises its neuron's threshold.
    """
    return circuit.listen(rows, held, rising)


def program(circuit: Any, neuron: int, rows: Integers, pulse: int) -> None:
    circuit.program(neuron, rows, pulse)


def weaken(circuit: Any) -> None:
    """Gives each neuron's device a partial reset."""
    circuit.weaken()


# In a kernel, each of these three is its namesake in neurons.py.
compiled_as(listen)(lambda *_: lambda *given: neurons.listen(*given))
compiled_as(program)(lambda *_: lambda *given: neurons.program(*given))
compiled_as(weaken)(lambda *_: lambda *given: neurons.weaken(*given))


@shared
def holds(flags: int, adapting: bool) -> bool:
    """Whether a slot's flags keep the integrators discharged."""
    return flags & DISCHARGE != 0 or (adapting and flags & PARTIAL_RESET != 0)


@shared
def run_slots(circuit: Any, spikes: Spikes, log: Log, firing: int, mode: Mode) -> int:
    """A fire sets the synapses whose rows spike with it, and resets those that spike in the next slot.

    No neuron integrates until that slot is over. `firing` is the winner of the slot before the first. Returns
    that of the last, or UNSOLVED at once.
    """
    for slot in range(len(spikes.flags)):
        rows, flags = spikes.rows[spikes.starts[slot] : spikes.starts[slot + 1]], spikes.flags[slot]
        held = firing != NOBODY or holds(flags, mode.adapting)
        rising = (1 - mode.late if flags & LAST_PAIR else 1.0) * mode.adapting
        winner, log.crossings[slot], log.detector[slot] = listen(circuit, rows, held, rising)
        if winner == UNSOLVED:
            return winner
        if mode.learning and (winner != NOBODY or firing != NOBODY):
            program(circuit, max(winner, firing), rows, RESET if winner == NOBODY else SET)
        if mode.adapting and flags & PARTIAL_RESET:
            weaken(circuit)
        log.winners[slot] = firing = winner
    return firing


@kernel
def run_compiled(model: Any, spikes: Spikes, log: Log, firing: int, mode: Mode) -> int:
    return run_slots(model, spikes, log, firing, mode)
