"""The tests of a memory cell. Most run on a user's device that is simple enough for closed forms."""

import math
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from cosim.benches import plan_bench
from cosim.circuits.deck import deck_files
from cosim.errors import InputError
from cosim.spice import simulate

PASSIVE = "array.access=none"
THICK = "transistor = thick_nmos(w = 4 um, l = 0.5 um)"
PCM = "pcm(g_reset = 0.5 uS)"


def pulse(amplitude, width="100 ns", **others):
    rest = "".join(f", {name} = {value}" for name, value in others.items())
    return f"pulse(amplitude = {amplitude} V, width = {width}{rest})"


def step(amplitude, width, edge=5e-9, fall_to=0.1):
    """What one pulse adds to the linear device's x, with the parts of its edges that are above 1 V."""
    return 1e5 * (amplitude - 1) * (width + edge * (amplitude - 1) / (amplitude - fall_to))


def test_pulse_train_against_closed_forms(measure):
    test = f"set = {pulse(3)}, set_pulses = 10, reset = {pulse(-2)}, reset_pulses = 4"
    found = measure("linear", f"pulse_train({test}, amplitudes = [1.5 V, 2.5 V], widths = 50 ns)", PASSIVE)
    up, down = step(3, 100e-9), step(2, 100e-9, fall_to=-0.1)
    mean_conductance = 1e-6 + 19e-6 * 5 * up
    expected = {
        "pulses": 14,
        "g_set": 1e-6 + 19e-6 * 10 * up,
        "set_ratio": 1 + 19 * 10 * up,
        "largest_step": up,
        "smallest_step": up,
        "set_energy": mean_conductance * (9 * 100e-9 + 2 * 5e-9 * (9 + 0.3 + 0.01) / 3),
        "peak_current": 3 * (1e-6 + 19e-6 * 10 * up),
        "unselected_change": 10 * step(1.5, 100e-9),  # at half the amplitude
        "g_reset": 1e-6 + 19e-6 * (10 * up - 4 * down),
        "restored": 4 * down / (10 * up),
        "largest_fall": down,
        "amplitude_gain": step(3, 100e-9) / step(2.5, 100e-9),
        "width_gain": step(3, 100e-9) / step(3, 50e-9),
    }
    assert found.pop("nonlinearity") < 1e-3
    assert found == pytest.approx(expected, rel=0.01)


def test_nonlinearity_of_a_saturating_curve(measure):
    found = measure("linear(tau = 2 us)", f"pulse_train(set = {pulse(3)})", PASSIVE)
    curve = -np.expm1(-np.arange(21) * 210e-9 / 2e-6)
    assert found["nonlinearity"] == pytest.approx(np.max(curve / curve[-1] - np.arange(21) / 20), rel=0.01)


def test_pulses_that_write_nothing_give_no_ratio(measure):
    found = measure("linear", f"pulse_train(set = {pulse(0.9)}, reset = {pulse(-0.9)}, widths = 1 us)")
    assert found["largest_step"] == 0
    assert all(math.isnan(found[name]) for name in ("restored", "nonlinearity", "width_gain"))


def test_a_lost_pulse_voids_every_measure(bench):
    plan = plan_bench(bench("linear", f"pulse_train(set = {pulse(1.5)}, set_pulses = 3)"))
    solutions = [simulate(deck) for deck in plan.decks]
    assert plan.evaluate(solutions).measures["pulses"] == 3
    first = solutions[0]
    lost = np.where(first.scale > 450e-9, 0.1, first["v(bit)"])
    solutions[0] = replace(first, vectors={**first.vectors, "v(bit)": lost})
    assert all(map(math.isnan, plan.evaluate(solutions).measures.values()))


def test_a_models_own_capacitor_is_resolved(measure, tmp_path):
    """The state follows the voltage through a lag, as it would follow a temperature."""
    (tmp_path / "lag.sub").write_text(
        ".subckt lag top bottom\nBread top bottom i={v(top,bottom)*(1u+19u*v(x))}\n"
        "Ein in 0 top bottom 1\nRlag in lag 50meg\nClag lag 0 1f\n"
        "Cx x 0 1\nBx 0 x i={1e5*max(v(lag)-2.2,0)}\n.ends\n"
    )
    model = 'file("lag.sub")\n state = x\n state_range = [0, 1]'
    found = measure(model, f"pulse_train(set = {pulse(3, edge='0.1 ns')}, set_pulses = 1)", PASSIVE)
    time = np.linspace(0, 200e-9, 20_001)
    lag = 0.1 + 2.9 * (np.exp(-np.maximum(time - 100.1e-9, 0) / 50e-9) - np.exp(-time / 50e-9))
    assert found["largest_step"] == pytest.approx(1e5 * np.maximum(lag - 2.2, 0).mean() * 200e-9, rel=0.02)


def test_iv_loop_against_closed_forms(measure):
    ramps = f"set = {pulse(3, '1 ns', edge='1 us')}, reset = {pulse(-3, '2 us', edge='1 us')}"
    found = measure("linear", f"iv_loop({ramps})", PASSIVE)
    assert found["g_set"] == pytest.approx(1e-6 + 19e-6 * step(3, 1e-9, 1e-6), rel=0.002)
    # Each ramp is symmetric, so it is halfway at its peak.
    assert (found["set_voltage"], found["reset_voltage"]) == pytest.approx((3, -3), rel=0.01)


def test_retention_against_closed_forms(measure):
    found = measure("linear(tau = 0.5 s)", f"retention(wait = 1 s, sample = 1 ms, set = {pulse(1.5)})")
    assert found["plateaus"] == 0
    for name in ("kept", "kept_after_few", "kept_after_many"):
        assert found[name] == pytest.approx(math.exp(-2), rel=0.005)
    for name in ("retention", "best_retention"):
        assert 1 - found[name] == pytest.approx(-math.expm1(-2e-3), rel=0.005)


def test_a_device_that_does_not_decay_keeps_all_for_ten_years(measure):
    found = measure("filament_rram", "retention(wait = 3e8 s)")
    assert found == pytest.approx({"kept": 1, "retention": 1, "best_retention": 1, "plateaus": 0})


def test_read_disturb_leaves_out_the_decay(measure):
    model = "linear(rate = 1, tau = 1 s)"
    assert measure(model, "read_disturb(time = 1 s)")["disturb"] < 1e-4
    found = measure(model, "read_disturb(time = 1 s, voltage = -1.2 V)", PASSIVE)
    assert found["disturb"] == pytest.approx(0.2 * -math.expm1(-1), rel=0.005)


def test_pcm_follows_the_papers_figure_3(measure):
    pulses = f"set = {pulse(1.4, '200 ns', word='3.3 V')}, reset = {pulse(2.5, '50 ns', word='3.3 V')}"
    test = f"pulse_train({THICK}, {pulses}, amplitudes = 1.2 V, widths = 100 ns)"
    found = measure("pcm", test, "memory.g_min=3.3uS", "memory.g_max=33uS")
    assert found["set_ratio"] > 10
    assert 0 < found["smallest_step"] < found["largest_step"] < 0.15
    assert min(found["amplitude_gain"], found["width_gain"]) > 1.3
    assert found["g_reset"] < 2.1e-6
    assert found["unselected_change"] < 1e-6


@pytest.mark.parametrize("access", ["none", "nmos(w = 1 um, l = 0.15 um)"])
def test_a_gated_cell_takes_both_polarities_only_when_selected(measure, access):
    pulses = f"set = {pulse(1.2, word='3.8 V')}, reset = {pulse(-1.2, word='3.8 V')}, reset_pulses = 2"
    model = "gated_rram(nonlinearity = 0, asymmetry = 0.5, g_off = 0.1 uS, g_on = 20 uS, end_width = 0.001)"
    found = measure(model, f"pulse_train({pulses}, set_pulses = 4)", f"array.access={access}")
    ideal = 100e-9 / 5e-6 * 19.9 / 19
    assert (found["largest_step"], found["largest_fall"]) == pytest.approx((ideal, ideal / 2), rel=0.05)
    assert found["unselected_change"] < 1e-6


@pytest.mark.parametrize(("levels", "plateaus"), [(4, 3), (32, 28)])
def test_gated_retention_finds_the_windows(measure, levels, plateaus):
    """Of 32 levels, 28 lie above a weight of 10 %."""
    model = f"gated_rram(g_off = 1 uS, g_on = 20 uS, levels = {levels})"
    found = measure(model, f"retention(wait = 1 s, set = {pulse(1.2, '200 ns', word='3.8 V')})")
    assert (1 - found["retention"], 1 - found["best_retention"]) == pytest.approx((5e-4, 5e-5), rel=0.02)
    assert found["plateaus"] == plateaus
    assert found["kept_after_many"] > 5 * found["kept_after_few"] > 0


@pytest.mark.parametrize("seed", range(8))
def test_a_filament_switches_at_any_speed(measure, seed):
    """Its abrupt switching throws ngspice's iterations far out."""
    random = np.random.default_rng(seed)
    times = {
        "width": f"{10 ** random.uniform(-5, -3):.3g} s",
        "edge": f"{10 ** random.uniform(-7, -2):.3g} s",
    }
    ramps = f"set = {pulse(3.3, word='2.1 V', **times)}, reset = {pulse(-3.3, word='5 V', **times)}"
    temperature = f"generic.temperature={random.choice([-40, 27, 125])}degC"
    found = measure("filament_rram", f"iv_loop({THICK}, {ramps})", temperature)
    assert found["on_off_ratio"] > 20
    assert found["reset_voltage"] < -1 and found["set_voltage"] > 2


def test_mismatch_and_spread_are_drawn_from_the_seed(measure):
    test = f"pulse_train({THICK}, set = {pulse(1.4, word='1.6 V')}, set_pulses = 2)"
    nominal = measure(PCM, test)["g_set"]
    for varied in ("generic.mismatch=20mV", "memory.spread=lognormal(t_set = 20 %)"):
        first, again, other = (measure(PCM, test, varied, f"cell.seed={seed}")["g_set"] for seed in (1, 1, 2))
        assert first == again
        assert min(abs(first / nominal - 1), abs(first / other - 1)) > 1e-3


@pytest.mark.skipif(not shutil.which("ngspice"), reason="needs the ngspice program")
@pytest.mark.parametrize("model", [PCM, "gated_rram", "filament_rram"])
def test_exported_decks_run_in_plain_ngspice(bench, tmp_path, model):
    decks = plan_bench(bench(model, f"pulse_train(set = {pulse(1.2)}, set_pulses = 2)")).decks
    for name, text in deck_files(decks).items():
        (tmp_path / name).write_text(text)
    for deck in decks:
        subprocess.run(["ngspice", "-b", deck.file_name], cwd=tmp_path, check=True, capture_output=True)
        assert (tmp_path / f"{deck.name}.raw").stat().st_size > 1000


@pytest.mark.parametrize(
    ("model", "test", "settings", "message"),
    [
        ("linear", f"pulse_train(set = {pulse(2.5)})", [], "2.5 V on an access transistor"),
        ("linear", f"pulse_train(set = {pulse(1)}, amplitudes = 2 V)", [], "'amplitudes' puts 2 V"),
        ("linear", f"pulse_train(set = {pulse(1)}, amplitudes = -1 V)", [], "sign of the set pulse"),
        ("linear", f"pulse_train(set = {pulse(0)})", [], "cannot be 0 V"),
        ("linear", f"pulse_train({THICK}, set = {pulse(-6)})", [], "made for 5 V"),
        ("linear", f"pulse_train({THICK}, set = {pulse(1)})", [PASSIVE], "no transistor to replace"),
        ("linear", f"pulse_train(set = {pulse(1, word='1 V')})", [PASSIVE], "no word lines"),
        ("linear", f"retention(wait = 1000 s, set = {pulse(1)})", [], "cannot resolve both 5 ns and 1"),
        ("linear", "retention(wait = 1 s, set_pulses = [5, 5])", [], "few below many"),
        ("linear", "read_disturb(voltage = 3 V)", [], "beyond the access transistor's supply"),
        ("gated_rram", f"pulse_train(set = {pulse(2, word='4 V')}, reset = {pulse(-2)})", [], "puts 6 V"),
        ("gated_rram", f"iv_loop(set = {pulse(1)}, reset = {pulse(-1)})", [], "written through its gate"),
    ],
)
def test_what_cannot_be_run_is_refused_with_its_place(bench, model, test, settings, message):
    with pytest.raises(InputError, match=message) as refusal:
        bench(model, test, *settings)
    assert refusal.value.location


def test_a_wait_far_longer_than_the_decay_still_finds_its_rates(measure):
    found = measure("gated_rram(g_off = 1 uS, g_on = 20 uS, t_short = 0.2 ms)", "retention(wait = 1e5 s)")
    assert (1 - found["retention"], 1 - found["best_retention"]) == pytest.approx((5e-3, 5e-4), rel=0.02)


@pytest.mark.parametrize("amplitude", [1.1, 1.2, 1.3])
def test_no_pulse_is_lost_before_a_long_wait(measure, amplitude):
    """The wait makes ngspice's shortest step long, so that it can stop just short of a corner."""
    pulses = f"set = {pulse(amplitude, '20 ns', word='3.8 V')}, set_pulses = [60, 120]"
    assert measure("gated_rram", f"retention(wait = 4.9 s, {pulses})")["kept_after_many"] > 0.1
