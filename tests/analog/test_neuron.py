import math
from dataclasses import replace

import numpy as np
import pytest

from cosim.benches import plan_bench
from cosim.benches.neuron import edges
from cosim.design import Amplifier, Bench, Device, ModelSource, Neuron, Process, built_in_models
from cosim.design.benches.neuron import Firing, Threshold
from cosim.errors import InputError
from cosim.spice import simulate

G_MIN, G_MAX = 3.3e-6, 33e-6


def build(process=None, feedback=50e3, model="pcm", spread=None, **keys):
    device = Device(model=ModelSource(built_in_models()[model]), g_min=G_MIN, g_max=G_MAX, spread=spread)
    amplifier = Amplifier(process=process or Process(), feedback=feedback, output_current=60e-6)
    return Neuron(device=device, amplifier=amplifier, **keys)


def first_deck(neuron, test, seed=0):
    return plan_bench(Bench(of=neuron, test=test, seed=seed)).decks[0]


@pytest.fixture(scope="module")
def firing():
    plan = plan_bench(Bench(of=build(), test=Firing(duration=8e-6)))
    waves = simulate(plan.decks[0])
    return plan.evaluate([waves]).measures, waves


def test_the_nominal_threshold_is_within_one_percent(measure):
    found = measure(build(), Threshold())
    assert found["threshold_error"] < 0.01
    assert found["threshold_min"] == pytest.approx(50e3 * G_MIN * 0.3, rel=0.01)
    assert found["threshold_max"] == pytest.approx(50e3 * G_MAX * 0.3, rel=0.01)
    assert 10e-9 < found["comparator_delay"] < 100e-9


@pytest.mark.parametrize("at", [("ss", 1.62, -40), ("ss", 1.62, 125), ("ff", 1.98, 125), ("sf", 1.62, -40)])
def test_the_threshold_is_within_three_percent_at_the_corners(measure, at):
    process = Process(corner=at[0], supply=at[1], temperature=at[2])
    assert measure(build(process), Threshold())["threshold_error"] < 0.03


def test_the_threshold_on_sky130(measure, sky130):
    assert measure(build(Process(**sky130)), Threshold())["threshold_error"] < 0.01


def test_a_saturating_feedback_fails(measure):
    """The formula asks for 1.98 V, and the rail is at 0.9 V."""
    found = measure(build(feedback=200e3), Threshold())
    assert found["amplifier_error"] > 1 - 0.9 / 1.98 and not found["threshold_error"] <= 0.03


def test_the_trip_point_is_where_a_swept_comparator_switches():
    deck = first_deck(build(Process(mismatch=8e-3)), Threshold(points=2), seed=3)
    balanced = simulate(deck)
    offset = balanced["v(membrane0)"][0] - balanced["v(threshold0)"][0]
    text = deck.text.replace("E0 membrane0 threshold0 0 trip0 0.1", "Vsweep membrane0 threshold0 0")
    swept = simulate(replace(deck, text=text, analysis="dc vsweep -10m 10m 50u"))
    assert abs(offset) > 2e-4
    assert edges(swept.scale, swept["v(trip0)"]) == pytest.approx([offset], abs=5e-5)


def test_spread_moves_the_threshold_but_not_its_error(measure):
    found = measure(build(spread=(("g_set", 0.1),)), Threshold(), seed=1)
    assert abs(found["threshold_max"] / 0.495 - 1) > 0.02 and found["threshold_error"] < 0.01


def test_the_delay_falls_with_overdrive_and_can_time_out(measure):
    slow, fast = (
        measure(build(), Threshold(points=2, overdrive=v))["comparator_delay"] for v in (2e-3, 0.05)
    )
    assert slow > 2 * fast
    assert math.isnan(measure(build(), Threshold(points=2, duration=fast / 2))["comparator_delay"])


def test_the_threshold_climbs_and_the_firing_slows(firing):
    found, waves = firing
    intervals = np.diff(edges(waves.scale, waves["v(out)"]))
    assert found["fires"] >= 5 and np.all(np.diff(intervals) > 0)
    assert found["least_step"] > 0.01 and found["slowing"] > 1.3
    assert found["pulse_width"] == pytest.approx(100e-9, rel=0.05)


def test_intervals_match_the_closed_form(firing):
    """The refractory time, then C V_th / I, then a comparator's delay."""
    found, waves = firing
    fires = edges(waves.scale, waves["v(out)"])
    thresholds = np.interp(fires[1:] - 100e-9, waves.scale, waves["v(xneuron.threshold)"])
    delays = np.diff(fires) - 500e-9 - 10e-12 * thresholds / 1e-6
    assert np.all((delays > 0) & (delays < 150e-9))
    quiescent = 1.8 * (2 * 90e-6 + 70e-6)  # two op-amps and the comparator
    assert found["energy_per_fire"] == pytest.approx(quiescent * np.diff(fires).mean(), rel=0.15)


def test_each_pulse_does_what_it_would_to_the_bare_device(firing):
    found, _ = firing
    deck = first_deck(build(), Firing())
    state = deck.text.split("neuron state=")[1].split()[0]
    corners = np.array(
        [[0, 0.3], [1e-10, 1.3], [found["pulse_width"], 1.3], [found["pulse_width"] + 1e-10, 0.3]]
    )
    train = np.vstack([corners + np.array([k * 200e-9, 0]) for k in range(found["fires"] - 1)])
    bare = f"X1 a 0 homeostatic_device state={state}\nV1 a 0 pwl({' '.join(map(str, train.ravel()))})\n"
    text = deck.text.split("Xneuron")[0] + bare
    current = -simulate(replace(deck, text=text, analysis="tran 1n 2u", probes=("i(v1)",)))["i(v1)"]
    assert found["threshold_rise"] == pytest.approx(50e3 * (current[-1] - current[0]), rel=0.15)


def test_integration_is_off_during_a_fire(firing):
    found, waves = firing
    fires, releases = edges(waves.scale, waves["v(out)"]), edges(waves.scale, -waves["v(out)"])
    for fire, release in zip(fires, releases, strict=False):
        held = (waves.scale > fire + 200e-9) & (waves.scale < release - 5e-9)
        assert np.abs(waves["v(xneuron.membrane)"][held]).max() < 2e-3  # 30 mV, were it integrating
    assert found["reset_level"] < 1e-3


def test_a_device_that_cannot_change_fires_evenly(measure):
    found = measure(build(model="resistor"), Firing(duration=4e-6))
    assert found["fires"] >= 3 and found["slowing"] == pytest.approx(1, abs=0.01)
    assert abs(found["threshold_rise"]) < 2e-4


def test_silence_fails_every_timing_check(measure):
    found = measure(build(), Firing(current=1e-9))
    assert found["fires"] == 0 and all(math.isnan(found[name]) for name in found if name != "fires")


def test_inhibition_blocks_firing():
    deck = first_deck(build(), Firing(duration=3e-6))
    waves = simulate(replace(deck, text=deck.text.split("Vinhibit")[0] + "Vinhibit inhibit 0 0.9\n"))
    assert waves["v(out)"].max() < -0.8 and np.abs(waves["v(xneuron.membrane)"]).max() < 1e-3


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"read": 0.3}, "below 0 V"),
        ({"set_voltage": 2.5}, "to the supply of 1.8 V"),
        ({"set_width": 1e-6}, "longer than 'set_width'"),
        ({"model": "gated_rram"}, "has a gate"),
    ],
)
def test_impossible_neurons_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        build(**keys)


def test_an_endless_transient_is_refused():
    with pytest.raises(InputError, match="more than 1000 fires"):
        Bench(of=build(), test=Firing(duration=1))


@pytest.mark.parametrize("test", [Threshold(), Firing(duration=2e-6)])
def test_decks_run_in_plain_ngspice(run_exported, test):
    assert run_exported(build(), test) >= 1
