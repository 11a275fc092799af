"""The exact admittance matrix of a tile of resistors, by nested dissection in NumPy.

A block of cells is known by its admittance matrix at its ports: left, right, top and bottom. Neighbouring
blocks are joined in pairs, and the ports that they share are eliminated, until one block is left.
"""

import numpy as np
from numpy.typing import NDArray

type Matrix = NDArray[np.float64]

MOST_WIRES = 1024  # of either kind
LEAST_RESISTANCE = 1e-9  # of a segment, whose conductance would otherwise round the cells' away
LEFT, RIGHT, TOP, BOTTOM = range(4)


class Transfers:
    """Keeps the `driven_currents` of an array's tiles, for its next batch and its audit."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, bytes], tuple[Matrix, Matrix]] = {}

    def of(self, conductances: NDArray[np.float32], wire: float) -> tuple[Matrix, Matrix]:
        if (key := (len(conductances), conductances.tobytes())) not in self._known:
            self._known[key] = driven_currents(conductances.astype(float), wire)
        return self._known[key]


def driven_currents(conductances: Matrix, wire: float) -> tuple[Matrix, Matrix]:
    """For 1 V on each row in turn: the currents [row, row] from the drivers and [row, column] sensed."""
    rows, columns = conductances.shape
    # Absent cells beyond the open ends fill each side up to a power of 2.
    spare_rows, spare_columns = (2 ** (count - 1).bit_length() - count for count in (rows, columns))
    padded = np.pad(conductances, [(spare_rows, 0), (0, spare_columns)])
    # A cell's row segment leads to it, and its column segment away from it.
    blocks = np.multiply.outer(padded, _branch(RIGHT, TOP))
    blocks += (_branch(LEFT, RIGHT) + _branch(TOP, BOTTOM)) / wire
    height = width = 1
    while blocks.shape[:2] != (1, 1):
        ports = _ports(height, width)
        if blocks.shape[0] == 1 or (blocks.shape[1] > 1 and width <= height):
            width *= 2
            blocks = _joined(blocks[:, ::2], blocks[:, 1::2], ports, _ports(height, width), LEFT)
        else:
            height *= 2
            blocks = _joined(blocks[::2], blocks[1::2], ports, _ports(height, width), TOP)
    whole, index = blocks[0, 0], np.arange(2 * (height + width))
    left, right, top, bottom = (index[side] for side in _ports(height, width))
    driven, open_ends, ends = left[spare_rows:], np.r_[right, top], np.r_[left[spare_rows:], bottom[:columns]]
    followers = np.linalg.solve(whole[np.ix_(open_ends, open_ends)], whole[np.ix_(open_ends, driven)])
    currents = whole[np.ix_(driven, ends)] - followers.T @ whole[np.ix_(open_ends, ends)]
    return currents[:, :rows], -currents[:, rows:]


def _branch(a: int, b: int) -> Matrix:
    ends = np.eye(4)[a] - np.eye(4)[b]
    return np.outer(ends, ends)


def _ports(height: int, width: int) -> list[slice]:
    edges = np.cumsum([0, height, height, width, width])
    return [slice(*edges[side : side + 2]) for side in range(4)]


def _joined(first: Matrix, second: Matrix, ports: list[slice], joint: list[slice], near: int) -> Matrix:
    """Of blocks [..., port, port], where the second's side `near` meets the first's opposite side."""
    far, size = near + 1, joint[-1].stop
    inner = first[..., ports[far], ports[far]] + second[..., ports[near], ports[near]]
    reach = np.empty((*inner.shape[:-1], size))
    moves = []
    for half, (block, shared) in enumerate([(first, far), (second, near)]):
        places = [(ports[side], _part(joint[side], ports[side], half)) for side in range(4) if side != shared]
        moves += [(block, *row, *column) for row in places for column in places]
        for old, new in places:
            reach[..., new] = block[..., ports[shared], old]
    result = reach.swapaxes(-1, -2) @ (-np.linalg.inv(inner) @ reach)
    for block, old_rows, new_rows, old_columns, new_columns in moves:
        result[..., new_rows, new_columns] += block[..., old_rows, old_columns]
    return result


def _part(side: slice, old: slice, half: int) -> slice:
    """Where a block's side lies in the joined one's: at its start for the first block, or else at its end."""
    length = old.stop - old.start
    return slice(side.stop - length, side.stop) if half else slice(side.start, side.start + length)
