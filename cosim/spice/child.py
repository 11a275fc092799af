"""Python processes that work for this one: starting, asking, reusing and ending them."""

import math
import os
import shutil
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from pathlib import Path
from time import monotonic
from typing import Any

from cosim.session import GLANCE_SECONDS, stop_if_cancelled
from cosim.spice.failures import Failure, relevant_lines

ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Child:
    """A process with a scratch folder, which ends with it.

    Its last arguments are the descriptor of its connection, its parent's id and that folder. A `leader`
    has a process group of its own, and all of that group ends with it.
    """

    def __init__(
        self,
        program: Sequence[str | Path],
        folder: Path,
        settings: Mapping[str, str],
        cwd: Path | None = None,
        leader: bool = False,
    ) -> None:
        self.folder, self.log = folder, folder / "log"
        self.connection, theirs = Pipe()
        with theirs, self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", *program, str(theirs.fileno()), str(os.getpid()), folder],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                cwd=cwd,
                env={**os.environ, **ONE_CORE, **settings},
                pass_fds=[theirs.fileno()],
                process_group=0 if leader else None,
            )
        self.close = weakref.finalize(self, _end, self.process, folder, os.getpid(), leader)

    def ask(self, request: object, timeout: float = math.inf) -> Any:
        deadline = monotonic() + timeout
        try:
            self.connection.send(request)
            while not self.connection.poll(min(timeout, GLANCE_SECONDS)):
                stop_if_cancelled()
                if monotonic() > deadline:
                    raise Failure(f"gave no answer in {timeout:g} s (COSIM_SPICE_TIMEOUT sets this limit)")
            return self.connection.recv()
        except EOFError, OSError:
            status = self.process.wait()
            if status == -signal.SIGINT:
                raise KeyboardInterrupt from None
            raise Failure(f"crashed ({signal.strsignal(-status)})" if status < 0 else "gave up") from None

    def complaints(self) -> str:
        return relevant_lines(self.log.read_text(errors="replace")) if self.log.exists() else ""

    def usable(self) -> bool:
        return self.process.poll() is None and self.log.exists()


def _end(process: subprocess.Popen[bytes], folder: Path, owner: int, leader: bool) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's workers alone
        if leader:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
        shutil.rmtree(folder, ignore_errors=True)


class Idle[Kind: Child](list[Kind]):
    """Children that wait for more work."""

    def __init__(self) -> None:
        os.register_at_fork(after_in_child=self.clear)

    def take(self, suits: Callable[[Kind], bool]) -> Kind | None:
        """Ends those that it passes over. `list.pop` is atomic, so no two threads get the same."""
        while True:
            try:
                child = self.pop()
            except IndexError:
                return None
            if suits(child) and child.usable():
                return child
            child.close()

    @contextmanager
    def lend(self, child: Kind) -> Iterator[Kind]:
        """The child joins the idle ones if all goes well, and is ended otherwise."""
        try:
            yield child
        except BaseException:
            child.close()
            raise
        if child.usable():
            self.append(child)
        else:
            child.close()

    def end_all(self) -> None:
        self.take(lambda _: False)
