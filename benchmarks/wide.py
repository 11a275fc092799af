"""The wall time of every command and Python call, on a small, a usual and a large job."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import ONE_THREAD
from benchmarks import wide_files as files
from benchmarks.comparison import Failure
from cosim.design import format_quantity

HEADING = ("Job", "Size", "Command, cold", "Command, warm", "Peak memory", "Python, first", "Python, again")
# A process of its own starts the command, which would otherwise inherit this one's peak memory.
COMMAND = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run([sys.executable, "-m", "cosim", *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
CALL = """
import cosim, time
load = lambda: cosim.load("design.cosim", {settings!r})
if __name__ == "__main__":
    for out in "first", "again":
        started = time.perf_counter()
        {call}
        print(time.perf_counter() - started)
"""
BYTES_PER_MAXRSS = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Job:
    name: tuple[str, str]
    command: str
    call: str = ""  # the same in Python
    prepare: Callable[[Path], None] = lambda folder: None
    settings: tuple[str, ...] = ()

    def measure(self) -> list[str]:
        with TemporaryDirectory() as name:
            folder = Path(name)
            words = self.set_up(folder)
            (cold, _), (warm, memory) = (_python(folder, COMMAND, *words) for _ in range(2))
            calls = _python(folder, CALL.format(**vars(self))) if self.call else []
        times = [format_quantity(seconds, "s", 2) for seconds in (cold, warm, *calls)] + [""] * 2
        return [*times[:2], f"{memory * BYTES_PER_MAXRSS / 1e6:,.0f} MB", *times[2:4]]

    def set_up(self, folder: Path) -> list[str]:
        """Writes its files, and returns the command's words."""
        shutil.copy(Path(__file__).with_suffix(".cosim"), folder / "design.cosim")
        files.weights(folder, 784, 10)
        self.prepare(folder)
        return [*self.command.split(), *(f"--set={each}" for each in self.settings)]


def _python(folder: Path, program: str, *words: str) -> list[float]:
    """The numbers that a program prints. It has a user's threads, and the caches in the folder."""
    shutil.rmtree(folder / "out", ignore_errors=True)  # or a sweep would resume
    (folder / "quickstart.cosim").unlink(missing_ok=True)
    environment = {name: value for name, value in os.environ.items() if name not in ONE_THREAD}
    environment |= {"COSIM_CACHE": f"{folder}/cache", "NUMBA_CACHE_DIR": f"{folder}/kernels"}
    done = subprocess.run(
        [sys.executable, "-c", program, *words], cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        print(done.stderr, file=sys.stderr)
        raise Failure("cosim gave an error")
    return [float(word) for word in done.stdout.split()]


def _check(blocks: int) -> Job:
    name, call = ("`check`", f"{blocks:,} more blocks"), "cosim.check(load())"
    return Job(name, "check design.cosim", call, partial(files.blocks, count=blocks))


def _netlist(rows: int, columns: int) -> Job:
    command = "netlist design.cosim array --conductances g.npy --out out"
    call = "cosim.netlist(load(), 'array', out, conductances='g.npy')"
    prepare = partial(files.matrices, rows=rows, columns=columns, vectors=1)
    return Job(("`netlist`", f"{rows:,} x {columns:,}"), command, call, prepare)


def _read(rows: int, columns: int, vectors: int, suffix: str = "npy") -> Job:
    size = f"{rows:,} x {columns:,} in one tile, {vectors:,} vectors in .{suffix}"
    command = f"read design.cosim array --conductances g.npy --inputs x.{suffix}"
    call = f"cosim.read(load(), 'array', 'g.npy', 'x.{suffix}')"
    prepare = partial(files.matrices, rows=rows, columns=columns, vectors=vectors, suffix=suffix)
    return Job(("`read`", size), command, call, prepare, ("array.tile=none",))


def _run(kind: str, block: str, size: str, *settings: str) -> Job:
    command, call = f"run design.cosim {block} --out out", f"cosim.run(load(), '{block}', out=out)"
    return Job((f"`run`, {kind}", size), command, call, settings=settings)


def _infer(*sizes: int) -> Job:
    job = _run("infer", "deployed", "-".join(map(str, sizes)), *_small("deployed") * (sizes[0] == 4))
    return replace(job, prepare=lambda folder: files.weights(folder, *sizes))


def _small(block: str) -> list[str]:
    return [f"{block}.image_side=2", f"{block}.classes=[0,1]"]


def _fit(kind: str, write: Callable[..., None], cells: int) -> Job:
    command, call = f"fit {kind} cells.csv --out out", f"cosim.fit('{kind}', 'cells.csv', out=out)"
    return Job((f"`fit {kind}`", f"{cells:,} cells"), command, call, partial(write, count=cells))


ROWS = [
    Job(("`--help`", "any"), "--help"),
    Job(("`doctor`", "any"), "doctor"),
    Job(("`example`", "any"), "example quickstart"),
    *map(_check, (4, 100, 1000)),
    Job(("`calibrate`", "any"), "calibrate design.cosim array", "cosim.calibrate(load(), 'array')"),
    *(_netlist(*shape) for shape in ((4, 4), (785, 20), (1024, 1024))),
    *(_read(*size) for size in ((4, 4, 4), (785, 20, 1000, "csv"), (1024, 1024, 1000), (64, 10, 1_000_000))),
    _run("train", "training", "4-2", "digits.sizes=[4,2]", *_small("training"), *_small("ideal")),
    _run("train", "training", "784-10"),
    _run("train", "training", "784-100-10", "digits.sizes=[784,100,10]"),
    *(_run("abstract STDP", "stdp", f"{n:,} neurons", f"neurons.neurons={n}") for n in (4, 400, 6400)),
    *(_infer(*sizes) for sizes in ((4, 2), (784, 256, 10), (784, 2560, 10))),
    *(_run("column bench", "column", f"{n} rows", f"column.test.rows={n}") for n in (4, 64, 640)),
    *(_run("sweep", "noise", f"{4 * n} points", f"noise.trials={n}") for n in (1, 10, 100)),
    _run("tolerance", "limit", "784-10"),
    *(_fit("iv", files.sweeps, cells) for cells in (4, 100, 1000)),
    *(_fit("retention", files.histories, cells) for cells in (4, 100, 1000)),
]
