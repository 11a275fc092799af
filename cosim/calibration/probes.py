"""All the probes of a solution at once."""

import numpy as np

from cosim.spice import Solution


def probe_values(solution: Solution) -> np.ndarray:
    """[point, probe], in the deck's order."""
    return np.transpose(list(solution.vectors.values()))


def over_time(solution: Solution, values: np.ndarray) -> np.ndarray:
    """The integral of values[point, ...] over a transient."""
    return np.diff(solution.scale) @ (values[1:] + values[:-1]) / 2
