"""Measures a sweep's gain from a second worker, its overhead per point, and its memory.

Run it on an idle machine, with the extra `cluster`. Arguments choose among: memory, speedup, overhead.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in a worker

import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import cosim
from cosim.design import Design, Experiment
from cosim.experiments.jobs.local import end_idle_workers
from cosim.experiments.run import run_experiment
from cosim.locations import studies
from cosim.session import Session

STIMULUS = "Vtop top 0 0.2\nVbottom bottom 0 0\n.tran 1n 2n\n.measure tran current find i(Vbottom) at=1n\n"
BLOCKS = """
amplifier amp {}
bench loop { of = amp; test = amplifier_ac }
bench cheap { of = oxram; test = stimulus(file = file("drive.cir")) }
train abstract { network = digits; dataset = mnist_sample; fidelity = abstract; epochs = 3 }

sweep benches { of = loop; trials = 500; vary process.mismatch = 5 mV }
sweep abstract_training { of = abstract; trials = 400 }
sweep calibrated_training { of = training; trials = 40; member_checks = ignore }
sweep thousand { of = cheap; vary process.supply = linear(1 V, 2 V, 1000) }
sweep ten_thousand { of = cheap; trials = 100; vary process.supply = linear(1 V, 2 V, 100) }
"""


def seconds(design: Design, name: str, session: Session) -> float:
    started = perf_counter()
    result = run_experiment(design, design.get(name, Experiment), session)
    assert not result.measures.get("failed_points")
    return perf_counter() - started


def storing(folder: Path, jobs: int) -> Session:
    return Session(jobs, out=Path(tempfile.mkdtemp(dir=folder)))


def speedup(design: Design, folder: Path) -> None:
    """Each time includes the start of its workers, and storing the points."""
    for name in ("abstract", "training"):  # Compiles and calibrates.
        seconds(design, name, Session())
    for name in ("benches", "abstract_training", "calibrated_training"):
        times = []
        for jobs in (1, 2):
            end_idle_workers()
            times.append(seconds(design, name, storing(folder, jobs)))
        print(f"{name}: one worker {times[0]:.1f} s, two {times[1]:.1f} s, {times[0] / times[1]:.2f} times")


def overhead(design: Design, folder: Path) -> None:
    """A sweep on one worker, less as many plain runs. With 1,000 points, seconds in all are ms a point."""
    from distributed import LocalCluster

    seconds(design, "cheap", Session(1))  # Starts ngspice, and calibrates.
    plain = sum(seconds(design, "cheap", Session(1)) for _ in range(1000))
    local = seconds(design, "thousand", session := storing(folder, 1))
    print(f"A plain run takes {plain:.1f} ms. A stored point takes {local - plain:.1f} ms more.")
    print(f"A resumed point takes {seconds(design, 'thousand', session):.1f} ms.")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        remote = seconds(design, "thousand", replace(storing(folder, 1), scheduler=cluster.scheduler_address))
    print(f"On Dask, a stored point takes {remote - plain:.1f} ms more.")


def memory(design: Design, folder: Path) -> None:
    """The peak resident size in each 2,000 of 10,000 ngspice runs. The sweep keeps each point's measures."""
    import psutil

    own, peaks = psutil.Process(), [[0.0] * 5, [0.0] * 5]

    def sample(stage: str, done: int, total: int) -> None:
        if done % 50 == 1:
            with suppress(psutil.Error):  # ngspice's processes retire
                for row, processes in zip(peaks, (own.children(recursive=True), [own]), strict=True):
                    size = sum(process.memory_info().rss for process in processes) / 1e6
                    row[done * 5 // total] = max(row[done * 5 // total], size)

    seconds(design, "ten_thousand", replace(storing(folder, 2), progress=sample))
    for title, row in zip(("Workers and ngspice", "The sweep itself"), peaks, strict=True):
        print(f"{title}: {', '.join(f'{size:.0f}' for size in row)} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory, speedup, overhead)}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "drive.cir").write_text(STIMULUS)
        path = Path(scratch, "sweeps.cosim")
        path.write_text(studies()["quickstart"].read_text() + BLOCKS.replace(";", "\n"))
        for name in sys.argv[1:] or parts:
            parts[name](cosim.load(path), Path(scratch))
