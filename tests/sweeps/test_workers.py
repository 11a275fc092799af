"""Worker processes on this machine: killed, interrupted, and started from scripts and notebooks."""

import json
import os
import signal
import threading

import psutil
import pytest
from pytest import approx

from cosim.experiments.jobs import local, worker

SCRIPT = """\
import cosim
print("started")
result = cosim.run(cosim.load({path!r}), "s", jobs=2, out="out")
print([result.measures_at(point)["current"] for point in result.points])
"""


def currents(result):
    return [result.measures_at(point)["current"] for point in result.points]


def test_the_point_of_a_killed_worker_goes_to_another(run):
    local.end_idle_workers()
    killed = []

    def kill_one(stage, done, total):
        if done in (3, 20):
            [process] = [each for each in psutil.Process().children() if "jobs.worker" in str(each.cmdline())]
            killed.append(process.pid)
            process.kill()

    result = run(
        "sweep s { of = ohm;vary process.supply = linear(1 V, 30 V, 30) }", jobs=1, progress=kill_one
    )
    assert len(set(killed)) == 2 and result.passed
    assert currents(result) == approx([volts * 10e-6 for volts in range(1, 31)], rel=1e-5)


def test_a_point_that_kills_every_worker_fails_alone(run, monkeypatch):
    ask = local._Worker.ask

    def fatal_at_two_volts(self, request):
        if request[0].experiment.test.process.supply == 2:
            self.process.kill()
        return ask(self, request)

    monkeypatch.setattr(local._Worker, "ask", fatal_at_two_volts)
    result = run("sweep s { of = ohm;vary process.supply = [1 V, 2 V, 3 V] }", jobs=1)
    assert [point.failed for point in result.points] == [False, True, False] and result.exit_status == 3
    assert "crashed (Killed" in str(result.points[1].runs[0].error)


def test_a_point_that_runs_out_of_memory_fails_alone(run, in_process, monkeypatch):
    real = worker.run_experiment

    def greedy(design, block, session):
        return bytes(10**18) if block.test.process.supply == 2 else real(design, block, session)

    monkeypatch.setattr(worker, "run_experiment", greedy)
    result = run("sweep s { of = ohm;vary process.supply = [1 V, 2 V, 3 V] }")
    assert [point.failed for point in result.points] == [False, True, False]
    assert "MemoryError" in str(result.points[1].runs[0].error)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_a_run(
    number, endless, design_of, started, busy_ngspice, running, wait_until, tmp_path
):
    (scratch := tmp_path / "scratch").mkdir()
    path = design_of(endless).path
    process = started("-m", "cosim", "run", path, "s", "--jobs", 1, "--out", "out", TMPDIR=str(scratch))
    wait_until(lambda: busy_ngspice(process))
    family = process.children(recursive=True)
    process.send_signal(number)
    _, errors = process.communicate(timeout=60)
    if number == signal.SIGINT:
        assert process.returncode == 130 and "Traceback" not in errors
        message = "Interrupted. Run the same again to resume. Finished runs in out/finished-points: 2."
        assert errors.splitlines()[-1] == message
    wait_until(lambda: not running(family) and not any(scratch.iterdir()))
    assert len(list(tmp_path.glob("out/finished-points/v1/*/*"))) == 2


def test_an_interrupt_ends_ngspice_while_python_goes_on(endless, run, busy_ngspice, running, wait_until):
    """As in a notebook. The search's one run is under way in a thread."""
    search = "tolerance t { of = ohm;trials = 1;find = process.supply;between = [1 V, 10 V] };"
    local.end_idle_workers()
    busy = []

    def interrupt():
        busy.extend(
            wait_until(
                lambda: [each for each in busy_ngspice(psutil.Process()) if each.ppid() != os.getpid()]
            )
        )
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt, match="nothing was kept"):
        run(search + "sweep s { of = t;vary g = [10 uS, 20 uS] }", jobs=1)
    signal.signal(signal.SIGINT, before)
    wait_until(lambda: not running(busy))


def test_two_plain_scripts_share_a_folder_and_a_cache(design_of, started, tmp_path):
    design = design_of("sweep s { of = ohm;vary process.supply = linear(1 V, 40 V, 40) }")
    (tmp_path / "script.py").write_text(SCRIPT.format(path=str(design.path)))
    for process in [started("script.py", COSIM_CACHE=str(tmp_path / "cache")) for _ in range(2)]:
        printed, errors = process.communicate()
        assert (process.returncode, errors, printed.count("started")) == (0, "", 1)
        assert json.loads(printed.splitlines()[1]) == approx([v * 10e-6 for v in range(1, 41)], rel=1e-5)
    assert len(list(tmp_path.glob("out/finished-points/v1/*/*"))) == 40
