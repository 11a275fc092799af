"""Each key of a typed memory, in the kernels and on a bench, against closed forms."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cosim
from cosim.design import Memory
from cosim.errors import InputError
from cosim.kernels.memory import decay, store, typed_memory, update
from cosim.kernels.noise import new_stream
from cosim.reports.datasheet import Sheet
from cosim.reports.overlays import overlays


def updated(weights, inputs, steps, times=1, **keys):
    weights, inputs, steps = (np.array(each, np.float32) for each in (weights, inputs, steps))
    memory = typed_memory(Memory(**keys), len(inputs), new_stream(0))
    for _ in range(times):
        update(memory, weights, inputs, steps)
    return weights


@pytest.fixture
def bench(design_with):
    def load(keys, test, more=""):
        lines = keys.replace(", ", "\n")
        return design_with(f"memory m {{\n{lines}\n}}\nbench b {{\nof = m\ntest = {test}\n}}\n{more}")

    return load


def test_an_update_steps_then_clips_then_decays():
    random = np.random.default_rng(0)
    weights, inputs, steps = random.uniform(-1, 1, (3, 77)), random.random(77), random.normal(size=3)
    expected = 0.9 * np.clip(weights - np.outer(steps, inputs), -1, 1)
    assert updated(weights, inputs, steps, retention=0.9) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("noise_on", "idle"), [("all", 0.01), ("written", 0)])
def test_which_weights_are_disturbed(noise_on, idle):
    weights = updated(np.zeros((1000, 300)), [0, 0.1, 1] * 100, np.zeros(1000), sigma=0.01, noise_on=noise_on)
    assert [weights[:, at::3].std() for at in range(3)] == pytest.approx([idle, 0.01, 0.01], rel=0.01)


def test_noise_and_decay_settle_at_their_stationary_spread():
    weights = updated(np.zeros((50, 785)), np.ones(785), np.zeros(50), 500, sigma=0.01, retention=0.99)
    assert weights.std() == pytest.approx(0.01 * 0.99 / math.sqrt(1 - 0.99**2), rel=0.02)


@pytest.mark.parametrize("change", [0.001, 0.1, -0.3, 0.7])
def test_an_update_rounds_to_a_neighbouring_level_without_bias(change):
    weights = updated(np.zeros((1000, 785)), np.ones(785), np.full(1000, -change), states=5)
    below = math.floor(change * 2) / 2
    assert np.unique(weights).tolist() == [below, below + 0.5]
    error = math.sqrt((change - below) * (below + 0.5 - change) / weights.size)
    assert weights.mean(dtype=float) == pytest.approx(change, abs=5 * error)


def test_an_update_does_not_round_idle_weights():
    assert np.abs(updated([[0.1, 0.1]], [0, 1], [0], states=2)[0]) == pytest.approx([0.1, 1])


@given(st.integers(2, 1024))
def test_an_offload_takes_the_nearest_level(states):
    weights, levels = np.random.default_rng(0).uniform(-1, 1, (2, 99)), np.linspace(-1, 1, states)
    stored = weights.astype(np.float32)
    store(typed_memory(Memory(states=states), 99, new_stream(0)), stored, np.float32(0))
    assert np.abs(stored[..., None] - levels).min(-1).max() < 1e-6
    assert np.abs(stored - weights).max() <= 1 / (states - 1) + 1e-6


@given(st.sampled_from([None, 2, 7, 32]), st.floats(0, 100), st.floats(0, 1), st.floats(-1000, 1000))
def test_weights_stay_in_range(states, sigma, retention, step):
    weights = np.linspace(-1, 1, 50)[None]
    found = updated(weights, np.ones(50), [step], 3, states=states, sigma=sigma, retention=retention)
    assert np.abs(found).max() <= 1


@pytest.mark.parametrize(("given_share", "inside"), [(None, 0.99), (0.5, 0.5), (1, 1)])
def test_decay_inside_and_outside_the_windows(given_share, inside):
    weights = np.random.default_rng(0).uniform(-1, 1, (3, 333)).astype(np.float32)
    near = np.abs(weights[..., None] - np.linspace(-1, 1, 4)).min(-1) <= 0.3 * (2 / 3) / 2
    expected = weights * np.where(near, inside, 0.9)
    block = Memory(states=4, retention=0.9, window=0.3, window_retention=given_share)
    decay(typed_memory(block, 333, new_stream(0)), weights)
    assert weights == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("retention", [0.95, 0.9995, 0.99995])
def test_the_decay_bench_is_exponential(bench, retention):
    samples = round(3 / (1 - retention))
    found = cosim.run(bench(f"retention = {retention}", f"weight_decay(samples = {samples})"), "b").measures
    assert found["kept"] == pytest.approx(retention**samples, rel=0.002)
    assert found["half_life"] == pytest.approx(math.ceil(math.log(0.5, retention)), rel=0.001)
    assert (found["retention"], found["best_retention"]) == pytest.approx((retention,) * 2, abs=2e-7)


def test_a_weight_lingers_in_its_window(bench):
    design = bench(
        "states = 4, retention = 99.9 %, window = 30 %", "weight_decay(samples = 3000, weights = -1)"
    )
    found = cosim.run(design, "b").measures
    assert found["half_life"] == pytest.approx(math.log(0.9, 0.9999) + math.log(0.5 / 0.9, 0.999), abs=2)
    assert (found["retention"], found["best_retention"]) == pytest.approx((0.999, 0.9999), abs=2e-7)


@pytest.mark.parametrize(
    ("sampler", "deviation", "within"),
    [("gaussian", 1, lambda x: 2 * stats.norm.cdf(x) - 1), ("ford_jha", 2**0.5, stats.rayleigh.cdf)],
)
def test_the_write_bench(bench, sampler, deviation, within):
    design = bench(f"sigma = 0.05, sampler = {sampler}", "write_noise(weight = -0.2)")
    found = cosim.run(design, "b").measures
    assert (found["mean_weight"], found["deviation"]) == pytest.approx((-0.2, 0.05 * deviation), abs=3e-4)
    for count in (1, 2, 3):
        assert found[f"within_{count}_sigma"] == pytest.approx(within(count), abs=0.002)
    assert cosim.run(design, "b", seed=1).measures != found


def test_noise_is_added_after_rounding_and_before_clipping(bench):
    found = cosim.run(bench("sigma = 0.1, states = 2", "write_noise(weight = 0.2)"), "b").measures
    assert found["mean_weight"] == pytest.approx(1 - 0.1 / math.sqrt(2 * math.pi), abs=3e-4)


def test_a_sweep_overlays_the_benchs_curves(bench, tmp_path):
    sweep = "sweep s {\nof = b\nvary m.sigma = [0, 0.1]\nvary m.states = linear(2, 7, 6)\n}"
    result = cosim.run(bench("sigma = 0", "write_noise(writes = 100)", sweep), "s", out=tmp_path)
    drawn = [(each.title, len(each.lines)) for each in overlays(Sheet(result))]
    assert drawn == [("sigma = 0", 6), ("sigma = 0.1", 6), ("sigma = 0.1", 6)]
    assert (tmp_path / "s" / "curves.png").exists()


@pytest.mark.parametrize(
    ("keys", "test", "words"),
    [
        ("sigma = -0.1", "write_noise", "'sigma'"),
        ("sigma = 5 mV", "write_noise", "'sigma'"),
        ("states = 1", "write_noise", "'states'"),
        ("states = 2.5", "write_noise", "'states'"),
        ("retention = 99.95", "write_noise", "'retention'"),
        ("sampler = gauss", "write_noise", "gaussian"),
        ("window = 20 %", "write_noise", "needs 'states'"),
        ("states = 4, window_retention = 1", "write_noise", "needs a 'window'"),
        ("period = 1 us", "write_noise", "needs a 'device'"),
        ("device = oxram, sigma = 0.1", "write_noise", "cannot be typed"),
        ("device = oxram", "write_noise", "no typed numbers"),
        ("sigma = 0", "write_noise(weight = 2)", "'weight'"),
        ("sigma = 0", "weight_decay(samples = 1e9)", "'samples'"),
        ("sigma = 0", "weight_decay(samples = 9, weights = 0)", "'weights'"),
        ("sigma = 0", "retention(wait = 1 s)", "weight_decay"),
    ],
)
def test_bad_input_is_refused_with_its_place(bench, keys, test, words):
    with pytest.raises(InputError) as caught:
        bench(keys, test)
    assert words in f"{caught.value} {caught.value.hint}"
    assert caught.value.location
