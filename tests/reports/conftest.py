"""A design with a quick experiment of each kind, whose files and folder have hostile names."""

import pytest

MODEL = """\
`include "disciplines.vams"
module part(top, bottom);
  inout top, bottom;
  electrical top, bottom;
  (* state_range = "0, 1" *) parameter real g = 10u from [0:1];
  (* desc = "Gain <script>alert(1)</script>", source = "assumed: a guess" *) parameter real gain = 1;
  analog I(top, bottom) <+ gain * g * V(top, bottom);
endmodule
"""
# Bswing has no solution above a supply of 50 V.
STIMULUS = """\
Vtop top 0 {supply}
Vbottom bottom 0 0
Bswing swing 0 V={V(top) - 2 * V(top) * u(V(swing) - 50)}
Rswing swing top 1k
.tran 1n 2n
.measure tran current find i(Vbottom) at=1n
"""
HOSTILE = "=1+<img src=x onerror=alert(1)>&$x^$.va"
DESIGN = f"""\
param most = 1 mA
device part {{
  model = file("part.va")
  g_min = 1 uS   # <b>assumed</b>
  g_max = 100 uS
}}
bench ohm {{
  of   = part
  test = stimulus(file = file("drive.cir"), conductance = 10 uS)
  check current <= most
}}
perceptron digits {{ sizes = [784, 10] }}
train training {{
  network  = digits
  dataset  = mnist_sample
  fidelity = abstract
  limit    = 200
  check accuracy >= 5 %
  check audit_error <= 1 %
}}
sweep models {{
  of = ohm
  vary part.model = [file("part.va"), file("{HOSTILE}")]  # assumed too
}}
"""


@pytest.fixture
def mixed(tmp_path):
    (tmp_path / "part.va").write_text(MODEL)
    (tmp_path / HOSTILE).write_text(MODEL)
    (tmp_path / "drive.cir").write_text(STIMULUS)
    (path := tmp_path / "<i>chip&.cosim").write_text(DESIGN)
    return path
