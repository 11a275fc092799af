"""Other people's measurements, against figures that plain NumPy takes from the same files."""

import numpy as np
import pytest

import cosim


def test_sweeps_with_an_offset(measured):
    fit = cosim.fit("iv", path := measured / "nirram_read_multivolt_32cells.tsv")
    _, amperes, volts = np.loadtxt(path).reshape(32, 36, 3).T
    slopes, offsets = np.polyfit(volts[:, 0], amperes, 1)
    assert fit.passed
    assert fit.parameters["offset"] == pytest.approx(np.median(offsets), abs=3e-7)
    assert fit.parameters["conductance"] == pytest.approx(np.median(slopes), rel=0.1)
    assert "v0" in fit.undetermined


def test_ragged_ramps_need_the_table(measured):
    paths = [measured / f"crosssim_{name}.csv" for name in ("set", "reset")]
    fit = cosim.fit("pulses", paths, read=0.1)
    assert fit.passed
    assert fit.error < 0.01
    for path, name in zip(paths, ("set_step", "reset_step"), strict=True):
        ramps = np.genfromtxt(path, delimiter=",", skip_header=1) / 0.1
        steps = np.abs(np.diff(ramps, axis=0))[np.abs(ramps[1:] - 2e-3) < 5e-5]
        assert np.interp(2e-3, fit.steps["conductance"], fit.steps[name]) == pytest.approx(
            steps.mean(), rel=0.05
        )


def test_noisy_normalised_ramps(measured):
    path = measured / "aihwkit_gong_et_al.csv"
    with pytest.raises(cosim.InputError, match=r"(?s)line 1, column 1 .* negative conductance.*--window"):
        cosim.fit("pulses", path)
    fit = cosim.fit("pulses", path, window="1uS,20uS")
    ramps, pulses = fit.points.measured.reshape(2, 1000).T, np.arange(1000)
    cubics = np.polynomial.polynomial.polyval(pulses, np.polynomial.polynomial.polyfit(pulses, ramps, 3))
    assert fit.passed
    assert fit.error * fit.points.size < 1.15 * np.std(ramps - cubics.T)
    assert "cycle_spread" in fit.undetermined
    assert fit.steps
    assert cosim.fit("pulses", path, window="1uS,20uS", seed=1).keys == fit.keys


def test_relaxation(measured):
    fit = cosim.fit("retention", path := measured / "relax_techC_subset.tsv")
    cells, times, conductances, _ = np.loadtxt(path, skiprows=1).T
    first, last = (conductances[times == t][np.argsort(cells[times == t])] for t in (0, 1e5))
    changes, drift = np.log(last / first), fit.keys["drift"]
    mean, age = np.average(changes, weights=first**2), np.log(1e5 / drift.start)
    assert -drift.exponent * age == pytest.approx(mean, rel=0.15)
    deviation = np.sqrt(np.average((changes - mean) ** 2, weights=first**2))
    assert np.hypot(drift.spread * age, fit.keys["read_noise"]) == pytest.approx(deviation, rel=0.15)


def test_set_and_reset_of_many_cells(measured):
    fit = cosim.fit("spread", path := measured / "nirram_100cyc.tsv")
    high, low = 1 / np.loadtxt(path)[:, 1:3].T
    found = fit.parameters
    assert fit.passed
    assert (found["g_min"], found["g_max"]) == pytest.approx((np.median(low), np.median(high)))
    never_reset = (low.reshape(-1, 2) > 0.75 * np.median(high)).all(axis=1).mean()
    assert found["stuck_high"] == pytest.approx(never_reset, rel=0.15)
    assert (found["stuck_low"], found["read_noise"]) == (0, None)
    assert any("One share" in note for note in fit.assumptions)
