"""The measures of a learning curve."""

import math
from collections.abc import Sequence

from cosim.design import Train


def curve_measures(block: Train, curve: Sequence[tuple[int, float]], epoch: int) -> dict[str, float]:
    """From pairs of the samples so far and the accuracy. An epoch has `epoch` samples."""
    held = [accuracy for step, accuracy in curve if step >= block.hold_from * epoch]
    last_miss = max((step for step, accuracy in curve if accuracy < block.converged_at), default=-1)
    return {
        "accuracy": curve[-1][1],
        "held_accuracy": min(held, default=math.nan),
        "converge_samples": next((step for step, _ in curve if step > last_miss), math.nan),
    }
