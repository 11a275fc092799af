"""What cannot be lowered is named, with its place."""

import pytest

from cosim.errors import InputError
from cosim.models import load_device

OHM = "I(p, n) <+ V(p, n);"


@pytest.mark.parametrize(
    ("body", "culprit", "message"),
    [
        ("analog I(p, n) <+ idt(V(p, n), 0);", "idt", "idt() is not supported"),
        ("analog I(p, n) <+ $abstime;", "$abstime", "$abstime is not supported"),
        ("analog I(p, n) <+ white_noise(1);", "white", "white_noise() is not"),
        ("analog I(p, n) <+ transition(V(p), 0);", "transition", "transition() is not"),
        ("integer k; analog I(p, n) <+ $rdist_normal(k, 0, 1);", "$rdist", "$rdist_normal is not"),
        ("analog $bound_step(1n);", "$bound", "$bound_step is not"),
        ('analog $system("ls");', "$system", "$system is not"),
        ("real a; analog @(cross(V(p), 1)) a = 1;", "cross", "the event 'cross'"),
        ("real a[0:3];", "[", "arrays"),
        ("resistor #(.r(1)) r1(p, n);", "#", "instances"),
        ("resistor r1(p, n);", "resistor", "instances"),
        ("analog I(p, n) <+ I(<p>);", "<p", "port currents"),
        ("analog V(p): V(n) == 0;", ":", "indirect"),
        ("real a; analog begin a = a + 1; I(p, n) <+ a; end", "a;", "remember the last time step"),
        ("real a; analog begin if (V(p) > 0) a = 1; I(p, n) <+ a; end", "a;", "remember"),
        ("real a; analog begin @(initial_step) a = 1; a = a * V(p); I(p, n) <+ a; end", "a;", "remember"),
        ("real a; analog begin @(initial_step) a = V(p); I(p, n) <+ a; end", "a = V", "initial step"),
        ("analog if (V(p) > 0) V(p, n) <+ 0; else I(p, n) <+ 0;", "V(p, n)", "voltage and a current"),
        ("real a; analog begin a = V(p); while (a < 1) a = a + 1; end", "a < 1", "a loop's condition"),
        ("analog if (V(p) > 1) $finish;", "$finish", "$finish is supported only"),
        ('parameter real r = 0; analog if (r <= 0) $fatal(1, "r is bad");', "$fatal", "r is bad"),
        ("analog I(p, n) <+ V(p, n) ^ 2;", "^", "x**y"),
        ("analog I(p, n) <+ 10uA;", "10uA", "not a number"),
        ("analog I(p, n) <+ 1e999;", "1e999", "too large"),
        ("analog I(p, n) <+ 100000 * 100000;", "I(", "32 bits"),
        ('analog I(p, n) <+ V(p) * "text";', "I(", '"text"'),
        ("parameter real r = 0; analog I(p, n) <+ V(p, n) / r;", "I(", "division by zero"),
        ("analog I(p, n) <+ ln(-1);", "I(", "ln(-1)"),
        ("parameter real r = 0 from (0:inf);", "r = 0", "cannot be 0"),
        ("real gain; analog I(p, n) <+ gian;", "gian", "Did you mean 'gain'"),
        ("analog I(p, n) <+ sqrtt(1);", "sqrtt", "Did you mean 'sqrt'"),
        ("analog I(p, n) <+ pow(1);", "pow", "takes 2"),
        ("analog I(p, q) <+ 1;", "q", "not a declared node"),
        ("analog Pwr(p) <+ 1;", "Pwr", "does not apply"),
        ("analog s = 1;", "s =", "cannot be assigned"),
        ("real s;", "s;", "declared twice"),
        ("electrical x; analog I(p, n) <+ V(x);", "x;", "nothing is contributed"),
        (
            "electrical x; analog begin I(x) <+ ddt(V(x)) - V(p); I(p) <+ V(x); end",
            "x;",
            "name it in 'state'",
        ),
        ("analog function f; input x; real x; f = f(x); endfunction analog I(p) <+ f(1);", "f(x)", "itself"),
        ("analog I(p, n) <+ `GONE;", "`GONE", "neither a defined macro"),
        ('`include "gone.va"', "`include", "is not a file"),
        ("`ifdef A", "`ifdef", "no `endif"),
        ("`else", "`else", "no `ifdef"),
        ("/* open", "/*", "never closed"),
        (f"analog {OHM} endmodule module other(a, b);", "other", "one module"),
        ("real a\nreal b;", "a\n", "';' is missing"),
    ],
)
def test_refused_at_its_place(module, body, culprit, message):
    with pytest.raises(InputError) as refusal:
        module(body)
    assert message in str(refusal.value)
    assert (refusal.value.location.line, refusal.value.location.column) == (8, body.index(culprit) + 1)


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("I(x) <+ V(x);", "cannot be solved"),
        ("I(x) <+ ddt(V(x) * V(x));", "cannot be solved"),
        ("I(x) <+ ddt(V(x)) * ddt(V(x));", "cannot be solved"),
        ("I(x) <+ ddt(V(x)) + ddt(V(p));", "cannot be solved"),
        ("V(x) <+ 1;", "current contributions only"),
        ("I(x) <+ ddt(V(x)); I(x, p) <+ 1;", "the same node"),
        ("I(x) <+ ddt(V(x)); I(p) <+ I(x);", "cannot be probed"),
    ],
)
def test_state_equations(module, equation, message):
    with pytest.raises(InputError, match=message) as refusal:
        module(f"electrical x; analog begin {OHM} {equation} end", state=["x"])
    assert refusal.value.location.line == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"state": [], "state_range": []}, "must name each state"),
        ({"state_range": []}, "must name each state"),
        ({"state": ["S"]}, "Did you mean 's'"),
        ({"state": ["p"]}, "this one has 1"),
        ({"state": ["r"]}, "'r' cannot be 0"),
    ],
)
def test_choice_of_state(module, options, message):
    with pytest.raises(InputError, match=message):
        module(f"parameter real r = 1 from (0:1]; analog {OHM}", **options)


DOUBLING = "`define M0 1\n" + "".join(f"`define M{k + 1} `M{k} + `M{k}\n" for k in range(25))
LIMITS = {
    "bytes": ("//" + "x" * 1_000_000, "", "1,000,000 bytes"),
    "expansion": ("analog I(p) <+ `M25;", DOUBLING, "200,000 tokens"),
    "macro cycle": ("analog I(p) <+ `A;", "`define A `A", "nest more than 32"),
    "include cycle": ("", '`include "cell0.va"', "nest more than 32"),
    "signs": (f"analog I(p) <+ {'- ' * 5000}1;", "", "nests more than 150"),
    "calls": (f"analog I(p) <+ {'sin(' * 5000}1{')' * 5000};", "", "nests more than 150"),
    "conditions": (f"analog {'if (V(p) > 0) ' * 2000};", "", "nests more than 150"),
    "unclosed blocks": (f"analog {'begin ' * 5000}", "", "cannot stand here"),
    "endless loop": ("analog while (1) ;", "", "200,000 operations"),
    "equations": ("real a; analog begin a = V(p); repeat (21000) a = sin(a); I(p) <+ a; end", "", "20,000"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits(module, name):
    body, before, message = LIMITS[name]
    with pytest.raises(InputError, match=message):
        module(body, before)


def test_unknown_suffix(tmp_path):
    with pytest.raises(InputError, match="what kind of model"):
        load_device(tmp_path / "cell.osdi", {}, (), ())
