"""cosim beside its peers, on the same work. docs/performance.md has the method and the results."""

import os

# One thread for every library here and in the peers. It must be set before NumPy loads.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
os.environ.update(ONE_THREAD)
