import numpy as np
import pytest

import cosim
from cosim.design import Device

TIMES = np.r_[0, np.geomspace(0.1, 1e5, 25)]


def exactly_normal(random, count):
    values = random.standard_normal(count)
    return (values - values.mean()) / values.std()


def histories(random, times, exponent, spread, start, cells=400):
    """[cell, time]"""
    exponents = exponent + spread * exactly_normal(random, cells)[:, np.newaxis]
    clean = random.uniform(19e-6, 21e-6, (cells, 1)) * (np.maximum(times, start) / start) ** -exponents
    return clean * (1 + 0.01 * random.standard_normal(clean.shape))


@pytest.mark.parametrize("exponent", [0.05, -0.02])
def test_drift_comes_back_from_noisy_data(saved, random, exponent, imported, tmp_path):
    reads = histories(random, TIMES, exponent, 0.01, 20)
    order = random.permutation(reads.size)
    columns = np.repeat(np.arange(400), 26)[order], np.tile(TIMES, 400)[order], reads.ravel()[order] * 1e6
    fit = cosim.fit("retention", saved("Device,Time (s),G (uS)", *columns), out=tmp_path)
    truth = {"exponent": exponent, "spread": 0.01, "start": 20, "read_noise": 0.01}
    assert fit.parameters == pytest.approx(truth, rel=0.03)
    assert fit.error == pytest.approx(0.01, rel=0.15)
    drift = imported(fit).get("retention", Device).drift
    assert (drift.exponent, drift.spread, drift.start) == pytest.approx((exponent, 0.01, 20), rel=0.03)


def test_one_cell_shows_no_spread_and_late_reads_no_start(saved, random):
    hours = np.geomspace(0.01, 1000, 60)
    reads = 2e-5 * (hours * 3600) ** -0.07 * (1 + 0.01 * random.standard_normal(60))
    fit = cosim.fit("retention", saved("t (h),R (kohm)", hours, 1e-3 / reads))
    assert fit.parameters["exponent"] == pytest.approx(0.07, rel=0.03)
    assert fit.undetermined == ["spread", "start"]
    assert fit.keys["drift"].start == 36


def test_noise_is_not_taken_for_a_spread_of_exponents(saved, random):
    times = np.array([1, 2, 4, 8])
    fit = cosim.fit("retention", saved("", times, *histories(random, times, 0.05, 0, 1)))
    assert fit.parameters["exponent"] == pytest.approx(0.05, rel=0.03)
    assert fit.estimates["spread"].value < 0.003  # each cell's own slope is off by 0.0065


def test_two_reads_of_each_cell_give_only_the_mean(saved, random):
    times = np.array([1, 1e4])
    fit = cosim.fit("retention", saved("", times, *histories(random, times, 0.05, 0, 1, cells=50)))
    assert fit.parameters["exponent"] == pytest.approx(0.05, rel=0.03)
    assert fit.undetermined == ["spread", "start", "read_noise"]
    assert fit.error < 0.02


def test_a_bend_is_not_taken_for_noise(saved, random):
    times = np.geomspace(1, 1e5, 400)
    reads = 1e-5 * times**-0.05 * (1 + 0.05 * np.sin(np.log(times)) + 0.01 * random.standard_normal(400))
    assert cosim.fit("retention", saved("t,G", times, reads)).keys["read_noise"] == pytest.approx(
        0.01, rel=0.15
    )


@pytest.mark.parametrize("read", [0, 5, 10])
def test_one_glitch_is_not_taken_for_noise(saved, random, read):
    times = np.geomspace(1, 1e5, 11)
    reads = histories(random, times, 0.05, 0.01, 1, cells=48)
    reads[3, read] = 1e-8
    fit = cosim.fit("retention", saved("", times, *reads))
    assert [fit.parameters[name] for name in ("spread", "read_noise")] == pytest.approx([0.01] * 2, rel=0.1)
    assert "left out: 1." in " ".join(fit.assumptions)


def test_a_curve_that_is_no_power_law_fails(saved):
    times = np.geomspace(1, 1e5, 50)
    assert not cosim.fit("retention", saved("t,G", times, 1e-5 * (1.2 + np.sin(np.log(times))))).passed


@pytest.fixture
def programmed(saved, random):
    """4,000 cells at four levels, each read three times."""
    targets = np.tile([2e-6, 8e-6, 14e-6, 20e-6], (4000, 1))
    written = targets * (1 + 0.05 * random.standard_normal(targets.shape))
    written[:80], written[80:120] = 2e-6, 20e-6
    reads = np.repeat(written, 3) * (1 + 0.01 * random.standard_normal(48_000))
    return saved(
        "cell,target (uS),G (uS)", np.repeat(np.arange(4000), 12), np.repeat(targets, 3) * 1e6, reads * 1e6
    )


def test_spread_comes_back(programmed):
    truth = {"programming_error": 0.05, "read_noise": 0.01, "stuck_low": 0.02, "stuck_high": 0.01}
    fit = cosim.fit("spread", programmed)
    assert fit.parameters == pytest.approx(truth | {"g_min": 2e-6, "g_max": 20e-6}, rel=0.03)
    assert fit.error < 0.005


def test_shorts_opens_and_an_offset_are_no_programming_error(saved, random):
    targets = np.tile([2e-6, 5e-6, 10e-6, 20e-6], 500)
    reads = 0.8 * targets * (1 + 0.05 * exactly_normal(random, 2000))
    reads[:20], reads[20:60] = 200e-6, 1e-9
    fit = cosim.fit("spread", saved("Target,G", targets, reads))
    truth = {"programming_error": 0.05, "stuck_high": 0.01, "stuck_low": 0.02, "g_max": 16e-6}
    assert {name: fit.parameters[name] for name in truth} == pytest.approx(truth, rel=0.05)
    assert all(words in " ".join(fit.assumptions) for words in ("shorted: 20", "open: 40", "below their"))


def test_a_spread_far_from_normal_fails(saved, random):
    reads = 1e-5 * np.exp(0.8 * exactly_normal(random, 500))
    fit = cosim.fit("spread", saved("G", reads))
    assert "does not describe" in fit.failure


def test_one_level_shows_no_window_and_no_noise(saved, random):
    fit = cosim.fit("spread", saved("R (ohm)", 1e5 / (1 + 0.08 * exactly_normal(random, 500))))
    assert fit.parameters["programming_error"] == pytest.approx(0.08, rel=0.03)
    assert fit.undetermined == ["read_noise", "stuck_high", "g_min"]


def test_fits_combine_in_one_device(saved, random, imported, tmp_path):
    volts, times = np.linspace(0, 0.6, 40), np.geomspace(1, 1e4, 9)
    files = {
        "iv": saved("V,I", volts, 5e-6 * np.sinh(volts / 0.3), name="iv.csv"),
        "retention": saved("", times, *histories(random, times, 0.04, 0.01, 1, 30), name="time.csv"),
        "spread": saved("low,high", *np.outer([2e-6, 15e-6], 1 + 0.1 * exactly_normal(random, 99))),
    }
    keys = {"iv": ["model"], "retention": ["drift"], "spread": ["g_min", "g_max", "programming_error"]}
    text = "".join(f"{key} = {kind}_{key}\n" for kind in keys for key in keys[kind])
    fits = [cosim.fit(kind, path, out=tmp_path) for kind, path in files.items()]
    device = imported(*fits, text=f"device cell {{\n{text}}}").get("cell", Device)
    found = dict(device.model.parameters)["v0"], device.drift.exponent, device.programming_error
    assert found == pytest.approx((0.3, 0.04, 0.1), rel=0.03)
