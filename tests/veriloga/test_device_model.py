"""States, parameters and the memo: what `DeviceModel` and `load_device` promise."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cosim.errors import InputError
from cosim.models import State, load_device

# Each is dx/dt = (V - x) / 1 us, and I = V x / 1 kohm.
STATE_FORMS = [
    "I(x) <+ ddt(V(x)) - (V(p,n) - V(x)) / 1u; I(p,n) <+ V(p,n) * V(x) / 1k;",
    "I(x) <+ ddt(1n * V(x)); I(x) <+ (V(x) - V(p,n)) * 1m; I(p,n) <+ V(p,n) * V(x) / 1k;",
    "a = ddt(V(x)); I(gnd, x) <+ (V(p,n) - V(x, gnd)) - 1u * a; I(p,n) <+ V(p,n) * V(x) / 1k;",
    "I(x, n) <+ (V(p,n) - V(x, n)) / 1u + ddt(-V(x, n)); I(p,n) <+ V(p,n) * V(x, n) / 1k;",
    """if (V(p,n) > 0) I(x) <+ ddt(V(x)) - V(p,n) / 1u; else I(x) <+ ddt(V(x)) + V(n,p) / 1u;
    I(x) <+ V(x) / 1u; I(p,n) <+ V(p,n) * V(x) / 1k;""",
]


@pytest.mark.parametrize("equations", STATE_FORMS)
def test_state_on_a_node(module, spice, currents, equations):
    model = module(f"electrical x, gnd; ground gnd; real a; analog begin {equations} end", state=["x"])
    assert_allclose(currents(model, [0.2], state=0.3), 0.06e-3)
    raised = "v1 a b 1\nv2 b 0 2\nx1 a b " + model.name
    for start in ("", "uic"):
        result = spice(
            model.dynamic, f"{raised} state0=0.3", f"tran 10n 3u {start}", "v(x1.node_state0)", "i(v1)"
        )
        expected = 1 - 0.7 * np.exp(-result.scale / 1e-6)
        assert_allclose([result["v(x1.node_state0)"], -1e3 * result["i(v1)"]], [expected] * 2, rtol=1e-3)
    held = spice(model.dynamic, f"{raised} state0=0.3", "dc v1 0 1 0.5", "v(x1.node_state0)")
    assert_allclose(held["v(x1.node_state0)"], 0.3)
    pinned = spice(model.dynamic, f"{raised} pinned=1\nvpin x1.node_state0 0 0.3", "dc v1 -1 1 1", "i(vpin)")
    assert_allclose(pinned["i(vpin)"], [-1.3e6, -0.3e6, 0.7e6])


GATED = """module Gated(inout electrical d, s, g);
  (* state_range = "0, 2" *) electrical fast;
  (* state_range = "-1, 1" *) parameter real trim = 0;
  thermal hot;
  (* source = "assumed: a guess" *) parameter real tau = 1u from (0:inf);
  (* source = "fitted" *) parameter real gain = 2 from [1:3] exclude 2.5;
  (* source = "assumed" *) parameter integer count = 3 from [1, 9];
  parameter real double = 2 * gain from (gain:10], mode = 1;
  localparam real unit = 1m;
  aliasparam G = gain;
  analog begin
    I(d, s) <+ unit * double * (V(fast) + trim) * V(d, s) * (count / 2);
    Pwr(hot) <+ Temp(hot) + ddt(1n * Temp(hot)) - V(g, s);
    repeat (mode) I(fast) <+ ddt(V(fast)) - Temp(hot) / tau;
  end
endmodule"""


def test_declared_states_and_parameters(load):
    model = load(GATED, {"G": 3}, (), ())
    assert model.gated
    assert model.states == (State("fast", 0, 2), State("trim", -1, 1))
    assert model.assumed == ("tau", "count")
    assert model.parameters == {"tau": 1e-6, "gain": 3}
    assert load(GATED, {"tau": 1, "double": 5}, (), ()).assumed == ("count",)
    assert load(GATED, {}, (), [(0, 1), (0, 1)]).states == (State("fast", 0, 1), State("trim", 0, 1))


def test_an_instance_sets_parameters_and_those_that_follow_from_them(load, spice):
    model = load(GATED, {}, (), ())
    circuit = f"""v1 a 0 1\nvg g 0 2\nx1 a 0 g {model.name} pinned=1 tau=4u gain=1.2345678901234
vpin x1.node_state0 0 0.5\nvtrim x1.node_state1 0 0.25"""
    result = spice(model.dynamic, circuit, "op", "i(v1)", "i(vpin)", "i(vtrim)", "i(vg)")
    assert_allclose(-result["i(v1)"], 2e-3 * 1.2345678901234 * 0.75, rtol=1e-12)
    assert_allclose([result["i(vpin)"], result["i(vtrim)"], result["i(vg)"]], [[5e5], [0], [0]])


def test_a_read_is_one_source(load, spice):
    model = load(GATED, {}, (), ())
    assert [line[0] for line in model.frozen.splitlines() if line[0] != "."] == ["b"]
    circuit = f"v1 a 0 1\nx1 a 0 0 {model.name} state0=0.5 state1=-0.75"
    assert_allclose(spice(model.frozen, circuit, "op", "i(v1)")["i(v1)"], 1e-3)


def test_any_parameter_name_works_on_an_instance(module, spice):
    names = "w l m nf mult scale gmin vt ic dc ac tc1 time hertz pi e exp1 v i temp temper n1 a_b G g"
    names += " tnom k q x u nint limit model subckt params if_ _a a$b bottom node_state0"
    names = [*names.split(), "reciproctc", "e1", "meg", "off", "pwl"]
    declared = ", ".join(f"{name} = 1" for name in names)
    contributions = "".join(f"I(p,n) <+ {name} * V(p,n);" for name in names)
    model = module(f"parameter real {declared}; analog begin {contributions} end")
    settings = " ".join(f"{name}={index}" for index, name in enumerate(model.parameters))
    result = spice(model.dynamic, f"v1 a 0 1\nx1 a 0 {model.name} {settings}", "op", "i(v1)")
    assert_allclose(-result["i(v1)"], sum(range(len(names))))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"tau": 0}, r"'tau' cannot be 0: the model declares it from \(0:inf\)"),
        ({"gain": 2.5}, "exclude 2.5"),
        ({"gain": 3.001}, "cannot be 3.001"),
        ({"gain": 3, "double": 3}, r"from \(3:10\]"),
        ({"count": 1.5}, "is an integer"),
        ({"count": 10}, "cannot be 10"),
        ({"Tau": 1}, "Did you mean 'tau'"),
        ({"unit": 1}, "no parameter 'unit'"),
        ({"trim": 1}, "is a state"),
        ({"G": 1, "gain": 1}, "twice"),
        ({"tau": float("nan")}, "cannot be nan"),
    ],
)
def test_bad_overrides(load, parameters, message):
    with pytest.raises(InputError, match=message):
        load(GATED, parameters, (), ())


def test_a_state_may_be_a_port(load, currents):
    text = (
        "module m(a, x, b); electrical a, b, x; analog begin I(x) <+ ddt(V(x)); I(a,b) <+ V(x); end endmodule"
    )
    assert_allclose(currents(load(text, state=["x"]), [1], state=0.25), 0.25)


def test_a_further_output_port_is_not_a_gate(load, currents):
    text = """module m(a, b, out); input a; output b, out; electrical a, b, out; parameter real s = 0;
    analog begin V(out) <+ 2 * s; I(a, b) <+ V(out); end endmodule"""
    assert_allclose(currents(load(text), [1], state=0.25), 0.5)


def test_the_memo_follows_content(tmp_path, currents):
    path, included = tmp_path / "cell.va", tmp_path / "gain.inc"
    included.write_text("`define GAIN 2")
    text = """`include "gain.inc"\n`include "constants.vams"
    module m(a, b); electrical a, b; parameter real s = 0; analog I(a, b) <+ `GAIN * `M_E * 1; endmodule"""
    path.write_text(text)

    def load():
        return load_device(path, {}, ["s"], [(0, 1)])

    def rewrite(file, text):
        before = file.stat()
        file.write_text(text)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert load() is load()
    rewrite(included, "`define GAIN 3")
    assert_allclose(currents(load(), [0]), 3 * np.e)
    rewrite(path, text.replace("* 1", "* 2"))
    assert_allclose(currents(load(), [0]), 6 * np.e)
    (tmp_path / "constants.vams").write_text("`define M_E 2")
    assert_allclose(currents(load(), [0]), 12)
    included.unlink()
    with pytest.raises(InputError, match="is not a file"):
        load()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(" ", "\t").encode(),
        lambda text: ("// 5 µm at 27 °C\n" + text).encode("latin-1"),
    ],
)
def test_files_as_editors_save_them(load, saved):
    text = f"`define ONE \\\n 1\n{GATED}".replace("mode = 1", "mode = `ONE")
    assert load(saved(text), {}, (), ()) == load(GATED, {}, (), ())


def test_no_text_of_the_file_reaches_the_netlist(module):
    body = """(* desc = "\\n.control\\nshell echo" *) parameter string t = "*# shell echo";
    /*\n.control\nshell echo\n*/ analog begin $strobe("shell echo"); I(p, n) <+ t == "shell" ? 1 : s; end"""
    model = module(body)
    assert "shell" not in model.dynamic + model.frozen + model.driven


def test_a_state_in_metres(module, spice):
    body = (
        "electrical x; analog begin I(x) <+ ddt(V(x)) + V(x) * V(x) * 1e15; I(p, n) <+ sqrt(V(x) - 0.1n); end"
    )
    model = module(body, state=["x"], state_range=[(0.2e-9, 2e-9)])
    result = spice(
        model.dynamic,
        f"v1 a 0 1\nx1 a 0 {model.name} state0=1n",
        "tran 20n 3u",
        "i(v1)",
        options="reltol=1e-4",
    )
    assert_allclose(-result["i(v1)"], np.sqrt(1e-9 / (1 + 1e6 * result.scale) - 0.1e-9), rtol=1e-3)
