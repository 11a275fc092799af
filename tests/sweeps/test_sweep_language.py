import pickle
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cosim.design import Sweep
from cosim.errors import InputError
from cosim.language import load, validate_points, with_settings, write_design
from cosim.language.variants import Variants

EVERYTHING = """
param volts = 1 V
param high = 2 * volts
param slope = 1 V / 1 s
process process { supply = high - slope * 1 ms }
sweep all {
  of = [ohm, fixed, training]
  trials = 3
  seed = 7
  vary volts = [volts / 2, 1 V]
  vary slope = [1 V / 1 s, 2 V / 1 s]
  vary [process.corner, training.limit] = [[ss, 100], [ff, none]]
  vary g = log(10 uS, 40 uS, 3)
  vary most = 2 mA
  vary fixed.test.file = [file("drive.cir")]
  vary part.model.gain = [1, 2]
  check mean(ohm.current) < 1 mA where volts >= 1 V and process.corner == ss
  check accuracy >= 10 % at yield 90 %
  check yield_low >= 5 %
}
tolerance edge {
  of = ohm
  find = g
  between = [90 uS, 2 uS]
  require current <= 2 * most
  check limit > 1 uS
}
sweep edges { of = edge; vary most = [10 uA, 20 uA] }
"""


def values(sweep, target):
    return [condition[target].data for condition in sweep.conditions()]


def members_everywhere(design):
    for sweep in design.experiments:
        if isinstance(sweep, Sweep):
            variants = Variants(design, sweep)
            yield [variants.members(variants.at(condition)) for condition in sweep.conditions()]


@pytest.mark.parametrize(
    ("target", "text", "expected"),
    [
        ("process.supply", "linear(1 V, 1.3 V, 4)", [1, 1.1, 1.2, 1.3]),
        ("process.temperature", "linear(-40 degC, 313.15 K, 3)", [-40, 0, 40]),
        ("g", "log(100 uS, 1 uS, 3)", [1e-4, 1e-5, 1e-6]),
        ("most", "log(-1 mA, -4 mA, 3)", [-1e-3, -2e-3, -4e-3]),
        ("training.limit", "log(1, 4, 7)", [1, 2, 3, 4]),
        ("training.limit", "[none, 5, 5]", [None, 5]),
        ("ohm.test.conductance", "[g, 2 * g]", [1e-5, 2e-5]),
        ("process.corner", "[ss, 'ff']", ["ss", "ff"]),
        ("process.corner", "ss", ["ss"]),
        ("digits.sizes", "[784, 10]", [(784, 10)]),
        ("digits.sizes", "[[784, 10], [784, 5, 10]]", [(784, 10), (784, 5, 10)]),
        ("part.spread.gain", "[1 %, 2 %]", [0.01, 0.02]),
    ],
)
def test_values(target, text, expected, design_of):
    design = design_of(f"sweep s {{ of = [ohm, training]; vary {target} = {text} }}")
    assert values(design.blocks["s"], target) == expected


def test_a_point_is_the_design_with_those_settings(design_of):
    design = design_of(EVERYTHING, ["part.model.gain=3", "ohm.test.conductance=2*g"])
    sweep = design.blocks["all"]
    variants = Variants(design, sweep)
    for condition in sweep.conditions():
        whole = with_settings(design, {target: value.text for target, value in condition.items()})
        assert variants.members(variants.at(condition)) == whole.blocks["all"].of


@pytest.mark.parametrize(
    "given", [(), ["process.corner=ff", "all.trials=2"], {"volts": 0.7, "edge.between": [3e-6, 9e-6]}]
)
def test_a_written_design_has_the_same_points(given, design_of, tmp_path):
    design = pickle.loads(pickle.dumps(design_of(EVERYTHING, given)))
    (tmp_path / "written.cosim").write_text(write_design(design))
    written = load(tmp_path / "written.cosim")
    assert written == design
    assert list(members_everywhere(written)) == list(members_everywhere(design))


def test_varied_files_are_relocated(design_of, tmp_path):
    text = write_design(design_of(EVERYTHING), lambda path: Path(shutil.copy(path, tmp_path)).name)
    (tmp_path / "moved.cosim").write_text(text)
    assert "designs" not in text
    assert values(load(tmp_path / "moved.cosim").blocks["all"], "fixed.test.file")[0].count("designs") == 0


def test_a_setting_pins_an_axis(design_of):
    sweep = design_of(EVERYTHING, {"g": 5e-6, "process.corner": "tt", "all.trials": 2}).blocks["all"]
    assert (set(values(sweep, "g")), set(values(sweep, "process.corner"))) == ({5e-6}, {"tt"})
    assert (set(values(sweep, "training.limit")), sweep.trials) == ({100, None}, 2)
    assert [check.subject for check in sweep.skipped] == ["mean(ohm.current)"]


def test_a_setting_of_a_part_holds_where_the_whole_is_varied(design_of):
    text = "sweep s { of = ohm; vary part.model = [file('part.va', gain = 2), file('part.va')] }"
    [points] = members_everywhere(design_of(text, ["part.model.gain=5"]))
    assert [bench.of.model.parameters for (bench,) in points] == [(("gain", 5),)] * 2


def test_a_setting_that_spoils_a_sweep_still_allows_other_experiments(design_of):
    design = design_of("sweep s { of = ohm; vary part.g_min = [1 uS, 50 uS] }", ["part.g_max=20uS"])
    with pytest.raises(InputError, match=r"at part\.g_min = 50 uS"):
        validate_points(design)


@pytest.mark.parametrize(
    ("lines", "caret", "words"),
    [
        ("vary process.suply = [1 V]", "suply", "Did you mean 'supply'?"),
        ("vary supply = [1 V]", "supply", "Did you mean 'process.supply'?"),
        ("vary process.supply = [1 V, 2]", "2]", "Write 2 V"),
        ("vary process.supply = linear(-1 V, 1 V, 9)", "-1 V", "above 0 V"),
        ("vary process.corner = [tt, xx, ss]", "xx", "no corner 'xx'"),
        ("vary g = [1 uS, 1 V]", "1 V", "must be a conductance"),
        ("vary g = linear(1 uS, 1 V, 3)", "1 V", "not a voltage"),
        ("vary part.g_min = linear(1 uS, 101 uS, 1000)", "101", "must be above g_min"),
        ("vary part.model.gain = [1, 200]", "200", "gain"),
        ("vary part.model.gain = [1, 2m]", "2m", "ambiguous"),
        ("vary part.g_min = [1 uS, 9 uS];vary part.g_max = [99 uS, 8 uS]", "8 uS", "g_min = 9 uS"),
        ("vary process.corner = linear(ss, ff, 3)", "ss", "must be numbers"),
        ("vary g = log(0 S, 1 uS, 3)", "log", "cannot reach"),
        ("vary g = linear(1 uS, 2 uS)", "linear", "FIRST, LAST, COUNT"),
        ("vary g = linear(1 uS, 2 uS, 1e9)", "1e9", "at most 10000"),
        ("vary g = linear(1 uS, 2 uS, 1000);trials = 101", "101", "limit of 100,000"),
        ("vary g = linear(1 uS, 2 uS, 400);vary most = log(1 A, 2 A, 400)", "most", "limit of 100,000"),
        ("vary g = []", "[]", "1 to 10,000"),
        ("vary g = 1 uS;vary g = 2 uS", "g = 2", "varied twice"),
        ("vary part.model = resistor;vary part.model.gain = 2", "part.model.gain", "overlaps"),
        ("vary [g, most] = [[1 uS, 1 mA], [2 uS]]", "[2 uS]", "one value for each"),
        ("vary g, most = [1 uS]", ",", "in step"),
        ("vary g = [1 uS, 2 uS];vary part.g_max = 9 * g", "9", "which is varied"),
        ("vary most = [1 uA, 2 uA];check ohm.current < most", "most", "which is varied"),
        ("vary digits.init = [0, 1]", "digits", "no effect"),
        ("vary ohm.seed = [1, 2];seed = 3", "1", "'seed' replaces it"),
        ("check current < 1 mA", "current", "ohm.current or fixed.current"),
        ("check ohm.curent < 1 mA", "ohm", "Did you mean 'ohm.current'?"),
        ("check average(ohm.current) < 1 mA", "average", "mean, median"),
        ("check std(ohm.current) < 1 mA", "ohm", "2 or more"),
        ("check mean(yield) > 1 %", "yield", "whole sweep"),
        ("check ohm.current < 1 mA at yield 95", "95", "write 95 %"),
        ("check ohm.current < 1 mA at 95 %", "95", "at yield 95 %"),
        ("check yield > 1 %;member_checks = ignore", "yield", "no limit"),
        ("vary g = 1 uS;check ohm.current < 1 mA where most > 1 A", "most", "does not vary"),
        ("vary g = 1 uS;check ohm.current < 1 mA where g > 1 uS", "ohm", "selects no point"),
        ("vary g = 1 uS;check ohm.current < 1 mA where g > 0", "0", "not a plain number"),
        (
            "vary process.corner = ss;check ohm.current < 1 mA where process.corner > tt",
            "tt",
            "needs a number",
        ),
        ("require ohm.current < 1 mA", "ohm", "tolerance block"),
    ],
)
def test_errors_in_a_sweep(lines, caret, words, design_of):
    with pytest.raises(InputError) as caught:
        design_of(f"sweep s {{ of = [ohm, fixed];{lines};}}")
    at = caught.value.location
    assert words in str(caught.value)
    assert at.text[at.column - 1 :].startswith(caret)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sweep s { of = part }", "must name an experiment, but 'part' is a device"),
        ("sweep s { of = [ohm, ohm] }", "twice"),
        ("sweep s { of = s }", "cannot name sweep"),
        ("sweep a { of = ohm };sweep s { of = a }", "cannot run sweep 'a'"),
        ("process process { vary g = 1 uS }", "Move it into a sweep"),
        ("tolerance t { of = ohm; find = g }", "needs 'between'"),
        ("tolerance t { of = ohm; between = [1 uS, 2 uS] }", "needs 'find'"),
        ("tolerance t { of = ohm; find = 3; between = [1, 2] }", "'find' must be"),
        ("tolerance t { of = ohm; find = g; between = [1 uS, 1 uS] }", "two different numbers"),
        ("tolerance t { of = ohm; find = g; between = [1 uS, 2 S] }", "at most 1 S"),
        ("tolerance t { of = ohm; find = process.corner; between = [ss, ff] }", "must be numbers"),
        ("tolerance t { of = fixed; find = part.g_min; between = [1 uS, 2 uS] }", "nothing says"),
        ("tolerance t { of = ohm; find = g; between = [1 uS, 2 uS]; check limit < 1 V }", "a conductance"),
        (
            "tolerance t { of = ohm; find = g; between = [1 uS, 2 uS]; require mean(current) < 1 A }",
            "a sweep's",
        ),
        (
            "tolerance t { of = ohm; find = g; between = [1 uS, 2 uS] };sweep s { of = t; vary g = 1 uS }",
            "finds",
        ),
    ],
)
def test_errors_in_blocks(text, words, design_of):
    with pytest.raises(InputError, match=re.escape(words)) as caught:
        design_of(text)
    assert caught.value.location


PIECES = """[ ] [] , . = none g all ohm edge where and at yield vary mean( ) 0 -1 1e308 1m 2V 5% [[1,2]]
linear(1,2,3) log(1uS,2uS,3) "x" file("part.va") stimulus() ohm.test all.trials edge.between
process.corner""".split()  # noqa: SIM905


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_an_edited_sweep_loads_or_gets_a_located_error(design_of, data):
    text = re.sub(r"vary (slope|part|fixed|g ).*", "", EVERYTHING)  # few points, for speed
    spans = [
        match.span() for pattern in (r"(?<== ).+", r"[^\s\[\],]+") for match in re.finditer(pattern, text)
    ]
    start, end = data.draw(st.sampled_from(spans))
    pieces = data.draw(st.lists(st.sampled_from(PIECES), min_size=1, max_size=2))
    try:
        design = design_of(text[:start] + " ".join(pieces) + text[end:])
    except InputError as error:
        assert error.location
    else:
        design.path.write_text(write_design(design))
        assert load(design.path) == design


def test_the_manuals_example_is_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs/sweeps.md").read_text(encoding="utf-8")
    (tmp_path / "amp.cosim").write_text(re.search(r"```cosim\n(.*?)```", page, re.S)[1])
    assert len(list(load(tmp_path / "amp.cosim").blocks["corners"].conditions())) == 45
