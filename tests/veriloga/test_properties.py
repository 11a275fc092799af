"""Random expressions against Python, and damaged files against the promise of a located error."""

import math
import operator
import random
import re

import pytest
from numpy.testing import assert_allclose

from cosim.design.device import built_in_models
from cosim.errors import InputError

VOLTS, STATE, GAIN = [-0.83, 0.0, 0.07, 0.61], 0.37, -1.7
SMOOTH = "sin cos tan atan sinh cosh tanh asinh exp sqrt asin acos acosh atanh"
FUNCTIONS = {name: getattr(math, name) for name in SMOOTH.split()} | {
    "ln": math.log,
    "log": math.log10,
    "limexp": math.exp,
    "abs": abs,
    "floor": lambda x: float(math.floor(x)),
    "ceil": lambda x: float(math.ceil(x)),
}


def typed(function):
    return lambda a, b: (int if type(a) is type(b) is int else float)(function(a, b))


def logical(function):
    return lambda a, b: int(bool(function(a, b)))


PAIRS = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "({} / {})": typed(operator.truediv),
    "({} % {})": typed(math.fmod),
    "({} ** {})": typed(math.pow),
    "pow({}, {})": math.pow,
    "min({}, {})": typed(min),
    "max({}, {})": typed(max),
    "hypot({}, {})": math.hypot,
    "atan2({}, {})": lambda a, b: math.atan2(a + 0.0, b + 0.0),
    "({} < {})": logical(operator.lt),
    "({} >= {})": logical(operator.ge),
    "({} != {})": logical(operator.ne),
    "({} && {})": logical(lambda a, b: a and b),
    "({} || {})": logical(lambda a, b: a or b),
}


def random_expression(rng, depth):
    """Verilog-A text, and its value in Python at each voltage."""
    if not depth:
        whole, real = rng.randint(1, 5), round(rng.uniform(0.1, 3), 3)
        constants = [("s", STATE), ("gain", GAIN), (str(whole), whole), (repr(real), real)]
        return rng.choice([*[("V(p, n)", VOLTS)] * 2, *((text, [x] * len(VOLTS)) for text, x in constants)])
    (a, xs), (b, ys), (c, zs) = (
        random_expression(rng, rng.choice([depth - 1, depth // 2])) for _ in range(3)
    )
    name, pattern = rng.choice(list(FUNCTIONS)), rng.choice(list(PAIRS))
    text, function = rng.choice(
        [
            *[(f"{name}({a})", lambda x, y, z: FUNCTIONS[name](x))] * 3,
            *[(pattern.format(a, b), lambda x, y, z: PAIRS[pattern](x, y))] * 6,
            (f"(-{a})", lambda x, y, z: -x),
            (f"({a} ? {b} : {c})", lambda x, y, z: typed(lambda y, z: y if x else z)(y, z)),
        ]
    )
    try:
        values = list(map(function, xs, ys, zs, strict=True))
    except ArithmeticError, ValueError:
        return a, xs
    return (text, values) if all(x == 0 or 1e-3 < abs(x) < 30 for x in values) else (a, xs)


@pytest.mark.parametrize("seed", range(60))
def test_random_expressions(module, currents, seed):
    rng = random.Random(seed)
    texts, values = zip(*(random_expression(rng, 4) for _ in range(5)), strict=True)
    contributions = "".join(f"I(p, n) <+ {text};\n" for text in texts)
    model = module(f"parameter real gain = {GAIN}; analog begin {contributions} end")
    expected = [sum(column) for column in zip(*values, strict=True)]
    assert_allclose(
        currents(model, VOLTS, STATE), [expected] * 3, rtol=1e-6, atol=1e-7, err_msg=contributions
    )


STRAYS = """( ) ; , : ? [ ] = <+ (* *) / 0 -1 1e308 " "a" /* ` `define `ifdef `include begin end if else
case for while analog real integer parameter electrical ground branch from inf ddt V I top
x @ $vt input output é \\ \0"""


@pytest.mark.parametrize("name", built_in_models())
def test_damaged_files_load_or_are_refused_with_a_place(load, name):
    text = re.sub(r"//.*", "", built_in_models()[name].read_text(encoding="utf-8"))
    original = re.findall(r'"[^"]*"|[`$]?(?:\de-|[\w.])+|\(\*|\*\)|<\+|[<>=]=|\n|\S', text)
    rng, refused = random.Random(name), 0
    for _ in range(120):
        words = list(original)
        for _ in range(rng.choice([1, 1, 2])):
            at = rng.randrange(len(words))
            words[at : at + rng.choice([0, 1, 1, 4])] = rng.sample(
                rng.choice([STRAYS.split(), original]), rng.randint(0, 1)
            )
        try:
            model = load(" ".join(words), {}, (), ())
        except InputError as refusal:
            assert refusal.location or "cannot be" in refusal.message, refusal
            refused += 1
        else:
            assert re.fullmatch(r"[\w\s.,(){}+\-*/<>=?:]*", model.dynamic + model.frozen, re.ASCII)
    assert 0 < refused < 120
