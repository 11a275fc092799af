import math
from itertools import product

import numpy as np
import pytest

from cosim.circuits.amplifier import amplifier_files, amplifier_sizes, rails
from cosim.circuits.deck import Deck
from cosim.circuits.parts import heading, process_file
from cosim.circuits.variation import Variation
from cosim.design import GENERIC_CORNERS, Amplifier, Process
from cosim.design.benches.amplifier import AmplifierAc
from cosim.spice import simulate


def solve(amplifier, body, analysis, probes, variation=None):
    process = amplifier.process
    files = process_file(process, amplifier_sizes(amplifier)) | amplifier_files(amplifier, variation)
    text = heading("reference", process, files) + rails(process) + body
    return simulate(Deck("reference", text, files, analysis, tuple(probes)))


def test_meets_its_limits_at_all_corners(measure):
    for corner, supply, temperature in product(GENERIC_CORNERS, (1.62, 1.8, 1.98), (-40, 27, 125)):
        process = Process(corner=corner, supply=supply, temperature=temperature)
        found = measure(Amplifier(process=process), AmplifierAc())
        assert found["phase_margin"] >= 60 and found["gain"] >= 60, process
        assert found["output_error"] < 0.003, process


@pytest.mark.parametrize(("corner", "supply", "temperature"), [("tt", 1.8, 27), ("sf", 1.62, -40)])
def test_works_on_sky130(measure, sky130, corner, supply, temperature):
    process = Process(corner=corner, supply=supply, temperature=temperature, **sky130)
    found = measure(Amplifier(process=process), AmplifierAc())
    assert found["phase_margin"] >= 60 and found["gain"] >= 55 and found["output_error"] < 0.005


def test_power_is_the_sum_of_the_branches(measure):
    """The reference, the tail and the output stage cross both rails. Sourced current comes from vdd alone."""
    expected = (10e-6 + 20e-6 + 700e-6) * 1.8 + 500e-6 * 0.9
    assert measure(Amplifier(), AmplifierAc())["power"] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("capacitance", [50e-12, 100e-12, 400e-12])
def test_phase_margin_predicts_the_overshoot(measure, capacitance):
    """A large column gives the loop a second pole far below any other, so it is of second order."""
    amplifier = Amplifier(feedback_capacitor=0)
    test = AmplifierAc(current=1e-6, column_resistance=1e9, column_capacitance=capacitance)
    margin = math.radians(measure(amplifier, test)["phase_margin"])
    damping = math.sin(margin) / (2 * math.sqrt(math.cos(margin)))
    body = f"X1 in out vdd vss transimpedance\nC1 in 0 {capacitance}\nC2 out 0 1p\nI1 in 0 pwl(0 0 1n 1u)\n"
    out = solve(amplifier, body, "tran 2n 2u", ["v(out)"])["v(out)"]
    overshoot = (out.max() - out[0]) / 1e-3 - 1
    assert overshoot == pytest.approx(math.exp(-math.pi * damping / math.sqrt(1 - damping**2)), abs=0.04)


def test_a_negative_margin_means_oscillation(measure):
    body = (
        "X1 in out vdd vss transimpedance\nC1 in 0 100p\nR1 in 0 10k\nC2 out 0 1p\nI1 in 0 pwl(0 0 1n 1u)\n"
    )
    for compensation, stable in ((0, False), (3e-12, True)):
        amplifier = Amplifier(compensation=compensation, feedback_capacitor=0)
        test = AmplifierAc(current=1e-6, column_capacitance=100e-12)
        assert (measure(amplifier, test)["phase_margin"] > 0) == stable
        waves = solve(amplifier, body, "tran 1n 3u", ["v(out)"])
        assert (np.ptp(waves["v(out)"][waves.scale > 2.5e-6]) < 1e-5) == stable


def test_too_little_compensation_fails(measure):
    assert measure(Amplifier(compensation=0.2e-12), AmplifierAc())["phase_margin"] < 60


def test_a_saturating_feedback_fails(measure):
    found = measure(Amplifier(feedback=5e3), AmplifierAc(current=500e-6))
    assert found["output_error"] > 0.6 and found["gain"] < 20
    assert not found["phase_margin"] >= 60


def test_twenty_converge_from_a_cold_start():
    """Each gives what one amplifier gives when it is swept there gently, saturated or not."""
    amplifier, currents = Amplifier(), np.arange(-10, 10) * 200e-6
    columns = [f"X{k} in{k} out{k} vdd vss transimpedance\nR{k} in{k} 0 1k\n" for k in range(20)]
    body = "".join(f"{columns[k]}I{k} 0 in{k} {current}\n" for k, current in enumerate(currents))
    cold = solve(amplifier, body, "op", [f"v(out{k})" for k in range(20)])
    swept = solve(amplifier, columns[0] + "I0 0 in0 0\n", "dc i0 -2m 2m 10u", ["v(out0)"])
    outputs = np.concatenate(list(cold.vectors.values()))
    assert outputs == pytest.approx(swept["v(out0)"][:-1:20], abs=1e-4)
    assert outputs[8:13] == pytest.approx(-1e3 * currents[8:13], abs=2e-3)
    assert np.abs(outputs).max() < 0.9


def test_offset_follows_pelgroms_law():
    """The pair's mismatch counts in full, and the mirror's by the ratio of their transconductances."""
    amplifier, body = Amplifier(process=Process(mismatch=4e-3)), "X1 0 out out vdd vss opamp\n"
    probes = [f"@m.x1.xcore.{name}.m_m1[gm]" for name in ("xplus", "xmirror")]
    pair_gm, mirror_gm = (gm[0] for gm in solve(amplifier, body, "op", probes).vectors.values())
    expected = 4e-3 * math.sqrt(2 / (80 * 1) + 2 / (16 * 0.5) * (mirror_gm / pair_gm) ** 2)
    offsets = [solve(amplifier, body, "op", ["v(out)"], Variation(seed))["v(out)"][0] for seed in range(150)]
    assert np.std(offsets) == pytest.approx(expected, rel=0.15)


def test_the_bench_applies_the_mismatch_of_its_seed(measure):
    amplifier = Amplifier(process=Process(mismatch=4e-3))
    for seed in (1, 2):
        follower = solve(amplifier, "X1 0 out out vdd vss opamp\n", "op", ["v(out)"], Variation(seed))
        offset = measure(amplifier, AmplifierAc(), seed)["offset"]
        assert offset == pytest.approx(abs(follower["v(out)"][0]), rel=0.01) and offset > 2e-5


def test_decks_run_in_plain_ngspice(run_exported):
    assert run_exported(Amplifier(), AmplifierAc()) >= 2
