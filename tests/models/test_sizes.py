"""A transistor that the process has no model for is refused before anything is simulated."""

import pytest

import cosim
from cosim.errors import InputError

LIBRARY = """\
.model n.1 nmos level=54 wmin=0.5u wmax=90u lmin=0.15u lmax=1.5u
.model p.1 pmos level=54 wmin=0.5u wmax=90u lmin=0.15u lmax=1.5u
"""
DESIGN = """\
process own {
  library = file("own.lib")
  nmos = n
  pmos = p
}
device cell {
  model = pcm
  g_min = 3.3 uS
  g_max = 33 uS
}
amplifier tia { }
crossbar array {
  device = cell
  sense = tia
}
bench b {
  of = array
  test = column
}
"""
OPAMP = ".subckt ota p n out vdd vss\nX1 out p n vss nfet w=1u l=9u\nR1 vdd out 1k\n.ends\n"


@pytest.fixture
def load(tmp_path):
    def loaded(blocks="", *settings):
        for name, text in {"own.lib": LIBRARY, "ota.sub": OPAMP, "own.cosim": DESIGN + blocks}.items():
            (tmp_path / name).write_text(text)
        return cosim.load(tmp_path / "own.cosim", settings)

    return loaded


@pytest.mark.parametrize(
    ("blocks", "settings", "key"),
    [
        ("", ["array.access.w=0.2 um"], "access"),
        ("", ["tia.mirror.l=2 um"], "mirror"),
        ("neuron n {\ndevice = cell\namplifier = tia\n}", [], "comparator_mirror"),
        ('amplifier mine { model = file("ota.sub") }', [], "model"),
        ("sweep s {\nof = b\nvary array.access.l = [1 um, 2 um]\n}", [], "access"),
    ],
)
def test_a_size_outside_the_bins(load, blocks, settings, key):
    with pytest.raises(InputError, match=f"for '{key}', no bin .*own.lib:"):
        load(blocks, *settings)


def test_a_comparator_that_no_circuit_holds_needs_no_bin(load):
    assert load().blocks["tia"].comparator_mirror.l > 1.5e-6


def test_the_generic_process_has_limits_too(design_with):
    with pytest.raises(InputError, match=r"for 'access', no bin .* L = 0\.1 um"):
        design_with(array__access__l="0.1 um")
    with pytest.raises(InputError, match="for 'transistor', no bin"):
        test = "read_disturb(transistor = thick_nmos(w = 1 um, l = 0.2 um))"
        design_with(f"bench b {{\nof = array\ntest = {test}\n}}")
