"""What ends a column: an amplifier's table, or an ideal virtual ground."""

from typing import NamedTuple

import numpy as np

from cosim.kernels.compiler import routine
from cosim.kernels.lanes import Floats


class SenseTable(NamedTuple):
    """Broken lines over the column's current."""

    current: Floats  # rising
    voltage: Floats  # of the sense node, never falling
    loss: Floats  # the current, less what the output stands for
    power: Floats  # from the amplifier's supplies


IDEAL_GROUND = SenseTable(*np.array([[0, 1], [0, 0], [0, 0], [0, 0]], np.float32))


@routine
def sense_voltage(sense: SenseTable, source: np.float32, shunt: np.float32) -> np.float32:
    """The sense node's voltage V, when the column delivers source - shunt * V."""
    return _at_crossing(sense, sense.voltage, source, shunt)


@routine
def sense_loss(sense: SenseTable, source: np.float32, shunt: np.float32) -> np.float32:
    return _at_crossing(sense, sense.loss, source, shunt)


@routine
def sense_power(sense: SenseTable, source: np.float32, shunt: np.float32) -> np.float32:
    return _at_crossing(sense, sense.power, source, shunt)


@routine
def _at_crossing(sense: SenseTable, values: Floats, source: np.float32, shunt: np.float32) -> np.float32:
    low, high = np.int64(0), len(values) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if sense.current[middle] + shunt * sense.voltage[middle] <= source:
            low = middle
        else:
            high = middle
    start = sense.current[low] + shunt * sense.voltage[low]
    end = sense.current[high] + shunt * sense.voltage[high]
    return values[low] + (values[high] - values[low]) * (
        (source - start) / max(end - start, np.float32(1e-12))
    )
