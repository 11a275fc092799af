import math

import pytest

from cosim.models.device import recoverable


@pytest.mark.parametrize(
    ("formula", "volts", "expected"),
    [
        ("2/sinh(v(a))", 0.3, 2 / math.sinh(0.3)),
        (
            "(v(a)>0 ? sinh(cosh(v(a))) : cosh(v(a)))+asinh(v(a))",
            0.3,
            math.sinh(math.cosh(0.3)) + math.asinh(0.3),
        ),
        ("sinh(v(a))", -79, math.sinh(-79)),
        ("sinh(v(a))", -1000, -921 * math.sinh(80)),
        ("cosh(v(a))", -1000, 921 * math.cosh(80)),
    ],
)
def test_hyperbolic_functions_are_exact_and_then_straight(batch, formula, volts, expected):
    model = recoverable(f".subckt cell a out\nb1 out 0 v={{{formula}}}\n.ends\n")
    found = batch(f"{model}va a 0 {volts}\nx1 a out cell", "op", "print v(out)")
    assert found["v(out)"] == pytest.approx(expected, rel=1e-6)
