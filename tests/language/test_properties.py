import re

from hypothesis import given, settings
from hypothesis import strategies as st

from cosim.errors import InputError
from cosim.language import with_settings, write_design

PIECES = """{ } [ ] ( ) , = - * / . " ' # % \0 ° none goal array file("~x") file("") nmos() check param import
0 1e308 1e-400 1m 1K 1degC 2V [] [[]] [1,2] rows "text" resistor(1) é""".split()  # noqa: SIM905


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    wire=st.floats(0, 1e6),
    read=st.floats(-1.8, 1.8).filter(bool),
    goal=st.floats(0, 1),
    temperature=st.floats(-273, 1000),
    seed=st.integers(0, 2**32 - 1),
)
def test_a_written_design_loads_back_equal(quickstart, load_text, wire, read, goal, temperature, seed):
    values = {
        "array.wire": wire,
        "array.read": read,
        "process.temperature": temperature,
        "training.seed": seed,
    }
    design = load_text(write_design(expected := with_settings(quickstart, values | {"goal": goal})))
    assert design == expected
    assert (design.blocks["array"].wire, design.experiments[0].checks[0].limit) == (wire, goal)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(data=st.data())
def test_an_edited_design_loads_or_gets_a_located_error(quickstart_text, load_text, data):
    spans = [match.span() for match in re.finditer(r"(?<== ).+|\S+", quickstart_text)]
    start, end = data.draw(st.sampled_from(spans))
    pieces = data.draw(st.lists(st.sampled_from(PIECES), max_size=3))
    try:
        design = load_text(quickstart_text[:start] + " ".join(pieces) + quickstart_text[end:])
    except InputError as error:
        assert error.location
    else:
        assert load_text(write_design(design)) == design
