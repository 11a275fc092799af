"""Users' amplifiers and devices, against ngspice on the original file and against closed forms."""

import math

import pytest

from cosim.errors import InputError
from cosim.models.process import Size, process_text
from cosim.models.spice.device import load_spice_device
from cosim.models.spice.subcircuit import load_subcircuit

MACROMODEL = """\
.param unit=1k
.model clamp d is=1e-14
.model bip npn bf=80
.subckt stage in out params: gain=2
g1 0 out value={gain*v(in)/unit}
rload out 0 {unit} tc1=0.001
d1 out 0 clamp
.ends
.subckt Amp in+ in- out gain=3 sign=-1 half={gain/2}
.param odd={pow(sign, 3)}
e1 a 0 poly(2) in+ 0 in- 0 0.01 1 -1 0.3 0.2 0.1
xa a b stage gain={half} m=2
rb b c 2k
vsense c 0 0
h1 d 0 vsense 500
e2 e 0 value={v(d)*odd}
b1 f 0 v={v(e) < 0 ? v(b) - v(e) : 0}
rq f base 10k
q1 f base 0 bip
ro f out 1k
f1 out 0 vsense 0.5
.ends
"""


@pytest.mark.parametrize("override", ["", "gain=1.5"])
def test_a_macromodel_matches_its_original(batch, tmp_path, override):
    (path := tmp_path / "amp.sub").write_text(MACROMODEL)
    amplifier = load_subcircuit(path, None, "user")
    assert (amplifier.ports, amplifier.parameters) == (("in+", "in-", "out"), {"gain": 3, "sign": -1})
    bench = f".option reltol=1e-8\nv1 p 0 0.3\nv2 n 0 0.1\nrl out 0 5k\nx1 p n out {{}} {override}"
    expected = batch(MACROMODEL + bench.format("amp"), "op", "print out")["out"]
    clashing = ".param unit=5 odd=7\n.model clamp d is=1\n.subckt stage a\nr1 a 0 1\n.ends\n"
    found = batch(clashing + amplifier.text + bench.format("user"), "op", "print out")["out"]
    assert abs(expected) > 0.1 and found == pytest.approx(expected, rel=1e-6)


def test_transistors_from_three_places(batch, tmp_path):
    (library := tmp_path / "process.lib").write_text(
        ".option scale=1u\n.model nch nmos level=1 vto=0.5 kp=100u\n"
    )
    (path := tmp_path / "amp.sub").write_text(
        ".model own nmos level=1 vto=0.5 kp=200u\n.subckt sinks a b c g width=2u\n"
        "m1 a g 0 0 own w={width} l=1u\nm2 b g 0 0 nch w=3 l=1\nx3 c g 0 0 nfet w={2*width} l=1u m=2\n.ends\n"
    )
    sinks = load_subcircuit(path, "SINKS", "user", library=library, values={"width": 4e-6})
    assert sinks.sizes == (Size("nfet", 8e-6, 1e-6),) and not sinks.parameters
    assert {name: size.w for name, size in sinks.thresholds.items()} == pytest.approx(
        {"dvt_m1": 4e-6, "dvt_m2": 3e-6, "dvt_x3": 16e-6}
    )
    deck = process_text(library, "tt", {"nfet": "nch"}, sinks.sizes) + sinks.text
    deck += "va a 0 2\nvb b 0 2\nvc c 0 2\nvg g 0 1.5\nx1 a b c g user dvt_m2=0.5 dvt_x3=0.5"
    found = batch(deck, "op", "print i(va) i(vb) i(vc)")
    assert [-found[f"i(v{node})"] for node in "abc"] == pytest.approx([400e-6, 37.5e-6, 200e-6], rel=1e-5)


def test_choosing_a_subcircuit(tmp_path):
    (path := tmp_path / "two.sub").write_text(".subckt one a r=1\n.ends\n.subckt two a\n.ends\n")
    for name, values, message in [
        (None, {}, "several"),
        ("on", {}, "mean 'one'"),
        ("one", {"rr": 1}, "mean 'r'"),
    ]:
        with pytest.raises(InputError, match=message):
            load_subcircuit(path, name, "user", values=values)


# dx/dt = rate V (1 - x), and I = V (1u + g_on x).
DEVICE = """\
A memristor in the usual style
.SUBCKT mem TE BE {port} PARAMS: rate=1e6 g_on=20u
.func window(x) {{ limit(1 - x, 0, 1) }}
Gx 0 X value={{ 2n * rate * V(TE,BE) * if(V(TE,BE) > 0, window(V(X)), stp(V(X))) }}
Cx X 0 2n IC=0.9
.ic v(x)=0.9
{conduction}
.ENDS mem
"""
CURRENT = "Gm TE BE value={V(TE,BE) * (1u + g_on*V(X,0))}"
RESISTOR = "Rm TE BE r={1/(1u + g_on*V(X))}"


@pytest.fixture(params=[("", CURRENT), ("X", RESISTOR)], ids=["inner node", "port"])
def device(tmp_path, request):
    (path := tmp_path / "mem.sub").write_text(
        DEVICE.format(port=request.param[0], conduction=request.param[1])
    )
    return load_spice_device(path, {"G_ON": 10e-6}, ["x"], [(0, 1)])


def test_a_device_reads_its_state(batch, device):
    assert not device.gated and device.parameters == {"rate": 1e6, "g_on": 10e-6}
    for text, instance in [
        (device.frozen, f"x1 a 0 {device.name} state0=0.3"),
        (device.dynamic, f"x1 a 0 {device.name} state0=0.3"),
        (device.driven, f"x1 a 0 s {device.name}\nvs s 0 0.3"),
    ]:
        found = batch(f"{text}v1 a 0 0\n{instance}", "dc v1 0 0.5 0.25", "let read=-i(v1)[2]", "print read")
        assert found["read"] == pytest.approx(0.5 * 4e-6, rel=1e-6)


@pytest.mark.parametrize("uic", ["", "uic"])
def test_a_device_is_written(batch, device, uic):
    deck = f"{device.dynamic}v1 a 0 0.5\nx1 a 0 {device.name} state0=0.3 rate=2e6"
    found = batch(deck, f"tran 1n 1u {uic}", f"meas tran end find v(x1.{device.state_node(0)}) at=1u")
    assert found["end"] == pytest.approx(1 - 0.7 / math.e, rel=1e-4)


def test_a_pinned_state_gives_its_rate(batch, device):
    deck = f"{device.dynamic}v1 a 0 0.5\nx1 a 0 {device.name} pinned=1\nvpin x1.{device.state_node(0)} 0 0.3"
    assert batch(deck, "op", "print i(vpin)")["i(vpin)"] == pytest.approx(1e6 * 0.5 * 0.7, rel=1e-6)


def test_a_state_that_is_a_parameter(batch, tmp_path):
    (path := tmp_path / "cell.sub").write_text(
        ".subckt cell p n x=0.5\n.param g={x*10u}\nr1 p n {1/g}\n.ends\n"
    )
    cell = load_spice_device(path, {}, ["x"], [(0.1, 1)])
    assert cell.driven is None
    for text in (cell.frozen, cell.dynamic):
        found = batch(f"{text}v1 a 0 1\nx1 a 0 {cell.name} state0=0.2", "op", "print i(v1)")
        assert found["i(v1)"] == pytest.approx(-2e-6)


@pytest.mark.parametrize(
    ("change", "state", "message"),
    [
        (("", ""), [], "must name each state"),
        (("", ""), ["xx"], "Did you mean 'x'"),
        (("Cx X 0", "Cx TE 0"), ["x"], "no capacitor"),
        (("Cx X 0", "Cx X BE"), ["x"], "must go to ground"),
        (("TE BE  PARAMS", "TE BE A B PARAMS"), ["x"], "this one has 4"),
    ],
)
def test_a_device_that_cannot_be_used(tmp_path, change, state, message):
    (path := tmp_path / "mem.sub").write_text(DEVICE.format(port="", conduction=CURRENT).replace(*change))
    with pytest.raises(InputError, match=message):
        load_spice_device(path, {}, state, [(0, 1)] * len(state))
