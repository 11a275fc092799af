"""ngspice's worker processes."""

import os
import re
import tempfile
import warnings
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

from cosim.circuits.deck import NO_TRANSIENT_FALLBACK, ONE_THREAD, Deck
from cosim.errors import CosimWarning, SimulatorError
from cosim.files import refusing
from cosim.spice.child import Child, Idle
from cosim.spice.failures import Failure
from cosim.spice.library import find_library, install_command

START_SECONDS = 120
# ngspice leaks a little with each circuit, so a worker retires after this many runs or netlist characters.
MOST_RUNS = 500
MOST_TEXT = 5_000_000
# ngspice runs only the first start-up file that it finds, so ours keeps the user's from running.
START_UP_FILE = f"* cosim\n{ONE_THREAD}\nset no_mem_check\n{NO_TRANSIENT_FALLBACK}\n"
_IGNORED = re.compile(r"unrecognized parameter \((\w+)\) - ignored")


class Worker(Child):
    """One ngspice library in a process and a scratch folder of its own."""

    def __init__(self, library: Path) -> None:
        self.library, self.runs, self.text_loaded = library, 0, 0
        with refusing(Path(tempfile.gettempdir())):
            folder = Path(tempfile.mkdtemp(prefix="cosim-ngspice-"))
            (folder / ".spiceinit").write_text(START_UP_FILE)
            (folder / "spinit").write_text("* In place of the system's, which loads code models\n")
        settings = {
            "NGSPICE_LIBRARY_PATH": str(library).replace("{", "{{").replace("}", "}}"),  # PySpice formats it
            "SPICE_USERINIT_DIR": str(folder),
            "NGSPICE_MEAS_PRECISION": "9",
            "SPICE_SCRIPTS": str(folder),
        }
        super().__init__([Path(__file__).with_name("worker.py")], folder, settings, cwd=folder)
        try:
            self.version, self.has_klu = self.ask(("describe",), START_SECONDS)
        except Failure as failure:
            reason = "".join(self.complaints().splitlines()[-1:]).strip() or failure
            self.close()
            raise SimulatorError(
                f"The ngspice library {library} did not start: {reason}\nRun: {install_command()}"
            ) from None

    def load(self, deck: Deck, timeout: float) -> None:
        # KLU does not serve noise analyses.
        solver = ".options klu\n" if self.has_klu and deck.kind != "noise" else ""
        files = {**deck.includes, deck.file_name: f"{deck.circuit()}{solver}.end\n"}
        self.runs += 1
        self.text_loaded += sum(map(len, files.values()))
        os.truncate(self.log, 0)
        with refusing(self.folder), tempfile.TemporaryDirectory(dir=self.folder, prefix="deck") as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            self.ask(("load", f"{Path(folder).name}/{deck.file_name}"), timeout)
        for name in dict.fromkeys(_IGNORED.findall(self.log.read_text(errors="replace"))):
            message = f"ngspice ignores the parameter '{name}' of a .model, because it does not know it."
            warnings.warn(message, CosimWarning, stacklevel=1)  # Python shows each text from here once.

    def usable(self) -> bool:
        return self.runs < MOST_RUNS and self.text_loaded < MOST_TEXT and super().usable()


_idle = Idle[Worker]()


def take_worker() -> Worker:
    """An idle worker, or a new one."""
    library = find_library()
    return _idle.take(lambda worker: worker.library == library) or Worker(library)


def borrowed_worker() -> AbstractContextManager[Worker]:
    return _idle.lend(take_worker())


def end_idle_workers() -> None:
    _idle.end_all()


def ngspice_version() -> str:
    """The library's version, such as "39". Only the first call needs a worker."""
    return _version_of(find_library())


@cache
def _version_of(_library: Path) -> str:
    with borrowed_worker() as worker:
        return worker.version
