import numpy as np
import pytest

import cosim
from cosim.design import Device

TRUTH = {"g_off": 2e-6, "g_on": 40e-6, "t_write": 4e-6, "nonlinearity": 1.5, "asymmetry": 1.4}
TRAINING = """
crossbar array {
  device = pulses
  set    = pulses_set
  reset  = pulses_reset
  audit_pulses = 20
}
memory cells {
  device       = pulses
  cycle_spread = pulses_cycle_spread
}
perceptron digits {
  sizes    = [49, 2]
  crossbar = array
}
train training {
  network    = digits
  dataset    = mnist_sample
  image_side = 7
  classes    = [0, 1]
  memory     = cells
}
"""


@pytest.fixture
def reads(ngspice):
    """The conductance of a bare device after each of some pulses, from a transient."""

    def run(model, start, volts, count, width=100e-9):
        period = width + 40e-9
        ports, read = ("read 0 write", 0.001) if model.gated else ("write 0", 0)
        corners = " ".join(
            f"{n * period + time:.12g} {level}"
            for n in range(count)
            for time, level in ((20e-9, 0), (25e-9, volts), (25e-9 + width, volts), (30e-9 + width, 0))
        )
        circuit = (
            f"vread read 0 {read}\nvwrite write 0 pwl(0 0 {corners})\nx1 {ports} {model.name} state0={start}"
        )
        probe = "i(vread)" if model.gated else "v(x1.node_state0)"
        found = ngspice(model.dynamic, circuit, f"tran 5n {count * period + 20e-9} 0 5n", probe)
        return np.interp(np.arange(count + 1) * period + 10e-9, found.scale, found[probe]) / (-read or 1)

    return run


def model_of(tmp_path, text):
    (path := tmp_path / "truth.cosim").write_text(
        f"device d {{\nmodel = {text}\ng_min = 3 uS\ng_max = 9 uS\n}}"
    )
    return cosim.load(path).get("d", Device).compile()


def sigmoid_ramps(random, noise=0.002):
    """Steps that grow and then shrink, which gated_rram cannot follow."""
    rising = 2e-6 + 18e-6 / (1 + np.exp(-(np.arange(101) - 50) / 16))
    falling = np.linspace(rising[-1], rising[0], 71)
    return [ramp * (1 + noise * random.standard_normal(len(ramp))) for ramp in (rising, falling)]


def test_parameters_come_back_from_noisy_ngspice_ramps(saved, random, reads, tmp_path):
    model = model_of(
        tmp_path, f"gated_rram(t_short = 1e9, {', '.join(f'{k} = {v}' for k, v in TRUTH.items())})"
    )
    ramps = [reads(model, 0, 1.2, 130), reads(model, 1, -1.2, 100)] * 3
    noisy = [ramp * (1 + 0.01 * random.standard_normal(len(ramp))) for ramp in ramps]
    fit = cosim.fit("pulses", saved("", *noisy, separator="\t"))
    assert {name: fit.parameters[name] for name in TRUTH} == pytest.approx(TRUTH, rel=0.03)
    assert (fit.passed, fit.steps) == (True, None)
    cycles = np.concatenate([noisy[0], *(ramp[1:] for ramp in noisy[1:])])
    fit = cosim.fit("pulses", saved("Pulse #,Resistance (kohm)", range(len(cycles)), 1e-3 / cycles))
    assert {name: fit.parameters[name] for name in TRUTH} == pytest.approx(TRUTH, rel=0.03)


@pytest.mark.long
def test_named_parameters_of_a_two_terminal_model(saved, random, reads, own_model, tmp_path):
    model = model_of(tmp_path, f'file("{own_model}", t_write = 2.5 us, g_on = 30 uS)')
    states = [reads(model, 0, 1.6, 60), reads(model, 1, -1.6, 60)]
    cores = [(0.5e-6 + 29.5e-6 * x) * 1.00625 for x in states]
    ramps = [1 / (1 / core + 200) * (1 + 0.01 * random.standard_normal(61)) for core in cores]
    fit = cosim.fit("pulses", saved("set,reset", *ramps), model=own_model, free="t_write,g_on", amplitude=1.6)
    assert [fit.parameters[name] for name in ("t_write", "g_on")] == pytest.approx([2.5e-6, 30e-6], rel=0.03)
    assert fit.passed


def test_a_table_reproduces_in_ngspice_what_no_formula_fits(saved, random, reads, imported, tmp_path):
    fit = cosim.fit("pulses", saved("set (S),reset (S)", *sigmoid_ramps(random)), out=tmp_path)
    assert fit.steps
    model = imported(fit).get("pulses", Device).compile()
    low, high = model.parameters["g_off"], model.parameters["g_on"]
    for ramp, volts in zip(sigmoid_ramps(random, 0), (1.2, -1.2), strict=True):
        found = reads(model, (ramp[0] - low) / (high - low), volts, len(ramp) - 1)
        assert np.abs(found - ramp).max() < 0.02 * np.ptp(ramp)


def test_a_table_trains_by_pulses(saved, random, imported, tmp_path):
    fit = cosim.fit("pulses", saved("", *sigmoid_ramps(random)), table=True, out=tmp_path)
    result = cosim.run(imported(fit, text=TRAINING), jobs=1)
    assert result.passed
    assert result.measures["audit_pulses"] > 0
    assert result.measures["accuracy"] > 0.95


def test_random_steps_are_told_from_read_noise(saved, random):
    def spread(of_steps, of_reads):
        steps = 1e-7 * (1 + of_steps * random.standard_normal((40, 200)))
        ramps = 2e-6 + steps.cumsum(axis=1) + of_reads * random.standard_normal((40, 200))
        return cosim.fit("pulses", saved("", *ramps), table=True).estimates["cycle_spread"]

    assert spread(0.4, 3e-8).value == pytest.approx(0.4, rel=0.1)
    assert spread(0, 3e-8).value < 0.05


def test_ramps_that_stop_short_do_not_show_the_ends(saved, random):
    ramp = np.linspace(10e-6, 14e-6, 80) * (1 + 0.01 * random.standard_normal(80))
    fit = cosim.fit("pulses", saved("n,I (uA)", np.arange(80) * 10, ramp * 0.2e6), read="0.2 V")
    assert "g_on" in fit.undetermined
    assert fit.parameters["set_step"] == pytest.approx(4e-6 / 790, rel=0.06)
    assert "No ramp shows the reset pulse, so what it does is assumed." in fit.assumptions
