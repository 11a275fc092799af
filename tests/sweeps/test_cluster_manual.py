"""The examples of docs/clusters.md, on loopback and with a smaller design."""

import re
import shlex
import socket
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

pytest.importorskip("distributed")

PAGE = (Path(__file__).parents[2] / "docs/clusters.md").read_text(encoding="utf-8")
DESIGN = """amplifier amp {};bench loop { of = amp;test = amplifier_ac;check phase_margin >= 60 deg }
sweep corners { of = loop;vary process.corner = [tt, ss] }"""
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
# A job's id is that of its process.
SLURM = {
    "sbatch": 'sed "s|^/|exec /|" "$1" >$$.job; bash $$.job >$$.log 2>&1 & echo $! | tee -a jobs',
    "scancel": 'kill "$1"',
}


@pytest.fixture(autouse=True)
def design(tmp_path):
    (tmp_path / "amp.cosim").write_text(DESIGN.replace(";", "\n"))


def test_the_commands(started, wait_until, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    lines = re.search(r"```sh\n(.*?)```", PAGE, re.S)[1].replace("8786", str(port)).splitlines()
    first, *others = (shlex.split(line.removesuffix("&")) for line in lines)
    scheduler = started("-m", *first)
    wait_until(lambda: port in [each.laddr.port for each in scheduler.net_connections()])
    worker, run = (started("-m", *words) for words in others)
    _, errors = run.communicate()
    assert run.returncode == 0, errors
    assert worker.children() and len(list(tmp_path.glob("results/amp/finished-points/v1/*/*"))) == 2


def test_the_slurm_script(started, tmp_path):
    pytest.importorskip("dask_jobqueue")
    pytest.importorskip("cryptography")
    for name, line in SLURM.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "script.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.S)[1])
    options = [word for name, value in LOOPBACK.items() for word in (f"--{name.replace('_', '-')}", value)]
    process = started(
        "script.py",
        PATH=f"{tmp_path}:{Path(sys.executable).parent}:/usr/bin:/bin",
        DASK_JOBQUEUE__SLURM__SCHEDULER_OPTIONS=repr(LOOPBACK),
        DASK_JOBQUEUE__SLURM__WORKER_EXTRA_ARGS=repr([*options, "--no-nanny"]),
    )
    try:
        printed, errors = process.communicate(timeout=300)
    finally:
        for job in (tmp_path / "jobs").read_text().split():
            with suppress(psutil.NoSuchProcess):
                if (left := psutil.Process(int(job))).cwd() == str(tmp_path):
                    left.kill()
    assert printed == "True\n", errors
    assert ["tls://127.0.0.1" in job.read_text() for job in tmp_path.glob("*.job")] == [True, True]
    assert len(list(tmp_path.glob("results/finished-points/v1/*/*"))) == 2
