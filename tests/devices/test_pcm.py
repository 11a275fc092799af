"""pcm.va in ngspice, against its equations as they are written here."""

import numpy as np
import pytest
from scipy.constants import Boltzmann, elementary_charge, zero_Celsius
from scipy.integrate import solve_ivp

K = Boltzmann / elementary_charge
TEMPERATURES = (-40, 27, 125)
SYNAPSE = {"g_reset": 0.5e-6, "g_set": 110e-6}


def cell_temperature(power, celsius):
    return np.sqrt((celsius + zero_Celsius) ** 2 + 2 * 300.15 * 2.5e6 * power)


def crystallisation_rate(kelvin):
    growth = 2e-6 * np.exp(0.35 / K * (1 / kelvin - 1 / 650))
    return 1 / (growth + 3e8 * np.exp(3 / K * (1 / kelvin - 1 / 358.15)))


def jmak(progress, avrami=1.5):
    return 1 - np.exp(0.02 - (0.02 ** (1 / avrami) + progress) ** avrami)


def rate(x, voltage, celsius):
    read = 2e-6 * np.exp(-0.04 / K * (1 / (celsius + zero_Celsius) - 1 / 300.15)) * (1 - x) + 35e-6 * x
    on = 1 / (1 + np.exp(-2 * (abs(voltage) - 0.82 * (1 - 0.1 * x)) / 0.05))
    kelvin = cell_temperature(voltage**2 * ((1 - on) * read + on * 150e-6), celsius)
    molten = 1 / (1 + np.exp((900 - kelvin) / 5))
    growth = 1.5 * crystallisation_rate(kelvin) * (1 - x) * (0.02 - np.log(1 - x)) ** (1 / 3)
    return (1 - molten) * growth - molten * x / 5e-9


@pytest.mark.parametrize(("celsius", "voltage", "avrami"), [(27, 1.2, 1.5), (-40, -1.4, 1), (125, 1.1, 3)])
def test_a_steady_voltage_follows_the_jmak_curve(bare, celsius, voltage, avrami):
    time, x = bare("pcm", celsius, avrami=avrami).transient([0], [(0, voltage), (3e-6, voltage)])
    progress = crystallisation_rate(cell_temperature(150e-6 * voltage**2, celsius)) * time
    assert x[-1] > 0.7
    assert x == pytest.approx(jmak(progress, avrami), abs=5e-4)


@pytest.mark.parametrize("celsius", TEMPERATURES)
def test_pulses_with_slow_edges_and_a_reset_match_scipy(bare, celsius):
    corners = bare.train([0.9, 1.5, 1.5, -1.3, 2.2, 1.2], 200e-9, edge=40e-9)
    time, x = bare("pcm", celsius).transient([0.1], corners)
    times, voltages = np.transpose(corners)
    expected = solve_ivp(
        lambda t, state: rate(state, np.interp(t, times, voltages), celsius),
        (0, time[-1]),
        [0.1],
        dense_output=True,
        max_step=5e-9,
        rtol=1e-7,
        atol=1e-10,
    )
    assert x.max() > 0.35
    assert x == pytest.approx(expected.sol(time)[0], abs=1e-3)


@pytest.mark.parametrize("celsius", TEMPERATURES)
def test_crystallisation_steepens_from_1_to_1_6_volts_and_2_volts_reset(bare, celsius):
    device = bare("pcm", celsius)
    rates = [device.pinned([0.3], voltage)[1] for voltage in (1, 1.2, 1.4, 1.6)]
    assert 0 < rates[0] < rates[1] < rates[2] < rates[3]
    assert device.transient([1], bare.train([2], 50e-9, edge=5e-9))[1][-1] < 0.002


@pytest.mark.parametrize(("parameters", "low", "high"), [({}, 3.3e-6, 33e-6), (SYNAPSE, 1e-6, 100e-6)])
@pytest.mark.parametrize("celsius", TEMPERATURES)
def test_reads_are_ohmic_over_the_window_and_do_not_write(bare, parameters, low, high, celsius):
    device = bare("pcm", celsius, **parameters)
    assert device.pinned([0], 0.1)[0] / 0.1 < low
    assert device.pinned([1], 0.1)[0] / 0.1 > high
    for x in (0, 0.5, 0.9):
        current, drift = device.pinned([x], -0.3)
        assert current == pytest.approx(-3 * device.pinned([x], 0.1)[0], rel=1e-5)
        assert 0 <= drift < (1e-3 if celsius == 125 else 1e-9)  # per second of reading


def test_a_synapse_takes_a_thousand_weak_pulses_across_its_window(bare):
    one_pulse = crystallisation_rate(cell_temperature(150e-6 * 1.05**2, 27)) * 10e-9
    _, x = bare("pcm", **SYNAPSE).transient([0], bare.train([1.05] * 50, 10e-9, edge=1e-11))
    assert x[-1] == pytest.approx(jmak(50 * one_pulse), rel=0.01)
    assert jmak(100 * one_pulse) < 0.2 and 0.95 < jmak(1000 * one_pulse) < 0.99


@pytest.mark.parametrize(("celsius", "seconds"), [(85, 3e7), (125, 3600)])
def test_an_idle_cell_lasts_years_when_warm_and_hours_when_hot(measure, celsius, seconds):
    settings = f"generic.temperature={celsius}degC", "memory.g_min=3.3uS"
    found = measure("pcm(e_read = 0, r_thermal = 1)", f"retention(wait = {seconds} s)", *settings)
    start = (0.02 - np.log(1 - 18 / 33)) ** (1 / 1.5) - 0.02 ** (1 / 1.5)  # 20 uS, between 2 and 35
    x = jmak(start + crystallisation_rate(celsius + zero_Celsius) * seconds)
    assert found["kept"] == pytest.approx((2 + 33 * x - 3.3) / (20 - 3.3), rel=1e-3)
    assert 1.05 < found["kept"] < 1.3
