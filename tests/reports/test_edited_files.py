"""A design that stays loaded answers from its files as they now stand."""

import re

import pytest

import cosim

DESIGN = """
device cell {
  model       = file("cell.sub")
  state       = g
  state_range = [1e-7, 1e-4]
  g_min       = 1 uS
  g_max       = 20 uS
}
bench probe {
  of   = cell
  test = stimulus(file = file("drive.cir"))
}
"""
CELL = ".include leak.inc\n.subckt cell a b g=1u\nB1 a b i={(g + leak) * v(a,b)}\n.ends\n"
DRIVE = "Vtop top 0 {}\nVbottom bottom 0 0\n.tran 1n 2n\n.measure tran current find i(Vbottom) at=1n\n"


@pytest.fixture
def design(tmp_path):
    files = {"d.cosim": DESIGN, "cell.sub": CELL, "leak.inc": ".param leak=0", "drive.cir": DRIVE.format(0.2)}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return cosim.load(tmp_path / "d.cosim")


def test_an_edited_stimulus(design, tmp_path):
    assert cosim.run(design).measures["current"] == pytest.approx(0.2e-6, rel=1e-3)
    (tmp_path / "drive.cir").write_text(DRIVE.format(0.35))
    assert cosim.run(design).measures["current"] == pytest.approx(0.35e-6, rel=1e-3)


def test_the_page_shows_an_edited_include(design, tmp_path):
    def hashes():
        cosim.run_all(design, out=tmp_path / "out")
        return set(re.findall(r"\b[0-9a-f]{64}\b", (tmp_path / "out/report.html").read_text()))

    before = hashes()
    (tmp_path / "leak.inc").write_text(".param leak=1e-9")
    assert len(hashes() - before) == 1


def test_a_run_never_mixes_two_versions(design, tmp_path):
    def edit(*_):
        (tmp_path / "leak.inc").write_text(".param leak=1e-9")

    with pytest.raises(cosim.InputError, match=r"leak\.inc changed during the run"):
        cosim.run(design, progress=edit)
