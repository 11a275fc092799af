"""The manual's circuit: its tables against closed forms, and the fast model against ngspice."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest

import cosim
from cosim.errors import InputError
from cosim.experiments.export import block_decks, export_files
from cosim.experiments.spiking import run_spiking
from cosim.kernels.neurons import RESET, RISE, SET, THRESHOLD
from cosim.networks.spike_trains import SpikeSource
from cosim.networks.spiking import State, look_up
from cosim.networks.spiking_audit import find_window, replay
from cosim.networks.spiking_chip import Chip
from cosim.networks.spiking_comparison import comparison_measures
from cosim.reports.kinds import report_of
from cosim.session import Session


@pytest.fixture(scope="module")
def calibrated(manual):
    return cosim.run(manual("circuit"), "small", jobs=1)


def test_the_audit_replays_reads_and_fires(calibrated):
    found = calibrated.measures
    assert calibrated.passed and len(calibrated.checks) == 8
    assert (found["compared_fires"], found["audit_reads"]) == (3, 6)
    assert 0 < found["fire_time_error"] < 0.01 and 0 < found["conductance_error"] < 0.01
    assert all(plot.draw() for plot in report_of(calibrated).plots())


def test_an_audit_without_a_fire_fails(manual):
    result = cosim.run(manual("circuit", pair__detector=100, small__epochs=1), "small", jobs=1)
    assert not result.passed and result.measures["compared_fires"] == 0
    assert np.isnan(result.measures["fire_time_error"])


def test_an_integrator_that_does_not_empty_is_refused(manual):
    design = manual("circuit", cell__capacitance="550 nF", cell__switch_size=2)
    with pytest.raises(InputError, match="a slot of discharge leaves"):
        cosim.run(design, "small", jobs=1)


def test_the_tables_follow_the_physics(calibrated):
    calibration = calibrated.chip.calibration
    neuron, synapse = calibration.neuron, calibration.synapse
    assert neuron.fitted[THRESHOLD] == pytest.approx(68e-9 * 60e3 * 0.3 * neuron.conductances, rel=0.02)
    # The model's own kinetics, for 100 ns at 1.1 V. The switches take a little of both.
    kelvin = np.sqrt(300.15**2 + 2 * 300.15 * 2.5e6 * 150e-6 * 1.1**2)
    rate = (
        1.5 * 0.5 * (0.02 + np.log(2)) ** (1 / 3) / (2e-6 * np.exp(0.35 * 11604.5 * (1 / kelvin - 1 / 650)))
    )
    assert look_up(neuron.fitted[RISE], 0.5) == pytest.approx(rate * 100e-9, rel=0.15)
    assert 0 < look_up(synapse.fitted[SET], 0.5) < 0.3
    assert look_up(synapse.fitted[RESET], 0.9) == pytest.approx(-0.9, abs=0.01)


@pytest.mark.parametrize(
    ("table", "row", "measure"),
    [("neuron", THRESHOLD, "fire_time_error"), ("synapse", RESET, "conductance_error")],
)
def test_a_wrong_table_fails_a_replay(calibrated, table, row, measure):
    wrong = getattr(calibrated.chip.tables, table).copy()
    wrong[row] *= 0.93
    block = replace(calibrated.chip.block, noise=0.5)
    chip = replace(calibrated.chip, block=block, tables=calibrated.chip.tables._replace(**{table: wrong}))
    state = State(np.array([[0.9] * 6]), np.zeros(1) + 0.02, np.zeros(1))
    window = find_window(chip, "", state, SpikeSource(block, 0).draw(np.full((9, 6), 255)))
    assert comparison_measures([replay(chip, window)])[measure] > 0.02


def test_one_transient_learns_as_the_fast_model_does(manual, tmp_path):
    short = {"small__epochs": 4, "small__repeats": 1, "pair__late": "50 %", "array__wire": "2 ohm"}
    fast, spice = (
        run_spiking(
            manual("circuit", **short, small__fidelity=fidelity).blocks["small"], Session(1, audit=False)
        )
        for fidelity in ("calibrated", "spice")
    )
    found = spice.measures
    assert found["compared_fires"] >= 1 and found["wrong_winners"] == 0 and found["fire_time_error"] < 0.01
    assert spice.weights == pytest.approx(fast.weights, abs=0.01) and not np.array_equal(
        spice.weights, fast.weights
    )
    assert all(plot.draw() for plot in report_of(spice).plots())


def test_wires_lower_the_currents_as_a_ladder_does(manual):
    def current(wire):
        chip = Chip.of(manual("circuit", array__wire=wire).blocks["pair"], 6, False, Session(1)).unloaded()
        network = chip.network(State(np.full((1, 6), 0.5), np.ones(1), np.zeros(1)))
        block = replace(chip.block, activity=1, noise=0, detector=0)
        spikes = SpikeSource(block, 0).draw(np.array([[255, 0, 0, 0, 0, 0]]))
        network.run(spikes._replace(flags=spikes.flags[:1]), learning=False)
        return network.model.flat_currents[0] * 100e-6

    assert 1 / current("200 ohm") - 1 / current("0 ohm") == pytest.approx(12 * 200, rel=0.02)


def test_wires_that_would_swallow_the_pulses_are_refused(manual):
    design = manual("circuit", array__wire="1 kohm")
    with pytest.raises(InputError, match="of a set pulse"):
        cosim.run(design, "small")


def test_the_exported_deck_fires_in_plain_ngspice(manual, tmp_path):
    design = manual(
        "circuit", pair__neurons=1, pair__init="[100 %, 100 %]", small__pattern="[[1, 1, 1, 1, 1, 1]]"
    )
    [deck] = block_decks(design, design.blocks["pair"])
    for name, text in export_files(
        [replace(deck, text=f"{deck.text}\n.measure tran fired when v(out0)=0 rise=1\n")]
    ).items():
        (tmp_path / name).write_text(text)
    done = subprocess.run(
        ["ngspice", "-b", "pair.cir"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    [fired] = [float(line.split("=")[1]) for line in done.stdout.splitlines() if line.startswith("fired")]
    assert fired == pytest.approx(1.05e-3 + 500e-6 * 4.04 / (0.96 * 5.5), rel=0.05)
