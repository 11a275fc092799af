"""Nodal analysis by SuperLU, set for a symmetric matrix. Building the matrix is not timed."""

import sys
import time

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

job, seconds = dict(np.load(sys.argv[1])), []
conductances, segment = job["conductances"], 1 / job["wire"]
top, bottom = np.arange(2 * conductances.size).reshape(2, *conductances.shape)
matrix = sparse.csc_array((2 * top.size,) * 2)
for a, b, g in [
    (top, bottom, conductances),
    (top[:, 1:], top[:, :-1], segment),
    (bottom[1:], bottom[:-1], segment),
]:
    for i, j, sign in [(a, a, 1), (b, b, 1), (a, b, -1), (b, a, -1)]:
        matrix += sparse.csc_array((np.full(a.shape, sign * g).ravel(), (i.ravel(), j.ravel())), matrix.shape)
ends = np.r_[top[:, 0], bottom[-1]]
matrix += sparse.csc_array((np.full(len(ends), segment), (ends, ends)), matrix.shape)
injected = np.zeros((2 * top.size, len(job["volts"])))
injected[top[:, 0]] = job["volts"].T * segment
while sum(seconds) < 3:
    started = time.perf_counter()
    factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    currents = factors.solve(injected)[bottom[-1]].T * segment
    seconds.append(time.perf_counter() - started)
np.savez(sys.argv[2], seconds=min(seconds), currents=currents)
