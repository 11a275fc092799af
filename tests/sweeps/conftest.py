"""A resistor under a voltage, whose current is known: conductance times volts, with a lognormal spread."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from cosim.experiments.jobs import local, worker
from cosim.experiments.run import run_experiment
from cosim.language import load
from cosim.session import Session

MODEL = """\
`include "disciplines.vams"
module part(top, bottom);
  inout top, bottom;
  electrical top, bottom;
  (* state_range = "0, 1" *) parameter real g = 10u from [0:1];
  parameter real gain = 1 from (0:100];
  analog I(top, bottom) <+ gain * g * V(top, bottom);
endmodule
"""
# Bflip has no solution above a supply of 50 V.
STIMULUS = """\
Vtop top 0 {supply}
Vbottom bottom 0 0
Bflip flip 0 V={V(top) - 2 * V(top) * u(V(flip) - 50)}
Rflip flip top 1k
.tran 1n 2n
.measure tran current find i(Vbottom) at=1n
"""
# From 10 V on, the transient takes many minutes.
ENDLESS = """\
Vtop top 0 {supply}
Vbottom bottom 0 0
.tran 1n {supply < 10 ? 2n : 0.9m}
.measure tran current max i(Vbottom)
""" + "".join(f"B{at} top 0 I={{sin(time * {at + 1}e6)}}\n" for at in range(500))
RESISTOR = """
param g = 10 uS
param most = 1 mA

device part {
  model = file("part.va")
  g_min = 1 uS
  g_max = 100 uS
}
bench ohm {
  of   = part
  test = stimulus(file = file("drive.cir"), conductance = g)
  check current <= most
}
bench fixed {
  of   = part
  test = stimulus(file = file("drive.cir"), conductance = 50 uS)
}
perceptron digits { sizes = [784, 10] }
train training {
  network        = digits
  dataset        = mnist_sample
  fidelity       = abstract
  limit          = 200
  evaluate_every = 100
}
"""


@pytest.fixture
def in_process(monkeypatch):
    """Runs points in the test's own process, where its patches reach them."""
    monkeypatch.setattr(local, "in_worker", worker.carry_out)


@pytest.fixture
def design_of(tmp_path):
    """Loads the blocks above with more text. The folder's name needs quoting in a shell."""
    folder = tmp_path / "my $designs"
    folder.mkdir()
    (folder / "part.va").write_text(MODEL)
    (folder / "drive.cir").write_text(STIMULUS)

    def loader(text, set=()):
        (folder / "design.cosim").write_text(RESISTOR + text.replace(";", "\n"))
        return load(folder / "design.cosim", set)

    return loader


@pytest.fixture
def run(design_of):
    """Runs the last experiment of the text, in which `;` parts lines."""

    def runner(text, set=(), jobs=2, **options):
        design = design_of(text, set)
        return run_experiment(design, design.experiments[-1], Session(jobs, **options))

    return runner


@pytest.fixture
def wait_until():
    def wait(condition, seconds=300):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)
        return value

    return wait


@pytest.fixture
def started(tmp_path):
    """Starts Python with these arguments, in the scratch folder, and ends it after the test."""
    processes = []

    def start(*arguments, **environment):
        processes.append(
            psutil.Popen(
                [sys.executable, *map(str, arguments)],
                cwd=tmp_path,
                env=os.environ | environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                preexec_fn=lambda: signal.signal(
                    signal.SIGINT, signal.SIG_DFL
                ),  # A background job ignores it.
            )
        )
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
            process.kill()
        process.communicate()


@pytest.fixture
def running():
    """Those of some processes that have not ended."""

    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return lambda processes: list(filter(alive, processes))


@pytest.fixture
def endless(design_of):
    """A sweep whose third point goes on and on."""
    (design_of("").path.parent / "drive.cir").write_text(ENDLESS)
    return "sweep s { of = ohm;vary process.supply = [1 V, 2 V, 10 V, 3 V] }"


@pytest.fixture
def busy_ngspice():
    """The processes below one that are solving a deck of `endless`."""

    def endless(process):
        with suppress(psutil.Error):
            if "cosim-ngspice" in process.cwd():
                before = process.cpu_times().user
                time.sleep(0.1)
                return process.cpu_times().user > max(before, 1)

    return lambda parent: list(filter(endless, parent.children(recursive=True)))
