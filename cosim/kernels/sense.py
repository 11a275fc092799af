"""What ends a column: an amplifier's table, or an ideal virtual ground."""

import numpy as np

from cosim.kernels.compiler import routine
from cosim.kernels.lanes import Floats

SenseTable = Floats  # [quantity, corner] of broken lines
# The column's current, which rises; the sense node's voltage, which never falls; the current less what the
# output stands for; and the power from the amplifier's supplies.
DELIVERED, VOLTAGE, LOSS, POWER = map(np.int64, range(4))

IDEAL_GROUND = np.array([[0, 1], [0, 0], [0, 0], [0, 0]], np.float32)


def is_ideal(sense: SenseTable) -> bool:
    return not sense[VOLTAGE:].any()


@routine
def sensed(sense: SenseTable, quantity: np.int64, source: np.float32, shunt: np.float32) -> np.float32:
    """A quantity when the column delivers source - shunt * V, where V is the sense node's voltage."""
    low, high = np.int64(0), np.int64(sense.shape[1] - 1)
    while high - low > 1:
        middle = (low + high) // 2
        if sense[DELIVERED, middle] + shunt * sense[VOLTAGE, middle] <= source:
            low = middle
        else:
            high = middle
    start = sense[DELIVERED, low] + shunt * sense[VOLTAGE, low]
    end = sense[DELIVERED, high] + shunt * sense[VOLTAGE, high]
    share = (source - start) / max(end - start, np.float32(1e-12))
    return sense[quantity, low] + (sense[quantity, high] - sense[quantity, low]) * share
