"""The program that hosts libngspice. It imports nothing from cosim, so that it starts quickly.

Arguments: the descriptor of a connection to the parent, the parent's process id, and a scratch folder to
remove on leaving. Each request names a method of `Simulator`. ngspice's complaints go to standard error,
which outlives a crash.
"""

import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from PySpice.Spice.NgSpice.Shared import NgSpiceShared, ffi

LOG_LIMIT = 1 << 20


class SourceSlots(dict[int, int]):
    """The place of each external source's value, by the address of its name inside ngspice."""

    def __init__(self, names: list[str]) -> None:
        self.by_name = {name.encode(): slot for slot, name in enumerate(names)}

    def __missing__(self, address: int) -> int:
        slot = self[address] = self.by_name[ffi.string(ffi.cast("char *", address))]
        return slot


class Simulator(NgSpiceShared):
    """PySpice's binding, with lean callbacks and without its verdicts on ngspice's messages."""

    def __init__(self, parent: Connection) -> None:
        self.parent = parent
        self.printed = ""
        self.on_point: Callable[[Any], None] | None = None
        self.source_values: list[float] = []
        self.source_slopes: list[float] = []  # volts per second, until each reaches its value at `ramp_end`
        self.ramp_end = 0.0
        self.source_slots = SourceSlots([])
        super().__init__(send_data=True)
        self.library = self._ngspice_shared
        # Taking the name as an integer saves building a string for each source in each Newton step.
        self.source_callback = ffi.callback("int (double *, double, uintptr_t, int, uintptr_t)", self.source)
        as_declared = ffi.cast("GetVSRCData *", self.source_callback)
        self.library.ngSpice_Init_Sync(as_declared, ffi.NULL, ffi.NULL, self._ngspice_id, self._self_c)

    def _send_char(self, message: Any, *_: Any) -> int:
        stream, _space, line = ffi.string(message).decode(errors="replace").partition(" ")
        if stream == "stderr":
            if os.fstat(2).st_size > LOG_LIMIT:
                os.ftruncate(2, 0)
            print(line, file=sys.stderr, flush=True)
        else:
            self.printed = line
            self._stdout.append(line)
        return 0

    def _exit(self, *_: Any) -> NoReturn:
        """ngspice has given up, and its state cannot be trusted."""
        os._exit(1)

    def _send_data(self, point: Any, *_: Any) -> int:
        if self.on_point:
            self.on_point(point)
        return 0

    def source(self, voltage: Any, now: float, name: int, _library: int, _user: int) -> int:
        slot = self.source_slots[name]
        voltage[0] = self.source_values[slot]
        if self.source_slopes and now < self.ramp_end:
            voltage[0] -= self.source_slopes[slot] * (self.ramp_end - now)
        return 0

    def command(self, text: str) -> None:
        self.clear_output()
        self.library.ngSpice_Command(text.encode())

    def describe(self) -> tuple[str, bool]:
        """The version, and whether the library has the KLU solver."""
        self.command("version -f")
        return str(self.ngspice_version), "KLU" in self.stdout

    def load(self, path: str) -> None:
        self.command(f"source {path}")

    def unload(self) -> None:
        self.command("destroy all")
        self.command("remcirc")
        self.command("unset units")
        self.library.ngSpice_Command(ffi.NULL)  # frees the record of past commands

    def analyse(self, analysis: str, names: list[str], timed: bool) -> dict[str, Any]:
        """Run the loaded circuit. Gives those of the named vectors that exist, its output and its time."""
        stamps = [time.perf_counter()]
        self.on_point = (lambda _: stamps.append(time.perf_counter())) if timed else None
        self.command("set sim_status=1")
        self.command(analysis)
        seconds = time.perf_counter() - stamps[0]
        output = self.stdout
        self.command("echo $sim_status")
        return {
            "finished": self.printed.strip() == "0",
            "vectors": self.vectors(set(names)),
            "output": output,
            "seconds": seconds,
            "point_seconds": np.diff(stamps),
        }

    def vectors(self, names: set[str]) -> dict[str, np.ndarray]:
        found = {}
        for plot in set(self.plot_names) - {"const"}:
            for name in self._convert_string_array(self.library.ngSpice_AllVecs(plot.encode()) or [ffi.NULL]):
                if plain_name(name) in names:
                    vector = self.library.ngGet_Vec_Info(f"{plot}.{name}".encode())
                    if vector and vector.v_length:
                        kind = np.dtype(float if vector.v_realdata else complex)
                        data = ffi.buffer(
                            vector.v_realdata or vector.v_compdata, vector.v_length * kind.itemsize
                        )
                        found[plain_name(name)] = np.frombuffer(data, kind).copy()
        return found

    def step(self, sweep: str, points: int, sources: list[str], names: list[str], values: np.ndarray) -> None:
        """Reply to each point of the sweep and wait there for new source values. Returns on failure.

        The sweep starts again at its end, which frees the points that ngspice has stored.
        """
        self.source_slots, self.source_values = SourceSlots(sources), values.tolist()
        places: list[int | None] = []
        solved = points

        def exchange(point: Any) -> None:
            nonlocal solved
            if not solved:
                places[:] = places_in(point, names)
            solved += 1
            self.source_values = self.consult(np.array(values_at(point, places))).tolist()

        self.on_point = exchange
        while solved == points:
            solved = 0
            self.command(sweep)
            self.command("destroy all")

    def steer(self, analysis: str, sources: list[str], names: list[str], values: np.ndarray) -> None:
        """Run a transient in stretches, replying to each with its points. The first of `names` is the time.

        An order gives the sources' next values, when they reach them, when the stretch ends, and the places
        in `names` that end it early by turning positive. Returns when the analysis ends or fails.
        """
        self.source_slots, self.source_values = SourceSlots(sources), values.tolist()
        places: list[int | None] = []
        points: list[list[float]] = []
        end, watched = 0.0, list[int]()

        def exchange(point: Any) -> None:
            nonlocal end, watched
            places[:] = places or places_in(point, names)
            points.append(found := values_at(point, places))
            now = found[0]
            if now < end * (1 - 1e-13) and not any(found[at] > 0 for at in watched):
                return
            present = self.source_values - np.multiply(self.source_slopes or 0, max(self.ramp_end - now, 0))
            targets, self.ramp_end, end, watched = self.consult(np.array(points))
            points.clear()
            self.source_values = targets.tolist()
            self.source_slopes = ((targets - present) / (self.ramp_end - now)).tolist()
            for stop in (self.ramp_end, end):
                self.library.ngSpice_SetBkpt(stop)

        self.on_point = exchange
        self.command(analysis)
        self.on_point, self.source_slopes, self.ramp_end = None, [], 0.0

    def consult(self, reply: np.ndarray) -> Any:
        """From inside an analysis: answer the parent, and wait for what it sends next."""
        try:
            self.parent.send(reply)
            return self.parent.recv()
        except EOFError, OSError:
            leave()


def places_in(point: Any, names: list[str]) -> list[int | None]:
    saved = {plain_name(ffi.string(point.vecsa[at].name).decode()): at for at in range(point.veccount)}
    return list(map(saved.get, names))


def values_at(point: Any, places: list[int | None]) -> list[float]:
    vectors = point.vecsa
    return [np.nan if at is None else vectors[at].creal for at in places]


def plain_name(vector: str) -> str:
    """ngspice calls the voltage of node `out` just `out`, but that of node 1 `V(1)`."""
    name = vector.lower()
    return name[2:-1] if name.startswith("v(") else name


def leave() -> NoReturn:
    shutil.rmtree(FOLDER, ignore_errors=True)
    os._exit(0)


def leave_with(parent_id: int) -> None:
    while os.getppid() == parent_id:
        time.sleep(0.2)
    leave()


def serve(parent: Connection) -> None:
    simulator = Simulator(parent)
    try:
        while True:
            method, *arguments = parent.recv()
            parent.send(getattr(simulator, method)(*arguments))
    except EOFError, ConnectionError:
        leave()


if __name__ == "__main__":
    FOLDER = Path(sys.argv[3])
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for ngspice to return
    threading.Thread(target=leave_with, args=(int(sys.argv[2]),), daemon=True).start()
    serve(Connection(int(sys.argv[1])))
