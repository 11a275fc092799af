"""Each non-ideality, against closed forms and plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import lognorm

import cosim
from cosim.calibration.crossbar import calibrate
from cosim.calibration.fast_array import FastArray
from cosim.networks.arrays import IdealArray
from cosim.networks.deployed.cells import Cells
from cosim.networks.deployed.readout import Readout

HALF = np.full((400, 500), 0.5, np.float32)
DRIFT = "power_law(exponent = 0.05, spread = 0.01, start = 10 s)"


@pytest.fixture
def cells(design):
    return lambda **settings: Cells(design(**settings).blocks["array"], HALF.shape, (0,))


def test_programming_error_has_its_mean_and_deviation(cells):
    held = cells(cell__programming_error=0.3).program(HALF)
    assert (held.mean(), held.std()) == pytest.approx((0.5, 0.15), rel=0.01)
    assert held.min() > 0


def test_verify_takes_the_attempts_of_a_geometric_series(cells):
    array = cells(cell__programming_error=0.1, array__write_attempts=4, array__write_tolerance=0.05)
    held, law = array.program(HALF), lognorm(np.sqrt(np.log(1.01)), scale=1.01**-0.5)
    miss = 1 - law.cdf(1.05) + law.cdf(0.95)
    assert np.mean(np.abs(held / 0.5 - 1) > 0.05) == pytest.approx(miss**4, rel=0.02)
    assert array.attempts / held.size == pytest.approx((1 - miss**4) / (1 - miss), rel=0.01)


def test_read_noise_limits_what_a_verify_reaches(cells):
    settings = {"cell__programming_error": 0.1, "array__write_attempts": 200, "array__write_tolerance": 0.005}
    held = cells(cell__read_noise=0.05, **settings).program(HALF)
    assert held.std() / 0.5 == pytest.approx((0.1**-2 + 0.05**-2) ** -0.5, rel=0.03)


def test_stuck_cells_ignore_writes_and_time(cells):
    array = cells(cell__stuck_low=0.1, cell__stuck_high=0.02, cell__programming_error=0.01, cell__drift=DRIFT)
    held = array.aged(array.program(HALF), 1e4)
    assert (np.mean(held == np.float32(0.1)), np.mean(held == 1)) == pytest.approx((0.1, 0.02), rel=0.05)


def test_each_cell_keeps_its_exponent(cells):
    array = cells(cell__drift=DRIFT)
    early, late = (-np.log(array.aged(HALF, time) / HALF) / np.log(time / 10) for time in (1e3, 1e8))
    assert (late.mean(), late.std()) == pytest.approx((0.05, 0.01), rel=0.01)
    np.testing.assert_allclose(early, late, atol=1e-6)
    assert np.array_equal(array.aged(HALF, 9), HALF)


def test_read_noise_is_that_of_noisy_cells_in_the_circuit(design):
    crossbar = design(cell__read_noise=0.05, array__wire=20).blocks["array"]
    random = np.random.default_rng(0)
    matrix, vector = random.uniform(0.2, 0.8, (32, 4)), random.random((1, 32))
    array = FastArray(calibration := calibrate(crossbar), matrix.shape)
    readout = Readout(crossbar, matrix.shape, lambda shape: FastArray(calibration, shape))
    readout.write(matrix)
    exact = []
    for _ in range(2000):
        array.write(matrix * random.normal(1, 0.05, matrix.shape))
        exact.append(array.read(vector)[0] @ np.kron(np.eye(2), [1, -1]).T)
    found = np.vstack([readout.read(vector) for _ in range(2000)])
    assert found.std(axis=0) == pytest.approx(np.std(exact, axis=0), rel=0.15)
    assert found.mean(axis=0) == pytest.approx(np.mean(exact, axis=0), abs=0.01)


@given(st.integers(1, 8), st.integers(0, 1000))
def test_bit_serial_inputs_add_up_to_a_dac(quickstart, bits, seed):
    random = np.random.default_rng(seed)
    matrix, vectors, loaded = (
        random.random((7, 4)),
        random.random((3, 7)),
        cosim.load(quickstart).blocks["array"],
    )
    for drive, reads in (("rows", 3), ("gates", 3 * bits)):
        crossbar = replace(loaded, drive=drive, input_bits=bits)
        readout = Readout(crossbar, matrix.shape, lambda shape: IdealArray())
        readout.write(matrix)
        levels = np.round(vectors * (2**bits - 1)) / (2**bits - 1)
        np.testing.assert_allclose(
            readout.read(vectors), levels @ (matrix[:, ::2] - matrix[:, 1::2]), atol=1e-6
        )
        assert readout.reads == reads


def test_converters_take_their_ranges_from_training_data_and_act_on_each_tile(infer, small):
    weights, bias, samples = small
    samples = np.vstack([samples[:300] / 2, samples[300:]])  # so the test samples go beyond the ranges
    np.savez("data.npz", x_train=samples[:300], y_train=[0] * 300, x_test=samples[300:], y_test=[3] * 300)
    result = infer(array__input_bits=3, array__adc_bits=4, array__tile=[8, 8], range_coverage=1)

    top = samples[:300].max()
    inputs = np.c_[np.round(np.minimum(samples / top, 1) * 7) / 7, np.ones(600)]
    matrix = np.vstack([weights * top, bias])
    tiles = np.array([inputs[:, :8] @ matrix[:8], inputs[:, 8:] @ matrix[8:]])
    codes = np.round(tiles / np.abs(tiles[:, :300]).max() * 7).clip(-7, 7).sum(axis=0)[300:]
    assert np.array_equal(codes[range(300), result.predictions], codes.max(axis=1))  # ties may go either way
    assert result.measures["agreement"] < 0.9
    assert result.measures["conversions"] == 8


@pytest.mark.parametrize(("bits", "slices"), [(4, 1), (2, 2), (1, 4)])
def test_slices_hold_the_digits_of_a_weight(infer, small, bits, slices):
    weights, bias, samples = small
    result = infer(array__cell_bits=bits, array__slices=slices, bias="digital")
    step = np.abs(weights).max() / 15
    digits = (result.conductances[0] - 2e-6) / 18e-6 * (2**bits - 1)
    np.testing.assert_allclose(digits, digits.round(), atol=1e-4)
    codes = (digits[:, ::2] - digits[:, 1::2]).reshape(12, 4, slices) @ 2 ** (bits * np.arange(slices)[::-1])
    np.testing.assert_allclose(codes, np.round(weights / step), atol=1e-3)
    assert np.array_equal(result.predictions, (samples[300:] @ codes * step + bias).argmax(axis=1))


@pytest.mark.parametrize("compensation", ["drift", "gain"])
def test_compensation_undoes_an_even_drift(infer, small, compensation):
    weights, bias, samples = small
    aged = {"cell__drift": "power_law(exponent = 0.1)", "age": 1e6, "age_points": 3, "bias": "digital"}
    plain = infer(**aged)
    assert plain.tables["ageing"]["time"] == pytest.approx([1, 1e3, 1e6])
    assert np.array_equal(plain.predictions, (samples[300:] @ weights * 1e6**-0.1 + bias).argmax(axis=1))
    assert plain.measures["fresh_accuracy"] == 1 > 0.8 > plain.measures["accuracy"]
    assert infer(compensation=compensation, **aged).measures["accuracy"] == 1


def test_the_seed_decides_all_and_the_threads_and_other_times_nothing(design, monkeypatch):
    monkeypatch.setattr("cosim.experiments.task.VALUES_PER_BATCH", 500)
    noisy = {"cell__read_noise": 0.3, "cell__programming_error": 0.2, "cell__drift": DRIFT, "age": 1e5}
    first, again, other = (
        cosim.run(design(age_points=points, **noisy), seed=seed, jobs=jobs).predictions
        for points, seed, jobs in ((1, 5, 1), (4, 5, 3), (1, 6, 1))
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
