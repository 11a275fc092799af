import math
import random
from dataclasses import replace
from statistics import NormalDist

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from cosim.design import Measure, Train
from cosim.design.kinds import Number
from cosim.errors import SimulatorError
from cosim.experiments.intervals import quantile_ranks
from cosim.experiments.jobs import worker
from cosim.experiments.run import run_experiment
from cosim.experiments.search import Scale, search
from cosim.reports.kinds import report_of


def below(limits, sign=1):
    return lambda places: [sign * value <= sign * limits[trial] for value, trial in places]


@given(
    limits=st.lists(st.floats(-1, 12), min_size=1, max_size=12),
    low=st.sampled_from([-0.5, 0, 0.01, 2]),
    sign=st.sampled_from([1, -1]),
)
def test_the_search_brackets_the_median_trial(limits, low, sign):
    finding = search(below(limits, sign), Scale(low, 10, False, 0.01), len(limits), 0.5)
    median = sorted(limits, reverse=sign > 0)[len(limits) // 2]
    assert finding.found == (low <= median < 10 if sign > 0 else low < median <= 10)
    if finding.found:
        assert 0 <= sign * (median - finding.limit) <= max(0.0102 * abs(median), 2e-5)
        assert not (finding.low > finding.limit or finding.high < finding.limit)
    else:
        assert math.isnan(finding.limit)


@pytest.mark.parametrize("limit", [1, 2, 17, 63])
def test_a_whole_number_is_found_exactly(limit):
    finding = search(below([limit]), Scale(1, 64, True, 0.001), 1, 0.5)
    assert (finding.limit, finding.low, finding.high) == (limit, limit, limit + 1)


def test_ranks_match_the_binomial_tables():
    assert quantile_ranks(5, 0.5) == (0, 4, approx(1 - 2 / 32))
    assert quantile_ranks(20, 0.5) == (5, 14, approx(0.9586, abs=1e-4))


@pytest.mark.parametrize(
    ("count", "passing", "resolution"), [(5, 0.5, 0.002), (20, 0.5, 0.002), (50, 0.9, 0.002), (6, 0.5, 0.4)]
)
def test_the_interval_covers_the_true_limit_as_often_as_it_says(count, passing, resolution):
    chance, logarithm, repeats = random.Random(0), NormalDist(math.log(0.01), 0.3), 1000
    truth, covered = math.exp(logarithm.inv_cdf(1 - passing)), 0
    for _ in range(repeats):
        limits = [math.exp(chance.gauss(logarithm.mean, logarithm.stdev)) for _ in range(count)]
        finding = search(below(limits), Scale(0.001, 0.1, False, resolution), count, passing)
        covered += finding.low <= truth <= finding.high
    assert covered / repeats >= finding.confidence - 0.02
    assert resolution > 0.1 or covered / repeats <= finding.confidence + 0.02


@pytest.mark.parametrize(
    ("lines", "truth", "side", "word"),
    [
        ("find = process.supply;between = [0.1 V, 10 V];require current <= 33 uA", 3.3, -1, "largest"),
        ("find = g;between = [40 uS, 10 uS];require current >= 45 uA", 25e-6, 1, "smallest"),
        ("find = most;between = [0 A, 1 mA]", 18e-6, 1, "smallest"),
    ],
)
def test_a_bench_with_a_known_limit(lines, truth, side, word, run):
    result = run(f"tolerance t {{ of = ohm;trials = 1;{lines} }}")
    measures = result.measures
    assert 0 <= side * (measures["limit"] / truth - 1) <= 0.021
    assert measures["limit_low"] <= truth <= measures["limit_high"]
    assert result.passed and f"The {word}" in report_of(result).document()["finding"]


def test_trials_widen_the_interval(run):
    text = "tolerance t { of = ohm;find = process.supply;between = [1 V, 9 V];check limit > 4 V }"
    result = run(text, ["part.spread.gain=20%", "most=30uA"])
    gains = [probe.runs[0].measures["current"] / 10e-6 for probe in result.probes if probe.value.data == 1]
    limits = sorted(3 / gain for gain in gains)
    found = [result.measures[name] for name in ("limit_low", "limit", "limit_high")]
    assert found == approx([limits[0], limits[2], limits[5]], rel=0.021)
    assert result.exit_status == 1 and [plot.name for plot in report_of(result).plots() if plot.images] == [
        "tolerance"
    ]


@pytest.mark.parametrize(("limit", "word"), [("1 A", "pass"), ("1 nA", "fail")])
def test_an_end_is_never_the_limit(limit, word, run):
    result = run(
        f"tolerance t {{ of = ohm;trials = 2;find = g;between = [2 uS, 9 uS];require current < {limit} }}"
    )
    document = report_of(result).document()
    assert (document["measures"]["limit"], result.passed) == (None, False)
    assert f"both ends {word}" in document["finding"]


def test_a_failed_simulation_is_not_a_limit(run):
    with pytest.raises(SimulatorError, match=r"process\.supply = 60 V") as caught:
        run("tolerance t { of = ohm;trials = 1;find = process.supply;between = [1 V, 60 V] }")
    assert caught.value.deck.is_file()


@pytest.mark.parametrize("find", ["training.limit", "count"])
def test_whole_numbers_and_the_time_to_converge(find, run, monkeypatch, in_process):
    def converging(design, block, session):
        result = run_experiment(design, block, session)
        return replace(result, measures={**result.measures, "converge_samples": block.limit + block.seed % 7})

    monkeypatch.setattr(worker, "run_experiment", converging)
    monkeypatch.setattr(Train, "MEASURES", {**Train.MEASURES, "converge_samples": Measure(Number(), "")})
    lines = f"of = training;trials = 2;find = {find};between = [1, 40];require samples >= 13"
    result = run(f"param count = 9;tolerance t {{ {lines} }}", ["training.limit=count"])
    seeds = {probe.runs[0].seed for probe in result.probes}
    assert (result.measures["limit"], result.measures["limit_low"]) == (13, 12)
    assert result.measures["converge_samples"] == 13 + sum(seed % 7 for seed in seeds) / 2
    assert ("--set does not apply" in report_of(result).document()["finding"]) == (find == "training.limit")


def test_a_sweep_of_a_tolerance(run):
    search = "tolerance t { of = ohm;trials = 1;find = process.supply;between = [1 V, 9 V] }"
    result = run(search + ";sweep s { of = t;vary most = [20 uA, 50 uA, 1 A] }")
    limits = [result.measures_at(point)["limit"] for point in result.points]
    assert limits == approx([2, 5, math.nan], rel=0.021, nan_ok=True)
    assert [(row.check.text, row.passed) for row in result.checks] == [("found == 1", False)]


def test_a_search_over_a_circuit_key_is_audited_at_its_limit(run, monkeypatch, in_process):
    from cosim.calibration.audit import Audit

    array = "crossbar array { device = part;access = none;audit_cells = 256;tile = [64, 4] }"
    lines = "of = training;trials = 1;find = array.wire;between = [1 ohm, 100 kohm];resolution = 50 %"
    settings = ["digits.crossbar=array", "training.fidelity=calibrated", "training.test_limit=50"]
    monkeypatch.setattr(Audit, "error", 0.5)
    result = run(f"{array};tolerance t {{ {lines};require accuracy >= 40 % }}", settings)
    assert [probe.value.data for probe in result.probes if probe.runs[0].audit] == [result.measures["limit"]]
    assert [(verdict.check.measure, verdict.passed) for verdict in result.checks] == [
        ("found", True),
        ("audit_energy_error", True),
        ("audit_error", False),
    ]
