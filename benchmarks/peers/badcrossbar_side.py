"""Output currents from badcrossbar, which is asked for nothing else.

With more vectors than rows, it is quickest to solve for unit vectors and then multiply.
"""

import logging
import sys
import time
import warnings

import numpy as np

with warnings.catch_warnings(record=True):  # its plots are not installed
    import badcrossbar

logging.disable()
job, seconds = dict(np.load(sys.argv[1])), []
volts, resistances = job["volts"], 1 / job["conductances"]
many = len(volts) > len(resistances)
while sum(seconds) < 3:
    started = time.perf_counter()
    applied = np.eye(len(resistances)) if many else volts.T
    solution = badcrossbar.compute(
        applied, resistances, float(job["wire"]), node_voltages=False, all_currents=False
    )
    currents = volts @ solution.currents.output if many else solution.currents.output
    seconds.append(time.perf_counter() - started)
np.savez(sys.argv[2], seconds=min(seconds), currents=currents)
