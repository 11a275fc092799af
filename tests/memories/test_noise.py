"""The generator inside the kernels. Each limit is five standard errors, or a p-value of 1e-4."""

import numpy as np
import pytest
from scipy import stats

from cosim.design import Memory
from cosim.kernels.memory import typed_memory, update
from cosim.kernels.noise import fill_gaussian, fill_rayleigh, new_stream

BOTH = pytest.mark.parametrize("sampler", ["gaussian", "ford_jha"])
FILLS = {"gaussian": fill_gaussian, "ford_jha": fill_rayleigh}
EVEN_MOMENTS = {"gaussian": (1, 3, 15, 105), "ford_jha": (2, 8, 48, 384)}
BEYOND = {"gaussian": lambda x: 2 * stats.norm.sf(x), "ford_jha": lambda x: np.exp(-(x**2) / 2)}


def draws(sampler, vectors, length=800, seed=0):
    stream, noise = new_stream(seed), np.empty((vectors, length), np.float32)
    for vector in noise:
        FILLS[sampler](stream, vector)
    return noise


def disturbances(sampler, steps, seed=0):
    """[step, output, input]: what updates add to weights of 0, in units of sigma."""
    memory = typed_memory(Memory(sigma=2**-7, sampler=sampler), 785, new_stream(seed))
    weights = np.zeros((steps, 10, 785), np.float32)
    for each in weights:
        update(memory, each, np.ones(785, np.float32), np.zeros(10, np.float32))
    return weights.astype(float) * 2**7


def assert_independent(first, second):
    """Box-Muller pairs share a radius, so a fault could show in the squares alone."""
    for power in (1, 2):
        correlation = np.corrcoef(first.ravel() ** power, second.ravel() ** power)[0, 1]
        assert abs(correlation) < 5 / np.sqrt(first.size)


@BOTH
def test_moments(sampler):
    x, (m2, m4, m6, m8) = draws(sampler, 5000).astype(float), EVEN_MOMENTS[sampler]
    for power, mean, square in ((x, 0, m2), (x * x, m2, m4), (x * x * x, 0, m6), ((x * x) ** 2, m4, m8)):
        assert power.mean() == pytest.approx(mean, abs=5 * np.sqrt((square - mean**2) / x.size))


@BOTH
def test_both_tails_out_to_five_sigma(sampler):
    edges, counts = np.array([1, 2, 3, 4, 4.5, 5], np.float32), 0
    for seed in range(5):
        x = draws(sampler, 20, 1_000_000, seed)
        assert np.abs(x).max() < 6.67
        far = x[np.abs(x) > 1]
        counts += np.array([[np.sum(side > edge) for edge in edges] for side in (far, -far)])
    expected = 1e8 * BEYOND[sampler](edges.astype(float)) / 2
    assert np.all(np.abs(counts - expected) < 5 * np.sqrt(expected))


@pytest.mark.parametrize("half", [slice(400), slice(400, None)])
def test_each_half_of_a_gaussian_vector_is_normal(half):
    assert stats.kstest(draws("gaussian", 1000)[:, half].ravel(), "norm").pvalue > 1e-4


def test_the_second_sampler_is_the_papers_equation_2():
    random, sigma, count = np.random.default_rng(0), 0.1, 400_000
    density = random.uniform(0, 1 / (sigma * np.sqrt(2 * np.pi)), count)
    paper = (
        random.choice([-1, 1], count)
        * sigma
        * np.sqrt(2 * np.log(1 / (density * sigma * np.sqrt(2 * np.pi))))
    )
    assert stats.ks_2samp(sigma * draws("ford_jha", 500).ravel(), paper).pvalue > 1e-4
    assert stats.ks_2samp(sigma * draws("gaussian", 500).ravel(), paper).pvalue < 1e-4


@BOTH
@pytest.mark.parametrize("power", [1, 2])
def test_no_two_weights_are_correlated(sampler, power):
    pairs = np.corrcoef(draws(sampler, 10_000).astype(float).T ** power)[np.triu_indices(800, 1)] * 100
    assert np.abs(pairs).max() < 5.8  # the largest of 319,600 normal numbers is near 4.6
    assert pairs.std() == pytest.approx(1, abs=0.02)


@BOTH
def test_rows_steps_and_seeds_are_independent(sampler):
    x = disturbances(sampler, 100)
    for lag in (1, 2, 5):
        assert_independent(x[:, lag:], x[:, :-lag])
        assert_independent(x[lag:], x[:-lag])
    assert_independent(x[:, 1:, 1:], x[:, :-1, :-1])
    assert_independent(x[:, 1:, :-1], x[:, :-1, 1:])
    for seed in (1, 2, 2**31):
        other = disturbances(sampler, 100, seed)
        assert_independent(x, other)
        assert_independent(x[1:], other[:-1])
    assert np.array_equal(x, disturbances(sampler, 100))


@BOTH
def test_each_weight_walks_at_random(sampler):
    """A bias of one weight, or a correlation at any lag, would widen the sums."""
    sums = disturbances(sampler, 1000).sum(0).ravel() / np.sqrt(1000 * EVEN_MOMENTS[sampler][0])
    assert stats.kstest(sums, "norm").pvalue > 1e-4
    assert sums.var() == pytest.approx(1, abs=5 * np.sqrt(2 / sums.size))
