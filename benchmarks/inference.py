"""Times `cosim run` on 10,000 MNIST test images through a calibrated 784-256-10 network, audit included.

    python benchmarks/inference.py [--set block.key=VALUE ...]

The goal is 20 s and 1 GB on two cores. A first run fills the caches. Weights are random, and as dense as
trained ones, so the accuracy means nothing. Memory is the peak of the sum over all processes, on Linux.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

DESIGN = """
device cell {
  model = filament_rram
  g_min = 1 uS
  g_max = 20 uS
}
crossbar array {
  device = cell
  wire   = 0.5 ohm
  tile   = [256, 256]
}
infer deployed {
  weights    = file("net.npz")
  activation = relu
  dataset    = mnist
  crossbar   = array
}
"""


def resident_bytes(process: int) -> int:
    """Of a process and all its descendants."""
    with suppress(OSError):
        own = int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        children = " ".join(path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children"))
        return own + sum(resident_bytes(int(child)) for child in children.split())
    return 0


def run(folder: str, *options: str) -> str:
    command = [sys.executable, "-m", "cosim", "run", "design.cosim", "--json", "--jobs", "2", *options]
    started, cpu, peak = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), 0
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output)
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(0.05)
        output.seek(0)
        measures = json.load(output)["experiments"]["deployed"]["measures"]
    return (
        f"{time.perf_counter() - started:.1f} s in all, {measures['infer_seconds']:.1f} s scoring, "
        f"{sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu:.1f} s of CPU, {peak / 1e9:.2f} GB, "
        f"audit error {measures['audit_error']:.4%}"
    )


if __name__ == "__main__":
    normal = np.random.default_rng(0).normal
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(
            Path(scratch, "net.npz"), *(normal(0, 0.05, size) for size in ((784, 256), 256, (256, 10), 10))
        )
        Path(scratch, "design.cosim").write_text(DESIGN)
        run(scratch, *sys.argv[1:], "--set", "deployed.test_limit=10", "--set", "array.audit_cells=256")
        print(run(scratch, *sys.argv[1:]))
