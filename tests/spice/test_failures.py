import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cosim.circuits.deck import Deck
from cosim.errors import InputError, SimulatorError
from cosim.spice import LockStep, find_library, library, pool, simulate

GOOD = Deck("good", "t\nV1 a 0 2\nR1 a 0 1", {}, "op", ("i(v1)",))
ENDLESS = Deck("endless", "t\nV1 a 0 sin(0 1 1meg)\nR1 a 0 1", {}, "tran 1 1000 999 1n", ("v(a)",))
# Above 1.5 V the source always pushes node b back across zero, so no voltage balances it.
RELAY = "t\nV1 a 0 {}\nR1 b 0 1\nB1 b 0 i=v(a) > 1.5 ? (v(b) > 0 ? 1 : -1) : 0"
SCRIPT = f"from cosim.circuits.deck import Deck\nfrom cosim.spice import pool, simulate\nsimulate({GOOD})\n"


def next_worker():
    with pool.borrowed_worker() as worker:
        return worker


def fails(deck, cause, **options):
    with pytest.raises(SimulatorError, match=cause) as caught:
        simulate(deck, **options)
    assert caught.value.deck.read_text() == deck.files()[deck.file_name]
    assert simulate(GOOD)["i(v1)"] == pytest.approx([-2])
    return caught.value.deck


def plain_ngspice(deck):
    return subprocess.run(["ngspice", "-b", deck.name], cwd=deck.parent, capture_output=True).returncode


def test_crash():
    worker = next_worker()
    threading.Timer(0.3, worker.process.kill).start()
    fails(ENDLESS, r"crashed \(Killed")
    assert not worker.folder.exists()


def test_hang(monkeypatch):
    worker = next_worker()
    fails(ENDLESS, r"no answer in 1 s", timeout=1)
    assert worker.process.poll() is not None
    monkeypatch.setenv("COSIM_SPICE_TIMEOUT", "0.2")
    with pytest.raises(SimulatorError, match=r"no answer in 0\.2 s"):
        simulate(ENDLESS, timeout=1000)


@pytest.mark.parametrize("setting", ["soon", "0", "-1", "nan"])
def test_bad_time_limit(monkeypatch, setting):
    monkeypatch.setenv("COSIM_SPICE_TIMEOUT", setting)
    with pytest.raises(InputError, match="COSIM_SPICE_TIMEOUT"):
        simulate(GOOD)


@pytest.mark.parametrize(
    ("source", "analysis"),
    [("2", "op"), ("0", "dc v1 0 2 1"), ("2", "ac dec 1 1 10"), ("pwl(0 0 1u 2)", "tran 1n 1u")],
)
def test_no_convergence(source, analysis):
    deck = Deck("relay", RELAY.format(source), {}, analysis, ("v(b)",))
    simulate(replace(deck, text="t\nV1 b 0 1"))  # leaves vectors of the same names, if any go stale
    assert plain_ngspice(fails(deck, "found no solution")) == 1


def test_unsettled_transient_is_no_operating_point():
    fails(Deck("ramp", "t\nI1 0 a 1m\nC1 a 0 1u", {}, "op", ("v(a)",)), "singular")


@pytest.mark.parametrize(
    ("line", "cause"),
    [("R2 a 0 {nothing}", "nothing"), ("X1 a 0 absent", "absent"), (".include gone.lib", "gone.lib")],
)
def test_bad_netlist_names_its_cause(line, cause):
    fails(replace(GOOD, text=f"{GOOD.text}\n{line}"), cause)


@pytest.mark.parametrize("probe", ["v(pi)", "@r1[nothing]", "@r9[i]"])
def test_missing_probe(probe):
    fails(replace(GOOD, probes=("v(a)", probe)), "nothing|r9|pi")


def test_lock_step_failure_saves_the_values_that_failed():
    with LockStep(Deck("relay", RELAY.format(0), {}, "op", ("v(a)",)), ["v1"]) as run:
        assert run.solve(np.array([1.0])) == pytest.approx([1])
        with pytest.raises(SimulatorError, match="no DC solution") as caught:
            run.solve(np.array([2.5]))
    assert "V1 a 0 2.5" in caught.value.deck.read_text()
    assert plain_ngspice(caught.value.deck) == 1


def test_worker_is_reused_until_it_retires_or_dies(monkeypatch):
    worker = next_worker()
    assert next_worker() is worker
    worker.process.kill()
    worker.process.wait()
    assert simulate(GOOD)["i(v1)"] == pytest.approx([-2])
    worker = next_worker()
    monkeypatch.setattr(pool, "MOST_RUNS", worker.runs + 1)
    simulate(GOOD)
    assert not worker.folder.exists()


def test_nothing_in_the_users_folder_runs(tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    start_up_files = [".spiceinit", "spice.rc", "spinit"]
    for name in start_up_files:
        (project / name).write_text(f"* user\necho ran > {project}/ran\n")
    (project / "PySpice.py").write_text("raise SystemExit('imported')")
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | dict.fromkeys(["HOME", "SPICE_USERINIT_DIR", "SPICE_SCRIPTS"], str(project))
    subprocess.run([sys.executable, tmp_path / "script.py"], cwd=project, env=environment, check=True)
    assert {path.name for path in project.iterdir()} == {*start_up_files, "PySpice.py"}


@pytest.mark.parametrize(("send", "number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)])
def test_busy_worker_ends_with_its_parent(send, number):
    script = (
        "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"{SCRIPT}print(pool._idle[0].folder, flush=True)\nsimulate({ENDLESS})"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, process_group=0) as parent:
        folder = Path(parent.stdout.readline().decode().strip())
        assert (folder / ".spiceinit").exists()
        time.sleep(0.3)
        send(parent.pid, number)
    deadline = time.monotonic() + 30
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not folder.exists()


def test_library_lookup(tmp_path, monkeypatch):
    monkeypatch.delenv("NGSPICE_LIBRARY_PATH", raising=False)
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path))
    monkeypatch.setattr(library, "LIBRARY_NAMES", ("libngspice.test",))
    with pytest.raises(SimulatorError, match="conda install -c conda-forge ngspice"):
        find_library()
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libngspice.test").write_text("not a library")
    assert find_library() == tmp_path / "lib/libngspice.test"
    with pytest.raises(SimulatorError, match="did not start"):
        simulate(GOOD)
    monkeypatch.setenv("NGSPICE_LIBRARY_PATH", str(tmp_path / "gone.so"))
    with pytest.raises(SimulatorError, match="NGSPICE_LIBRARY_PATH"):
        find_library()
