"""What is wrong in a stimulus is refused when the design loads, with its place."""

import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cosim.errors import InputError

GOOD = "Vin top 0 ac 1\nVmeter bottom 0 0\n.tran 1n 1u\n.measure tran peak max i(vmeter)\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (".control", "cannot be used"),
        (".include other.cir", "cannot be used"),
        ("m1 a b c d nch", "cannot be used"),
        ("A title", "A title starts with"),
        (".dc vin 0 1 0.1", "one analysis"),
        ("r9 a$b 0 1", "is not a name"),
        ("r9 botom 0 1k", "'botom' meets nothing.*Did you mean 'bottom'"),
        ("v9 tpo 0 1\nr9 tpo 0 1k", "'tpo' does not lead to the device"),
        ("v9 tpo 0 1\n.meas tran m max v(tpo)", "'tpo' does not lead"),
        ("e9 top 0 nowhere 0 1", "'nowhere' is in neither"),
        ("r9 state 0 1k", "can be read, but"),
        ("vbench_marks top 0 1", "belongs to the bench"),
        ("i9 top 0 pulse(0 1 0 1p 1p 1p 10p)", "at most 2,000 pulses"),
        ("i9 top 0 pulse(0 1 0 0 0 0 1e-320)", "at most 2,000 pulses"),
        ("i9 top 0 pulse(0 1 0 1n 1n 9n 10n)", "longer than its period"),
        (".measure ac gain max vdb(top)", "the bench runs 'tran'"),
        (".measure tran peak max v(top)", "already taken"),
        (".measure tran m maxx v(top)", "Did you mean 'max'"),
        (".measure tran m max v(topp)", "Did you mean 'top'"),
        (".measure tran m max par('2*v(topp)')", "Did you mean 'top'"),
        (".measure tran m max i(vmeeter)", "Did you mean 'vmeter'"),
        (".measure tran m max vdb(top)", "is for an AC analysis"),
        (".measure tran m max v(top) > marker", "expected 'max PROBE"),
        (".measure tran m trig v(top) val=1 targ v(top) val=2", "expected 'trig"),
        (".measure tran m when v(top)=1 rise=0", "counts from 1"),
        (".measure tran m max v(top) from=peak", "only 'param='"),
        (".measure tran m param='2*peek'", "unknown parameter 'peek'"),
        (".measure tran m param='peak*v(top)'", "arithmetic on earlier measures"),
        (".measure tran m max v(top) from=2u", "outside the analysis"),
        (".measure tran m avg v(top) from=0.5u to=0.2u", "must come before"),
        (".measure tran m max v(top) ; unit = mV", "without a prefix"),
    ],
)
def test_a_line_that_cannot_be_used(bench, line, message):
    with pytest.raises(InputError, match=f"(?s)own.cir:5:.*{message}"):
        bench("ohmic", "", spice=GOOD + line)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Vin top 0 ac 1", "", "design.cosim:3:.*connects nothing to the node 'top'"),
        (".tran 1n 1u", "", "design.cosim:3:.*has no analysis"),
        (".measure", "*", "has no .measure line"),
        ("1n 1u", "1u", "expected '.tran STEP STOP"),
        ("1n 1u", "1f 1", "more than 1,000,000 points"),
        ("tran 1n 1u\n.measure tran", "dc vin 1 0 -0.1\n.measure dc", "must run upwards"),
        ("tran 1n 1u\n.measure tran", "dc vinn 0 1 0.1\n.measure dc", "Did you mean 'vin'"),
        ("tran 1n 1u\n.measure tran", "ac dec 5 1 10\n.measure ac", "only the real part"),
        (GOOD, "V1 top 0 1\nV2 bottom 0 0\n.ac lin 5 1 9\n.meas ac m max vm(top)", "no source has an 'ac'"),
    ],
)
def test_a_file_that_cannot_be_used(bench, old, new, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        bench("ohmic", "", spice=GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("line", "count", "message"),
    [
        ("r{} top 0 1k", 5000, "5,000 elements"),
        (".meas tran m{} max v(top)", 200, "200 measures"),
        ("i{} top 0 pulse(0 1 0 1p 1p 1p 0.5n)", 30, "200,000 corners"),
    ],
)
def test_limits(bench, line, count, message):
    with pytest.raises(InputError, match=message):
        bench("ohmic", "", spice=GOOD + "\n".join(map(line.format, range(count))))


def test_checks_are_validated(bench):
    with pytest.raises(InputError, match="Did you mean 'peak'"):
        bench("ohmic", "", "check peek < 1 uA", GOOD)
    with pytest.raises(InputError, match="must be a current"):
        bench("ohmic", "", "check peak < 1 ns", GOOD)


def test_nodes_and_keys_belong_to_the_block(bench):
    rest = "\n.tran 1n 1u\n.meas tran m max v(sense)\n"
    for of, keys, spice, message in [
        ("tia", "", "I1 sense 0 1u\nVout out 0 1", "already driven"),
        ("tia", "", "I1 sense 0 1u\nVdd level 0 1", "belongs to the bench"),
        ("tia", "rows = 4", "I1 sense 0 1u", "no meaning for the amplifier"),
        ("array", "rows = 2", "V1 word 0 1\nV2 sense 0 0\nV3 in2 0 1", "'in2' meets nothing"),
        ("array", "", "V2 sense 0 0\nV3 in0 0 1", "nothing to the node 'word'"),
    ]:
        with pytest.raises(InputError, match=message):
            bench(of, keys, spice=spice + rest)


KINDS = ["max", "find", "when", "trig", "integ", "param="]
WORDS = "v(top) i(vin) v(top,0) par('time') par( at= from= to= val= rise= targ when = 0 1n 1e999 last peak '"
MEASURE = st.tuples(
    st.sampled_from(KINDS), st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join)
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(MEASURE.map(" ".join))
def test_any_measure_is_taken_or_refused(measure, line):
    with contextlib.suppress(InputError):
        assert list(measure("ohmic", "", spice=f"{GOOD}.meas tran m {line}")) == ["peak", "m"]
