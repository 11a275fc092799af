"""The audit of writes: ngspice replays the pulses and waits that cells had in a run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cosim.calibration.pulses import PulseCalibration
from cosim.design import Check
from cosim.session import Session

PULSES_PER_DECK = 50
WRITE_CHECKS = (
    Check("audit_write_error", "<=", 0.01, "audit_write_error <= 1 %"),
    Check("audit_write_energy_error", "<=", 0.02, "audit_write_energy_error <= 2 %"),
)


@dataclass(frozen=True)
class Window:
    """One cell over a stretch of a run. Each entry lasts some samples, and has its pulses in the first."""

    label: str
    calibration: PulseCalibration
    variant: int
    start: np.ndarray  # both states
    pulses: np.ndarray  # [entry]
    samples: np.ndarray  # [entry]
    conductances: np.ndarray  # [entry], at its end, in units of g_max
    energy: float


@dataclass(frozen=True)
class Replay:
    window: Window
    measured: np.ndarray  # ngspice's conductances
    energy: float

    @property
    def errors(self) -> np.ndarray:
        """As shares of the window of conductance."""
        return (self.window.conductances - self.measured) / (1 - self.window.calibration.response.g_min)

    @property
    def energy_error(self) -> float:
        return abs(self.window.energy / self.energy - 1) if self.energy else 0.0


@dataclass(frozen=True)
class WriteAudit:
    replays: Sequence[Replay]

    @property
    def measures(self) -> dict[str, float]:
        return {
            "audit_write_error": float(np.max([np.abs(replay.errors).max() for replay in self.replays])),
            "audit_write_energy_error": float(np.max([replay.energy_error for replay in self.replays])),
            "audit_pulses": sum(int(np.abs(replay.window.pulses).sum()) for replay in self.replays),
        }


def audit_writes(windows: Sequence[Window], session: Session) -> WriteAudit:
    return WriteAudit(session.map("Replaying writes in ngspice", _replay, windows))


def _replay(window: Window) -> Replay:
    calibration, seconds = window.calibration, window.samples * window.calibration.period
    runs = calibration.variants[window.variant].runs
    counts, state, states, energy = np.abs(window.pulses), window.start[np.newaxis], [], 0.0
    # A source searches all its corners at every step. So the transient goes in consecutive parts.
    cuts = np.flatnonzero(np.diff((np.cumsum(counts) - counts) // PULSES_PER_DECK)) + 1
    for pulses, lengths in zip(np.split(window.pulses, cuts), np.split(seconds, cuts), strict=True):
        run = runs.transient("write_audit", state, zip(pulses, lengths, strict=True))
        states += list(np.interp(np.cumsum(lengths), run.times, run.states[0, :, 0]))
        state, energy = run.states[:, -1], energy + run.energies[0]
    curve = runs.conductances((2, 4097))[0, :, 0] / calibration.crossbar.device.g_max  # not from the tables
    return Replay(window, np.interp(states, np.linspace(0, 1, len(curve)), curve), energy)
