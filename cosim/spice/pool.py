"""Worker processes: starting, asking, reusing and ending them."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from cosim.circuits.deck import NO_TRANSIENT_FALLBACK, ONE_THREAD, Deck
from cosim.errors import SimulatorError
from cosim.spice.failures import Failure, relevant_lines
from cosim.spice.library import find_library, install_command

START_SECONDS = 120
# ngspice leaks a little with each circuit, so a worker retires after this many runs or netlist characters.
MOST_RUNS = 500
MOST_TEXT = 5_000_000
# ngspice runs only the first start-up file that it finds, so ours keeps the user's from running.
START_UP_FILE = f"* cosim\n{ONE_THREAD}\nset no_mem_check\n{NO_TRANSIENT_FALLBACK}\n"


class Worker:
    """One ngspice library in a process and a scratch folder of its own."""

    def __init__(self, library: Path) -> None:
        self.library, self.runs, self.text_loaded = library, 0, 0
        self.folder = Path(tempfile.mkdtemp(prefix="cosim-ngspice-"))
        (self.folder / ".spiceinit").write_text(START_UP_FILE)
        (self.folder / "spinit").write_text("* In place of the system's, which loads code models\n")
        self.log = self.folder / "log"
        self.connection, theirs = Pipe()
        program = Path(__file__).with_name("worker.py")
        environment = os.environ | {
            "NGSPICE_LIBRARY_PATH": str(library).replace("{", "{{").replace("}", "}}"),  # PySpice formats it
            "SPICE_USERINIT_DIR": str(self.folder),
            "NGSPICE_MEAS_PRECISION": "9",
            "SPICE_SCRIPTS": str(self.folder),
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        with theirs, self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", program, str(theirs.fileno()), str(os.getpid()), self.folder],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                cwd=self.folder,
                env=environment,
                pass_fds=[theirs.fileno()],
            )
        self.close = weakref.finalize(self, _end, self.process, self.folder, os.getpid())
        try:
            self.version, self.has_klu = self.ask(("describe",), START_SECONDS)
        except Failure as failure:
            reason = "".join(self.complaints().splitlines()[-1:]).strip() or failure
            self.close()
            raise SimulatorError(
                f"The ngspice library {library} did not start: {reason}\nRun: {install_command()}"
            ) from None

    def ask(self, request: object, timeout: float) -> Any:
        try:
            self.connection.send(request)
            if not self.connection.poll(timeout):
                raise Failure(f"gave no answer in {timeout:g} s (COSIM_SPICE_TIMEOUT sets this limit)")
            return self.connection.recv()
        except (EOFError, OSError):
            status = self.process.wait()
            if status == -signal.SIGINT:
                raise KeyboardInterrupt from None
            raise Failure(f"crashed ({signal.strsignal(-status)})" if status < 0 else "gave up") from None

    def load(self, deck: Deck, timeout: float) -> None:
        # KLU does not serve noise analyses.
        solver = ".options klu\n" if self.has_klu and deck.kind != "noise" else ""
        files = {**deck.includes, deck.file_name: f"{deck.circuit()}{solver}.end\n"}
        self.runs += 1
        self.text_loaded += sum(map(len, files.values()))
        os.truncate(self.log, 0)
        with tempfile.TemporaryDirectory(dir=self.folder, prefix="deck") as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            self.ask(("load", f"{Path(folder).name}/{deck.file_name}"), timeout)

    def complaints(self) -> str:
        return relevant_lines(self.log.read_text(errors="replace")) if self.log.exists() else ""

    def usable(self) -> bool:
        fresh = self.runs < MOST_RUNS and self.text_loaded < MOST_TEXT
        return fresh and self.process.poll() is None and self.log.exists()


def _end(process: subprocess.Popen[bytes], folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's workers alone
        process.kill()
        process.wait()
        shutil.rmtree(folder, ignore_errors=True)


_idle: list[Worker] = []
os.register_at_fork(after_in_child=_idle.clear)


def take_worker() -> Worker:
    """An idle worker, or a new one. `list.pop` is atomic, so no two threads get the same."""
    library = find_library()
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return Worker(library)
        if worker.library == library and worker.usable():
            return worker
        worker.close()


@contextmanager
def borrowed_worker() -> Iterator[Worker]:
    """A worker that returns to the pool if all goes well, and is ended otherwise."""
    worker = take_worker()
    try:
        yield worker
    except BaseException:
        worker.close()
        raise
    if worker.usable():
        _idle.append(worker)
    else:
        worker.close()


def ngspice_version() -> str:
    """The library's version, such as "39". Only the first call needs a worker."""
    return _version_of(find_library())


@cache
def _version_of(_library: Path) -> str:
    with borrowed_worker() as worker:
        return worker.version
