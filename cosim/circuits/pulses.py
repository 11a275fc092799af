"""Pulses and reads for one cell, as a list of phases and as piecewise-linear sources."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cosim.circuits.probing import CONDUCTANCE_VOLTAGE
from cosim.design.pulse import Pulse

CORNERS_PER_LINE = 4


@dataclass(frozen=True)
class Phase:
    """The lines take `edge` seconds to reach these levels, and keep them for `hold`.

    `write` is a write pulse's amplitude and `read` a read voltage: at most one is not 0. `word` is the gate
    voltage of the transistor that passes writes, or None where that is off.
    """

    edge: float
    hold: float
    word: float | None
    write: float = 0.0
    read: float = 0.0


def measuring(edge: float, hold: float, word: float) -> Phase:
    """A read at the voltage that defines conductance."""
    return Phase(edge, hold, word, read=CONDUCTANCE_VOLTAGE)


def pulse_train(pulses: Sequence[Pulse], gap: float, supply: float) -> list[Phase]:
    """A read, and then each pulse followed by a read. The word line moves only between pulses."""
    # A word line that limits the write current is too low to read through.
    read_word = max(supply, *(pulse.word or supply for pulse in pulses))
    phases: list[Phase] = []
    for pulse in pulses:
        word = pulse.word or supply
        read = measuring(pulse.edge, gap, read_word)
        phases = phases or [read]
        settling = Phase(pulse.edge, gap, word)
        phases += [settling] * (phases[-1].word != word)
        phases.append(Phase(pulse.edge, pulse.width, word, write=pulse.amplitude))
        phases += [settling] * (read.word != word)
        phases.append(read)
    return phases


def unselected(phases: Sequence[Phase]) -> list[Phase]:
    """The same pulses with the cell switched off, and with only the first and last reads reaching it."""
    first, *middle, last = phases
    off = [Phase(phase.edge, phase.hold, None, phase.write, phase.read) for phase in (first, *middle, last)]
    return [first, *off, last]


def corner_times(phases: Sequence[Phase]) -> np.ndarray:
    """When each phase reaches its levels and when it ends, with a row for each. The first starts at 0."""
    lengths = np.array([(phase.edge, phase.hold) for phase in phases])
    lengths[0, 0] = 0
    return np.cumsum(lengths).reshape(-1, 2)


def waveform(phases: Sequence[Phase], levels: Sequence[float]) -> str:
    """The value of a V source that has one level in each phase. PULSE and B sources lose short pulses."""
    if len(set(levels)) == 1:
        return f"{levels[0] + 0.0:.10g}"
    return through(corner_times(phases).ravel(), np.repeat(levels, 2) + 0.0)


def through(times: np.ndarray, values: np.ndarray) -> str:
    """The value of a V source that passes through these points, without those inside a flat stretch."""
    flat = np.zeros(len(values), bool)
    flat[1:-1] = (values[1:-1] == values[:-2]) & (values[1:-1] == values[2:])
    return _piecewise(times[~flat], values[~flat])


def pacers(phases: Sequence[Phase], further: ArrayLike = ()) -> list[str]:
    """The values of two idle V sources, which share out the corners and any further times by turns.

    A source asks for its next corner only on landing exactly on one. After a step that falls just short, all
    its later pulses can be lost. Each pacer carries on past a miss of the other, and starts the rest again.
    """
    times = np.sort(np.append(corner_times(phases).ravel()[1:], further))
    turns = [np.r_[0, times[first::2]] for first in (0, 1) if len(times) > first]
    return [_piecewise(turn, np.zeros(len(turn))) for turn in turns]


def _piecewise(times: np.ndarray, values: np.ndarray) -> str:
    corners = [f"{time:.15g} {value:.10g}" for time, value in zip(times, values, strict=True)]
    starts = range(0, len(corners), CORNERS_PER_LINE)
    return "PWL(" + "\n+ ".join("  ".join(corners[at : at + CORNERS_PER_LINE]) for at in starts) + ")"
