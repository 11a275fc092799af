"""gated_rram.va in ngspice, against its equations as they are written here."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.constants import Boltzmann, elementary_charge, zero_Celsius
from scipy.integrate import solve_ivp

from cosim import read
from cosim.language import load

K = Boltzmann / elementary_charge


def rates(states, gate, celsius=27, levels=4, nonlinearity=1, asymmetry=1, consolidation=1):
    x, slow = states
    warmth = (1 / 300.15 - 1 / (celsius + zero_Celsius)) / K
    up, down = (np.exp(0.04 * warmth) / 5e-6 * (max(v - 0.8, 0) / 0.4) ** 2 for v in (gate, -gate))
    down *= asymmetry
    hold = 1 - 0.9 / (1 + np.exp(-8 * np.cos(2 * np.pi * (levels - 1) * np.clip(x, 0, 1))))
    rise = up * np.exp(-nonlinearity * x) * np.tanh((1 - x) / 0.04)
    fall = down * np.exp(-nonlinearity * (1 - x)) * np.tanh(x / 0.04)
    decay = np.exp(0.2 * warmth)
    return [
        rise - fall - decay * hold * (x - slow) / 2e-3,
        consolidation * (up + down) * (x - slow) - decay * slow / 100,
    ]


def integrate(start, corners, **parameters):
    """The states at each corner."""
    times, voltages = np.transpose(corners)
    states = [start]
    for span in pairwise(times):
        solution = solve_ivp(
            lambda t, state: rates(state, np.interp(t, times, voltages), **parameters),
            span,
            states[-1],
            rtol=1e-9,
            atol=1e-12,
        )
        states.append(solution.y[:, -1])
    return np.transpose(states)


@pytest.mark.parametrize("seed", range(4))
def test_random_pulses_and_a_wait_match_scipy(bare, seed):
    random = np.random.default_rng(seed)
    celsius = [-40, 27, 125, 60][seed]
    parameters = {
        "levels": 2 ** (seed + 2),
        "nonlinearity": random.uniform(0, 4),
        "asymmetry": random.uniform(0.5, 2),
        "consolidation": random.uniform(0, 2),
    }
    corners = bare.train(random.choice([1, 1, -1], 20) * random.uniform(0.6, 1.5, 20), 400e-9, edge=20e-9)
    corners.append((10e-3, 0))
    time, *states = bare("gated_rram", celsius, **parameters).transient([0.5, 0.1], corners)
    found = [np.interp(np.transpose(corners)[0], time, state) for state in states]
    assert np.ptp(found[0]) > 0.1
    assert found == pytest.approx(integrate([0.5, 0.1], corners, celsius=celsius, **parameters), abs=1e-3)


def test_pinned_rates_are_those_of_the_equations(bare):
    device, random = bare("gated_rram"), np.random.default_rng(0)
    for gate in (1.2, -1.2, 0, 0.79, -0.9):
        states = random.random(2)
        assert device.pinned(states, gate=gate)[1:] == pytest.approx(rates(states, gate), rel=1e-5)


def test_a_read_depends_on_x_alone_and_does_not_write(bare):
    device = bare("gated_rram")
    for x, slow, top in ((0, 0.5, 0.1), (0.4, 0, 0.5), (0.4, 1, -0.5), (1, 0.3, 0.2)):
        current, *moving = device.pinned([x, slow], top)
        assert current == pytest.approx(top * (0.5e-6 + 24.5e-6 * x))
        assert moving == pytest.approx(device.pinned([x, slow])[1:])


@pytest.mark.parametrize("sample", [1e-6, 1e-3])
def test_short_term_memory_keeps_its_share_per_sample(bare, sample):
    device = bare("gated_rram", consolidation=0, window_decay=1, t_short=-sample / np.log(0.9995))
    time, x, _ = device.transient([1, 0], [(0, 0), (5000 * sample, 0)])
    assert x == pytest.approx(0.9995 ** (time / sample), rel=1e-3)


def test_long_term_memory_loses_a_tenth_as_much_at_each_of_32_levels(bare):
    device = bare("gated_rram", levels=32)
    for level in (1, 16, 31):
        on, between = level / 31, (level - 0.5) / 31
        assert device.pinned([on, 0])[1] == pytest.approx(-0.1 * on / 2e-3, rel=0.005)
        assert device.pinned([between, 0])[1] == pytest.approx(-between / 2e-3, rel=0.005)


def test_steps_of_a_thousandth_are_linear_and_reversible(bare):
    device = bare("gated_rram", t_write=100e-6, nonlinearity=0, t_short=1e3)
    _, x, _ = device.transient([0.3, 0], bare.train([1.2] * 40 + [-1.2] * 40, 100e-9, edge=1e-10))
    assert x.max() == pytest.approx(0.34, abs=1e-4)
    assert x[-1] == pytest.approx(0.3, abs=1e-5)


@pytest.mark.parametrize("gate", [3, -3])
def test_a_long_strong_pulse_stays_in_range(bare, gate):
    _, *states = bare("gated_rram").transient([0.5, 0.5], bare.train([gate], 1e-3, edge=1e-8))
    assert np.abs(np.subtract(states, 0.5)).max() < 0.501
    assert [state[-1] for state in states] == pytest.approx([float(gate > 0)] * 2, abs=1e-3)


def test_far_outside_its_range_the_decay_is_linear(bare):
    """With windows there, ngspice took a stray iteration for a solution."""
    device = bare("gated_rram")
    losses = [device.pinned([x, 0])[1] / x for x in (-100, -100.1, 7.2)]
    assert losses == pytest.approx([losses[0]] * 3)


@pytest.mark.parametrize(
    ("model", "g_max"), [("gated_rram", 20), ("pcm(g_reset = 0.5 uS, g_set = 110 uS)", 100)]
)
def test_it_is_a_crossbars_device(tmp_path, model, g_max):
    (tmp_path / "array.cosim").write_text(
        f"device memory {{\n model = {model}\n g_min = 1 uS\n g_max = {g_max} uS\n}}\n"
        "crossbar array {\n device = memory\n access = none\n}\n"
    )
    random = np.random.default_rng(0)
    conductances, inputs = random.uniform(1e-6, g_max * 1e-6, (6, 4)), random.random((3, 6))
    currents = read(load(tmp_path / "array.cosim"), "array", conductances, inputs)
    assert currents == pytest.approx(0.2 * inputs @ conductances, rel=1e-3)
