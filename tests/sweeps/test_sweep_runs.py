import gc
import math
import statistics
import weakref

import pytest
from pytest import approx
from scipy.stats import binomtest

from cosim.experiments.jobs import worker
from cosim.experiments.run import run_experiment
from cosim.language import load
from cosim.locations import shipped
from cosim.session import Session

GRID = "vary g = [10 uS, 20 uS];vary process.supply = [1 V, 2 V, 3 V]"
RANDOM = "of = ohm;trials = 30;vary part.spread.gain = 10 %;vary process.supply = 1 V"


def column(result, name):
    return [result.measures_at(point)[name] for point in result.points]


@pytest.fixture
def results(monkeypatch, in_process):
    """Weak references to the result of every run."""
    seen = []

    def spy(*arguments):
        seen.append(weakref.ref(result := run_experiment(*arguments)))
        return result

    monkeypatch.setattr(worker, "run_experiment", spy)
    return seen


def test_a_grid_follows_ohms_law_and_repeats_no_run(run, results):
    result = run(f"sweep s {{ of = [ohm, fixed, training];{GRID};vary most = [1 mA, 2 mA] }}")
    volts = [1, 1, 2, 2, 3, 3]
    assert column(result, "ohm.current") == approx([g * v for g in (10e-6, 20e-6) for v in volts], rel=1e-5)
    assert column(result, "fixed.current") == approx([50e-6 * v for v in volts * 2], rel=1e-5)
    assert len(set(column(result, "accuracy"))) == 1
    assert (len(results), result.passed, result.exit_status) == (6 + 3 + 1, True, 0)
    gc.collect()
    assert not any(reference() for reference in results)


@pytest.mark.parametrize(
    ("lines", "verdicts"),
    [
        ("vary most = 50 uA", [(60e-6, False)]),
        ("vary most = [1 mA, 61 uA]", [(60e-6, True)]),
        ("vary most = 50 uA;member_checks = ignore", []),
        ("member_checks = ignore;check current > 15 uA", [(10e-6, False)]),
        ("member_checks = ignore;check current > 15 uA where process.supply >= 2 V", [(20e-6, True)]),
        (
            "member_checks = ignore;check current < 35 uA where g == 20 uS and process.supply != 3 V",
            [(40e-6, False)],
        ),
    ],
)
def test_checks_report_the_worst_point(lines, verdicts, run):
    result = run(f"sweep s {{ of = ohm;{GRID};{lines} }}")
    assert [(row.value, row.passed) for row in result.checks] == [
        (approx(v, rel=1e-5), p) for v, p in verdicts
    ]
    assert result.exit_status == (not all(passed for _, passed in verdicts))


def test_trials_keep_their_seeds_at_every_condition_and_on_any_number_of_cores(run):
    text = "sweep s { of = ohm;trials = 5;vary part.spread.gain = 10 %;vary process.supply = [1 V, 2 V] }"
    result = run(text, jobs=3)
    seeds, currents = [point.seed for point in result.points], column(result, "current")
    assert seeds[:5] == seeds[5:] and len(set(seeds)) == len(set(currents[:5])) == 5
    assert currents[5:] == approx([2 * each for each in currents[:5]], rel=1e-5)
    assert column(run(text, jobs=1), "current") == currents
    for setting in ("s.seed=1", "ohm.seed=1"):
        others = [point.seed for point in run(text, [setting]).points]
        assert others[0] == 1 and not set(others) & set(seeds)


def test_statistics(run):
    oracles = {
        "mean": statistics.mean,
        "median": statistics.median,
        "min": min,
        "max": max,
        "std": statistics.stdev,
    }
    checks = ";".join(f"check {name}(current) > 5 uA" for name in oracles)
    result = run(f"sweep s {{ {RANDOM};member_checks = ignore;{checks} }}")
    currents = column(result, "current")
    assert [row.value for row in result.checks] == approx([oracle(currents) for oracle in oracles.values()])
    assert [row.passed for row in result.checks] == [True] * 4 + [False]


@pytest.mark.parametrize(
    ("lines", "passed"),
    [
        ("", False),
        ("check yield >= 60 %", True),
        ("check yield >= 99 %", False),
        ("check yield_low >= 90 %", False),
        ("member_checks = ignore;check current <= 11 uA at yield 60 %", True),
        ("member_checks = ignore;check current <= 11 uA at yield 99 %", False),
    ],
)
def test_yield(lines, passed, run):
    result = run(f"sweep s {{ {RANDOM};vary most = 11 uA;{lines} }}")
    good = sum(current <= 11e-6 for current in column(result, "current"))
    expected = good / 30, *binomtest(good, 30).proportion_ci(method="exact")
    assert [result.measures[name] for name in ("yield", "yield_low", "yield_high")] == approx(expected)
    assert 18 <= good < 30 and result.passed == passed


def test_a_trial_must_pass_at_every_condition(run):
    text = f"sweep s {{ {RANDOM};vary most = [10 uA, 11 uA];check yield >= 10 % where most == 11 uA }}"
    result = run(text)
    currents = column(result, "current")[:30]
    assert result.measures["yield"] == sum(each <= 10e-6 for each in currents) / 30
    assert result.checks[-1].value == sum(each <= 11e-6 for each in currents) / 30
    assert [row.passed for row in result.checks] == [False, True]  # no yield is stated for 10 uA


def test_a_failed_simulation_is_recorded_and_never_passes(run):
    checks = "check current > 0 A at yield 1 %;check min(current) > 0 A;check yield >= 0 %"
    result = run(f"sweep s {{ of = ohm;vary process.supply = [1 V, 60 V, 2 V];{checks} }}")
    assert [point.failed for point in result.points] == [False, True, False]
    assert "Bflip".lower() in result.points[1].runs[0].deck.read_text().lower()
    assert result.measures_at(result.points[2])["current"] == approx(20e-6, rel=1e-5)
    assert all(math.isnan(row.value) and not row.passed for row in result.checks[:3])
    assert (result.passed, result.exit_status) == (False, 3)
    unchecked = run("sweep s { of = fixed;vary process.supply = [1 V, 60 V] }")
    assert (unchecked.checks, unchecked.passed, unchecked.exit_status) == ([], False, 3)


def test_a_few_points_are_audited_and_a_failed_audit_cannot_be_waived(tmp_path, monkeypatch, in_process):
    from cosim.calibration.audit import Audit

    text = (shipped("studies") / "quickstart.cosim").read_text(encoding="utf-8")
    sweep = "sweep s {\nof = training\ntrials = 2\naudits = 3\nmember_checks = ignore\n"
    (tmp_path / "s.cosim").write_text(text + sweep + "vary training.rate = [0.2, 0.4, 0.1, 0.3]\n}")
    design = load(tmp_path / "s.cosim", ["training.limit=5", "array.audit_cells=256"])
    result = run_experiment(design, design.blocks["s"], Session(2))
    audited = [point.condition["training.rate"].data for point in result.points if point.runs[0].audit]
    assert len(audited) == 3 and {0.1, 0.4} <= set(audited)
    assert result.passed and 0 < result.measures["audit_error"] == result.checks[0].value < 1e-3
    monkeypatch.setattr(Audit, "error", 0.5)
    assert run_experiment(design, design.blocks["s"], Session(2)).exit_status == 1
