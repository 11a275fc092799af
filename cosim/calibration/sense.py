"""A column's amplifier, measured in ngspice from one saturation to the other."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cosim.calibration.cache import cached, fingerprint
from cosim.circuits.probing import sense_deck
from cosim.design import Amplifier, Crossbar, format_quantity
from cosim.kernels.sense import SenseTable
from cosim.spice import simulate

ENERGY_TOLERANCE = 0.02
SWEPT_POINTS = 16_001  # every other one is held out
TARGET_SHARE = 0.02  # of the audit's tolerance
LARGEST_OFFSET = 0.5  # of the read voltage
SATURATED = 0.1  # of the read voltage, at the sense node
# Cells whose input is 0 pass the sense node's error too, so that error is judged against a faint input.
FAINT_INPUT = 0.05


@dataclass(frozen=True)
class AmplifierTable:
    """Rows of the current in, the sense node's voltage, the current that the output stands for, and power."""

    corners: np.ndarray  # [4, corner] of the broken line
    measured: np.ndarray  # [4, held-out point]
    modelled: np.ndarray
    errors: np.ndarray

    @property
    def error(self) -> float:
        return float(self.errors.max())

    @property
    def offset(self) -> float:
        """The sense node's voltage when no current flows."""
        return float(np.interp(0, self.corners[0], self.corners[1]))

    def knee(self, read: float) -> float:
        """The output, as a current, near which the amplifier loses hold of the sense node.

        It is taken a little low, because the output sags as the amplifier is driven further.
        """
        return 0.95 * abs(float(np.interp(self.offset + SATURATED * read, self.corners[1], self.corners[2])))

    def for_kernels(self, crossbar: Crossbar) -> SenseTable:
        amperes = crossbar.read * crossbar.device.g_max
        current, voltage, reading, power = self.corners[:, :: int(np.sign(amperes))]
        scaled = [current / amperes, voltage / crossbar.read, (current - reading) / amperes]
        return np.array([*scaled, power / (amperes * crossbar.read)], np.float32)


def amplifier_table(crossbar: Crossbar, amplifier: Amplifier, floor: float) -> AmplifierTable:
    """`floor` is the least current that an error is measured against."""
    # Through a resistor equal to the feedback, this much drives the sense node beyond any cell's driver.
    reach = 2 * abs(crossbar.read) + amplifier.process.supply / 2
    deck = sense_deck(amplifier, reach, SWEPT_POINTS)

    def measure() -> AmplifierTable:
        solution = simulate(deck)
        current, voltage, output, upper, lower = (solution[probe] for probe in deck.probes)
        power = (lower - upper) * amplifier.process.supply / 2
        points = np.array([current, voltage, -output / amplifier.feedback, power])
        return _broken_line(crossbar, solution.scale, points, floor)

    table = cached(
        AmplifierTable, fingerprint(deck.files(), crossbar.read, crossbar.audit_tolerance, floor), measure
    )
    if abs(table.offset) > LARGEST_OFFSET * abs(crossbar.read):
        message = (
            f"{amplifier.title} holds the column at {format_quantity(table.offset, 'V', 3)}, not near ground"
        )
        raise crossbar.error("sense", message, "Check its ports and its supply, or raise 'read'.")
    return table


def _broken_line(crossbar: Crossbar, drive: np.ndarray, points: np.ndarray, floor: float) -> AmplifierTable:
    """Adds a corner to each segment that misses, at its worst point, until none does."""
    # ngspice's rounding must not make the current or the voltage step backwards.
    rising = np.vstack([np.maximum.accumulate(points[:2], axis=1), points[2:]])
    amperes = np.maximum(np.abs(points[2]), floor)
    volts = np.maximum(np.abs(points[1]), FAINT_INPUT * abs(crossbar.read))
    watts = np.maximum(np.abs(points[3]), floor * abs(crossbar.read))
    # The power's error counts by its share of its own tolerance.
    scale = np.array([amperes, volts, amperes, watts * ENERGY_TOLERANCE / crossbar.audit_tolerance])
    corners = np.array([0, len(drive) - 1])
    while True:
        modelled = np.array([np.interp(drive, drive[corners], row[corners]) for row in rising])
        errors = (np.abs(modelled - points) / scale).max(axis=0)
        fitted = np.where(np.arange(len(drive)) % 2, 0, errors)
        fitted[corners] = 0
        worst = [start + fitted[start:stop].argmax() for start, stop in pairwise(corners)]
        if not (missed := [at for at in worst if fitted[at] > TARGET_SHARE * crossbar.audit_tolerance]):
            break
        corners = np.union1d(corners, missed)
    # No column can take its sense node beyond the read voltage.
    held_out = np.flatnonzero((np.arange(len(drive)) % 2 == 1) & (np.abs(points[1]) <= abs(crossbar.read)))
    held_out = held_out if len(held_out) else np.arange(1, len(drive), 2)
    return AmplifierTable(rising[:, corners], points[:, held_out], modelled[:, held_out], errors[held_out])
