"""From a spiking network's fires to its answers."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from cosim.kernels.neurons import NOBODY


def most_active(winners: np.ndarray) -> np.ndarray:
    """For winners[image, slot]: the one that won most often, the earliest of equals, or NOBODY."""
    images, slots = np.nonzero(winners != NOBODY)
    width = winners.max(initial=0) + 1
    pairs, firsts, counts = np.unique(
        images * width + winners[images, slots], return_index=True, return_counts=True
    )
    ranked = pairs[np.lexsort((firsts, -counts, pairs // width))]
    answered, best = np.unique(ranked // width, return_index=True)
    answers = np.full(len(winners), NOBODY)
    answers[answered] = ranked[best] % width
    return answers


def tally(truths: np.ndarray, answers: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Counts[truth, answer], with a further column for NOBODY."""
    counts = np.zeros((shape[0], shape[1] + 1))
    np.add.at(counts, (truths, answers), 1)
    return counts


def label_neurons(counts: np.ndarray, one_each: bool) -> np.ndarray:
    """Each neuron's label from counts[label, neuron], or NOBODY: its commonest, or the best pairing."""
    if not one_each:
        return np.where(counts.any(axis=0), counts.argmax(axis=0), NOBODY)
    labels, (matched, chosen) = np.full(counts.shape[1], NOBODY), linear_sum_assignment(-counts)
    labels[chosen] = matched
    return labels
