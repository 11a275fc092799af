"""A resistor under a voltage, whose current is known: conductance times volts, with a lognormal spread."""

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
