import math
import re
from pathlib import Path

import numpy as np
import pytest

import cosim
from cosim.design import Amplifier, ModelSource, Process
from cosim.design.benches.amplifier import AmplifierAc
from cosim.errors import InputError
from cosim.locations import shipped

# One pole at 1 kHz, with input capacitance and output resistance. Only ro makes noise.
MACRO = """\
* A macromodel, 1 µs
.subckt macro {ports} a=1e4 ro=500
Gin 0 x p n {{a*1m}}
Gleak x 0 x 0 1m
Cx x 0 159.155n
Eout y 0 x 0 1
Ro y o {{ro}}
Cin n 0 3p
Rsupply hi lo 18k
.ends
"""
PORTS = "p n o hi lo"


def own(tmp_path, text, parameters=(), **keys):
    (tmp_path / "amp.sub").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Amplifier(model=ModelSource(tmp_path / "amp.sub", parameters), **keys)


@pytest.mark.parametrize("seed", range(6))
def test_measures_match_the_closed_form(tmp_path, measure, seed):
    """The op-amp's input loads the feedback network, so a single injection would be wrong here."""
    rng = np.random.default_rng(seed)
    a, ro, rf, cf, rc, cc, cl = [1e4, 500, 5e3, 1e-12, 1e4, 5e-12, 2e-11] * np.exp(rng.uniform(-1, 1, 7))
    amplifier = own(
        tmp_path, MACRO.format(ports=PORTS), (("a", a), ("ro", ro)), feedback=rf, feedback_capacitor=cf
    )
    found = measure(amplifier, AmplifierAc(column_resistance=rc, column_capacitance=cc, load=cl))

    f = np.geomspace(1, 1e10, 200_001)
    s = 2j * np.pi * f
    gm, yf = a / (1 + s / (2e3 * np.pi)) / ro, 1 / rf + s * cf
    y_in, y_out = 1 / rc + s * (cc + 3e-12) + yf, 1 / ro + s * cl + yf
    passive = y_in * y_out - yf**2
    loop = gm * yf / passive
    transimpedance, output_impedance = (yf - gm) / (passive + gm * yf), y_in / (passive + gm * yf)
    at = np.argmax(np.abs(loop) < 1)
    assert found["crossover"] == pytest.approx(f[at], rel=1e-3)
    assert found["phase_margin"] == pytest.approx(180 + np.degrees(np.unwrap(np.angle(loop)))[at], abs=0.1)
    corner = f[np.argmax(np.abs(transimpedance) < abs(transimpedance[0]) / math.sqrt(2))]
    assert found["bandwidth"] == pytest.approx(corner, rel=5e-3)
    assert found["gain"] == pytest.approx(20 * math.log10(a * (rf + rc) / (rf + rc + ro)), abs=0.01)
    assert found["output_error"] == pytest.approx(1 - abs(transimpedance[0]) / rf, rel=1e-3)
    assert found["power"] == pytest.approx(1.8**2 / 18e3)
    paths = {rc: transimpedance, rf: transimpedance - output_impedance, ro: output_impedance}
    density = sum(4 * 1.380649e-23 * 300.15 / r * np.abs(z) ** 2 for r, z in paths.items())
    assert found["noise"] == pytest.approx(math.sqrt(np.trapezoid(density, f)), rel=5e-3)


def test_swapped_inputs_have_no_phase_margin(tmp_path, measure):
    found = measure(own(tmp_path, MACRO.format(ports="n p o hi lo")), AmplifierAc())
    assert math.isnan(found["phase_margin"])


def test_port_order_and_file_format_change_nothing(tmp_path, measure):
    clean = measure(own(tmp_path, MACRO.format(ports=PORTS)), AmplifierAc())
    text = MACRO.format(ports="hi lo n p o").replace("\n", "\r\n").replace(" ", "\t")
    for saved in (text.encode("utf-8-sig"), text.replace("Eout", "EOUT").encode("latin-1")):
        amplifier = own(tmp_path, saved, ports=("P", "n", "o", "hi", "lo"))
        assert measure(amplifier, AmplifierAc()) == pytest.approx(clean)


def test_a_copy_of_the_built_in_opamp_with_a_bias_pin(tmp_path, measure):
    text = (shipped("netlists") / "opamp.sub").read_text().replace("Ibias      vdd gate {bias}\n", "")
    text = re.sub(r" dvt=\S+|\n\+ dvt_.*", "", text.replace("out vdd vss\n", "out vdd vss gate\n"))
    sizes = {"pair_w": 80e-6, "mirror_w": 16e-6, "mirror_l": 0.5e-6, "sink_w": 10e-6}
    values = tuple((sizes | {"copies": 70, "cc": 3e-12, "rz": 0.2 / 700e-6}).items())
    built_in = measure(Amplifier(), AmplifierAc())
    assert measure(own(tmp_path, text, values), AmplifierAc()) == pytest.approx(built_in, rel=1e-3)
    mismatched = own(tmp_path, text, values, process=Process(mismatch=4e-3))
    assert measure(mismatched, AmplifierAc(), seed=1)["offset"] > 20 * built_in["offset"]


@pytest.mark.parametrize(
    ("ports", "lines", "message"),
    [
        ("p n o", 'model = file("amp.sub")', "this one has 3"),
        ("inp inn vdd vss out", 'model = file("amp.sub")', "'vdd' stands where out belongs"),
        ("in- in+ out vdd vss", 'model = file("amp.sub")', "stands where plus belongs"),
        (PORTS, 'model = file("amp.sub")\nports = [p, n, o, hi, low]', "no port 'low'"),
        (PORTS, 'model = file("amp.sub")\nports = [p, p, o, hi, lo]', "each of p, n, o, hi, lo once"),
        (PORTS, 'model = file("amp.sub")\nsubcircuit = other', "no subcircuit 'other'"),
        (PORTS, 'model = file("amp.sub", gain = 3)', "no parameter 'gain'"),
        (PORTS, "model = resistor", "not the Verilog-A model"),
        (PORTS, "subcircuit = macro", "there is no 'model'"),
        (PORTS, "bias = 1 nA", "at most 10000 times"),
    ],
)
def test_mistakes_are_refused_on_loading(tmp_path, ports, lines, message):
    (tmp_path / "amp.sub").write_text(MACRO.format(ports=ports), encoding="utf-8")
    (tmp_path / "design.cosim").write_text(f"amplifier mine {{\n{lines}\n}}\n")
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        cosim.load(tmp_path / "design.cosim")
    assert refusal.value.location


def test_the_manual_s_examples_pass(tmp_path):
    page = (Path(__file__).parents[2] / "docs/amplifier.md").read_text(encoding="utf-8")
    neuron, subcircuit, amplifier = re.findall(r"```\w*\n(.*?)```", page, re.DOTALL)
    (tmp_path / "amp.sub").write_text(subcircuit)
    (tmp_path / "design.cosim").write_text(neuron + amplifier)
    design = cosim.load(tmp_path / "design.cosim")
    assert cosim.run(design, "threshold").passed and cosim.run(design, "stability").passed
    in_the_neuron = cosim.load(tmp_path / "design.cosim", {"small.model": f'file("{tmp_path}/amp.sub")'})
    assert cosim.run(in_the_neuron, "threshold").passed
