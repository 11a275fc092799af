"""Each supported construct, run in ngspice, against its closed form."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

VOLTS = [-0.7, 0, 0.3, 0.9]
THERMAL = 1.380649e-23 / 1.602176634e-19 * 300.15

EXPRESSIONS = {
    "7 / 2 + 7 / 2.0 + -7 / 2 + 7 % -4 + -7 % 4 + 2 ** -1": lambda v: 3.5,
    "1T * 1p + 2G * 1n + 3M * 1u + 4K * 1m + 5k * 1f / 1p + 1a * 1e18 + 1_000 + .5 + 1.": lambda v: 1017.5,
    "-2 ** 2 + 2 ** 3 ** 2 + (1 << 4 | 3) + (6 & 3) + (6 ^ 3) + ~0 + (32 >> 2)": lambda v: 101,
    "pow(v, 3) + v ** 2 + pow(v - 1, -1) + pow(v, 0)": lambda v: v**3 + v**2 + 1 / (v - 1) + 1,
    "pow(v, 6 * s) + pow(abs(v), s) + pow(-s, 3) + pow(abs(v), 0.1)": lambda v: (
        v**3 + abs(v) ** 0.5 - 0.125 + abs(v) ** 0.1
    ),
    "log(v + 2) + ln(v + 2) + $log10(s) + $ln(s)": lambda v: math.log10((v + 2) / 2) + math.log((v + 2) / 2),
    "limexp(40 * v)": lambda v: math.exp(40 * v),
    "atan2(v, -s) + atan2(s, v) + hypot(v, s)": lambda v: (
        math.atan2(v, -0.5) + math.atan2(0.5, v) + math.hypot(v, 0.5)
    ),
    "$vt + $vt(600) + $temperature": lambda v: THERMAL * (1 + 600 / 300.15) + 300.15,
    "v > 0 ? ln(v) : v < 0 ? sqrt(-v) : 4": lambda v: math.log(v) if v > 0 else math.sqrt(-v) if v else 4,
    "v > 5 ? ln(s - 1) : 2": lambda v: 2,
    "(v > 0 && v < s) + 2 * (v == 0 || !(v >= -s)) + 4 * (v != 0)": lambda v: (
        (0 < v < 0.5) + 2 * (v == 0 or v < -0.5) + 4 * (v != 0)
    ),
    "1e-40 / (1e-40 * v * v + 1e-41) + 1e-35 / (`P_K * 1e-12 * (v + 2))": lambda v: (
        1 / (v * v + 0.1) + 1 / 1.3806503 / (v + 2)
    ),
    "ln(1.0000000000002 - (v > -1))": lambda v: math.log(1.0000000000002 - 1),
    "(3 * (v > -1)) / 3 + (49 * (v > -1)) / 49 + 7 * (v > 0) / 2 + v % 0.4": lambda v: (
        2 + 3 * (v > 0) + math.fmod(v, 0.4)
    ),
    '$simparam("gmin", 2) * $mfactor + $port_connected(p) + V(n, p) + V(p)': lambda v: 3,
}


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_expression(module, currents, text):
    model = module(f"real v; analog begin v = V(p, n); I(p, n) <+ {text}; end")
    assert_allclose(
        currents(model, VOLTS), [[EXPRESSIONS[text](v) for v in VOLTS]] * 3, rtol=1e-8, atol=1e-15
    )


BODIES = {
    "reassignment": (
        "real a; analog begin a = V(p,n); a = a * a; I(p,n) <+ a; a = 1; I(n,p) <+ a; end",
        lambda v: v * v - 1,
    ),
    "rounding": (
        "integer k, m; analog begin k = 5 * V(p,n); m = -2.5; I(p,n) <+ k / 2 + m; end",
        {-0.7: -5, 0: -3, 0.3: -2, 0.9: -1}.get,
    ),
    "else if": (
        "analog if (V(p,n) > 0.5) I(p,n) <+ 1; "
        "else if (V(p,n) > 0) if (s > 1) I(p,n) <+ 2; else I(p,n) <+ 3;",
        lambda v: 1 if v > 0.5 else 3 * (v > 0),
    ),
    "opposite conditions": (
        "real a; analog begin if (V(p,n) >= 0) a = 1; if (V(p,n) < 0) a = 2; I(p,n) <+ a; end",
        lambda v: 1 + (v < 0),
    ),
    "case": (
        """integer k; analog begin k = 3 * V(p,n);
        case (k) default: I(p,n) <+ 9; 0, 3: I(p,n) <+ 5; 1: ; 3: I(p,n) <+ 7; endcase end""",
        {-0.7: 9, 0: 5, 0.3: 0, 0.9: 5}.get,
    ),
    "loops": (
        """genvar k; real a; integer left; analog begin a = 0; left = 2;
        for (k = 1; k <= 3; k = k + 1) a = a * V(p,n) + k;
        repeat (2) a = 2 * a;
        while (left) begin left = left - 1; a = a + 1; end
        I(p,n) <+ a; end""",
        lambda v: 4 * (v * v + 2 * v + 3) + 2,
    ),
    "functions": (
        """real a, b; parameter real gain = 3;
        analog function integer nearest; input a; real a; nearest = a; endfunction
        analog function real split; input x; output low; inout total; real x, low, total, a;
          begin a = nearest(x); low = x - a; total = total + gain; if (x > 0) split = a; end endfunction
        analog begin b = 1; I(p,n) <+ split(V(p,n), a, b); I(p,n) <+ 10 * a + 100 * b; end""",
        lambda v: round(v) * (v > 0) + 10 * (v - round(v)) + 400,
    ),
    "block scope": (
        "real a, b; analog begin a = 1; begin : inner real a; a = 5; I(p,n) <+ a; end I(p,n) <+ a + b; end",
        lambda v: 6,
    ),
    "initial step": (
        """real g, t; real h = 2; analog initial h = h + 1;
        analog begin @(initial_step) begin t = 4; g = t * s; end t = 2; I(p,n) <+ g * t * h; end""",
        lambda v: 12,
    ),
    "names in two cases": (
        """parameter real R = 2, r = 3, temp = 5, pi = 7, m = 11, top = 13, state0 = 17, Gamma = 19, e = 23;
        electrical A, a;
        analog begin V(A) <+ 2; V(a) <+ 3;
        I(p,n) <+ V(A) * R + V(a) * r + temp * pi + m * top + state0 * Gamma + e; end""",
        lambda v: 13 + 35 + 143 + 323 + 23,
    ),
    "branches in series": (
        """electrical mid; branch (p, mid) lead; branch (mid, n) core, leak;
        analog begin V(lead) <+ 100 * I(lead); I(core) <+ V(core) * s / 100; I(leak) <+ V(leak) / 200; end""",
        lambda v: v / 200,
    ),
    "probed current": (
        """electrical mid; thermal hot; electrical gnd; ground gnd;
        analog begin I(p, mid) <+ V(p, mid) + Temp(hot);
        Pwr(hot) <+ 4 * Temp(hot) - I(mid, n) + V(n, gnd); end""",
        lambda v: v / 0.75,
    ),
    "collapsed node": (
        """electrical mid; parameter real rs = 0;
        analog begin if (rs > 0) I(p, mid) <+ V(p, mid) / rs; else V(p, mid) <+ 0;
        I(mid, n) <+ V(mid, n); end""",
        lambda v: v,
    ),
    "switched off": (
        """parameter real sigma = 0, mode = 2; parameter string kind = "b"; real a, b; integer seed;
        analog begin if (mode == 1) a = 5; else if (mode == 2) a = 6; if (mode > 2) b = 1;
        if (sigma > 0) a = $rdist_normal(seed, 0, sigma); if (kind == "a") a = 0;
        if (mode < 0) $error("bad"); $strobe("a = %g", a); I(p,n) <+ a + b; end""",
        lambda v: 6,
    ),
}


@pytest.mark.parametrize("name", BODIES)
def test_statements(module, currents, name):
    body, expected = BODIES[name]
    assert_allclose(currents(module(body), VOLTS), [[expected(v) for v in VOLTS]] * 3, rtol=1e-8, atol=1e-15)


def test_macros_and_includes(module, currents, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/a.inc").write_text('`ifndef A\n`define A 2\n`include "b.inc"\n`endif')
    (tmp_path / "parts/b.inc").write_text("`define ADD(a, b) \\\n ((a) + /* sum */ \\\n (b)) // not this")
    before = """`include "parts/a.inc"
    `include "parts/a.inc"
    `define GONE
    `undef GONE
    `ifdef GONE
      `ifdef A `define B 1 `else `define B 2 `endif
    `elsif A
      `define B (3)
    `else
      `define B 4
    `endif"""
    model = module("analog I(p, n) <+ `ADD(`ADD(V(p, n), max(`A, 1)),\n `B) * `M_PI;", before)
    assert_allclose(currents(model, [0.25]), 5.25 * math.pi)


def test_temperature_is_the_decks(module, currents):
    assert_allclose(currents(module("analog I(p, n) <+ $temperature * s;"), [0], celsius=125), 398.15 / 2)


def test_repeated_variables_do_not_blow_up(module, currents):
    """Written out in full, Newton's iteration for a cube root would have 2**30 terms."""
    body = """real a; analog begin a = 1e-9; if (V(p, n) > -0.5)
        repeat ({}) a = (2 * a + 1e-27 * sqrt(V(p, n) + 0.5) / (a * a)) / 3; I(p, n) <+ a * 1e6; end"""
    model, longer = module(body.format(30)), module(body.format(60))
    assert len(longer.frozen) < 2.2 * len(model.frozen) < 40_000
    expected = [1e-3 * (v + 0.5) ** (1 / 6) if v > -0.5 else 1e-3 for v in VOLTS]
    assert_allclose(currents(model, VOLTS), [expected] * 3, rtol=1e-5)


def test_long_sums(module, currents):
    model = module("integer k; analog for (k = 0; k < 1000; k = k + 1) I(p, n) <+ s * abs(V(p, n) + k);")
    assert_allclose(currents(model, [0.25]), 0.5 * (250 + 499_500), rtol=1e-6)


@pytest.mark.parametrize("form", ["frozen", "dynamic"])
def test_nonlinear_charge(module, spice, form):
    model = module("analog I(p, n) <+ ddt(2f * s * pow(V(p, n), 2)) + 1f * ddt(V(p, n));")
    circuit = f"v1 a 0 pwl(0 0 1n 1)\nx1 a 0 {model.name} state0=0.5"
    result = spice(getattr(model, form), circuit, "tran 2p 1n", "i(v1)", options="method=gear reltol=1e-5")
    assert_allclose(
        np.interp([0.25e-9, 0.75e-9], result.scale, -result["i(v1)"]), [1.5e-6, 2.5e-6], rtol=1e-3
    )
