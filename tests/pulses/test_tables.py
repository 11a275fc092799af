"""The tables of pulses and waits, against closed forms and ngspice."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import expm

import cosim
from cosim.calibration.grids import drift, grid_points
from cosim.calibration.pulse_runs import CellRuns
from cosim.calibration.write_audit import audit_writes
from cosim.circuits.deck import Deck
from cosim.circuits.parts import process_file
from cosim.circuits.variation import Variant
from cosim.kernels.noise import new_stream
from cosim.kernels.pulses import ENERGY, FIRST, pass_sample, request_pulses, scatter_steps, sense_states
from cosim.locations import shipped
from cosim.models.process import Size
from cosim.networks.pulsed import Watch, new_cells
from cosim.session import Session
from cosim.spice import simulate

NO_WEIGHTS = np.zeros((0, 1), np.float32)


def tables(design, memory="short_term"):
    return cosim.calibrate(design)[f"array-{memory}"]


@pytest.mark.parametrize("seconds", [1e-3, 1, 100])
def test_drift_is_the_matrix_exponential(seconds):
    matrix, points = np.array([[-3, 3], [0, -0.2]]), grid_points((5, 65))
    expected = points @ (expm(matrix * seconds) - np.eye(2)).T
    assert drift(points @ matrix.T, seconds) == pytest.approx(expected, abs=3e-4 * np.abs(expected).max())


def test_retention_and_steps_follow_the_models_equations(pulsed):
    calibration = tables(pulsed())
    assert 1 - calibration.retention == pytest.approx(1 - np.exp(-300e-9 / 100e-6), rel=1e-3)
    assert len(calibration.levels) == 0
    # The drive is quadratic above 0.8 V, so each 5 ns edge adds a ninth of itself.
    x, dose = np.linspace(0.2, 0.8, 4), (40e-9 + 2 * 5e-9 / 9) / 2e-6
    found = [np.interp(x, np.linspace(0, 1, t.shape[2]), t[0, 0, :, FIRST]) for t in calibration.response[:2]]
    bare = [np.log(np.exp(x) + dose) - x, 1 - x - np.log(np.exp(1 - x) + dose)]
    for share in np.divide(found, bare):  # the selector and the gate's resistor divide the pulse a little
        assert 0.93 < share.min() <= share.max() < min(0.99, share.min() + 0.005)


@pytest.mark.long
def test_levels_are_found_where_the_device_has_them(pulsed):
    calibration = tables(pulsed(training__offload="long_term"), "long_term")
    assert calibration.levels * 20 == pytest.approx(np.linspace(0.5, 25, 8), abs=0.05)
    assert 1 - calibration.retention == pytest.approx(0.01 * 300e-9 / 10e-3, rel=0.1)


def test_a_pulses_energy_is_what_its_rails_deliver(pulsed):
    """Against a deck that is written here, in which capacitors add up each line's charge."""
    crossbar = (design := pulsed()).blocks["array"]
    files = process_file(crossbar.process, [Size("nfet_thick", 1e-6, 0.5e-6)])
    text = """* one set pulse
.include process.lib
Vselect select 0 PWL(0 -1.2 5n -1.2 10n 3.8 70n 3.8 75n -1.2)
Vwrite write 0 PWL(0 0 15n 0 20n 1.2 60n 1.2 65n 0)
Vwell well 0 -1.2
X1 write select gate well nfet_thick w=1u l=0.5u
Rhold gate 0 500k
Chold gate 0 5f
Fselect qselect 0 Vselect 1
Fwrite qwrite 0 Vwrite 1
Cselect qselect 0 1p
Cwrite qwrite 0 1p
.ic v(qselect)=0 v(qwrite)=0"""
    assert "Rhold gate 0 500k" in (shipped("netlists") / "cell_gated.sub").read_text()
    solution = simulate(Deck("pulse", text, files, "tran 0.01n 80n 0 0.01n", ("v(qselect)", "v(qwrite)")))
    select = np.diff(np.interp([5e-9, 70e-9, 80e-9], solution.scale, solution["v(qselect)"])) @ [3.8, -1.2]
    write = np.diff(np.interp([15e-9, 60e-9], solution.scale, solution["v(qwrite)"])) @ [1.2]
    assert tables(design).response.set[0, 0, 500, ENERGY] == pytest.approx(
        (select + write) * 1e-12, rel=0.01, abs=0
    )


@pytest.mark.parametrize(
    "model",
    [
        pytest.param("gated_rram", marks=pytest.mark.long),
        "gated_rram(nonlinearity = 3, asymmetry = 2, t_short = 50 us, consolidation = 5)",
    ],
)
def test_a_thousand_pulses_and_waits(pulsed, model):
    """Both states move, through windows of slow decay."""
    calibration = tables(pulsed(cell__model=model, array__audit_pulses=1000))
    cell = new_cells(calibration.response, 1, 1, new_stream(0))
    watch = Watch("test", calibration, cell, np.array([0]), np.zeros((1, 2)))
    random = np.random.default_rng(0)
    for sample in range(1000):
        cell.pulses[:] = random.choice([-3, 0, 0, 0, 0, 2, 3] if sample < 600 else [-3, -2, 0, 0, 0, 2])
        pass_sample(cell)
        sense_states(cell, NO_WEIGHTS)
        watch.note()
    audit = audit_writes([watch.window()], Session())
    assert np.ptp(audit.replays[0].measured) > 0.25
    assert audit.measures["audit_pulses"] >= 1000
    assert audit.measures["audit_write_error"] < 0.01
    assert audit.measures["audit_write_energy_error"] < 0.02


def test_whole_pulses_are_right_on_average_and_lower_the_opposing_cell_first(pulsed):
    response = tables(pulsed()).response
    cells = new_cells(response, 2, 40_000, new_stream(1))
    cells.conductances[:] = response.g_min
    cells.conductances[1, 20_000:] = 0.5
    wanted = 1.3 * response.step / (1 - response.g_min)
    request_pulses(cells, np.ones(40_000, np.float32), np.float32([-wanted]))
    means = cells.pulses.reshape(2, 2, -1).mean(axis=2)
    assert means == pytest.approx(np.array([[1.3, 0], [0, -1.3]]), abs=0.015)
    request_pulses(cells, np.ones(40_000, np.float32), np.float32([-1]))
    assert np.abs(cells.pulses).max() == 4  # as many as fit in the period


def test_cycle_spread_scatters_each_step(pulsed):
    cells = new_cells(tables(pulsed(short_term__cycle_spread=0.3)).response, 2, 20_000, new_stream(1))
    cells.states[..., FIRST], cells.pulses[0] = 0.5, 1
    scatter_steps(cells)
    pass_sample(cells)
    steps = cells.states[0, :, FIRST] - cells.states[1, :, FIRST]
    assert steps.std() / steps.mean() == pytest.approx(0.3, rel=0.04)


@pytest.mark.long
def test_device_spread_reaches_the_steps(pulsed):
    model = "gated_rram(nonlinearity = 0, end_width = 0.2, consolidation = 0, window_decay = 1)"
    response = tables(pulsed(cell__model=model, cell__spread="lognormal(t_write = 20 %)")).response
    assert np.log(response.set[:, 0, 100, FIRST]).std() == pytest.approx(0.2, rel=0.01)


def test_an_abrupt_reset_does_not_count_in_the_controllers_step(pulsed):
    design = pulsed(
        cell__model="pcm",
        cell__g_min=3.3e-6,
        cell__g_max=33e-6,
        array__access="thick_nmos(w = 8 um, l = 0.5 um)",
        array__set="pulse(amplitude = 1.4 V, width = 200 ns, word = 3.3 V)",
        array__reset="pulse(amplitude = 2.5 V, width = 50 ns, word = 3.3 V)",
    )
    response = tables(design).response
    assert 7 < (1 - response.g_min) / response.step < 20  # a bench sets this cell in some 16 pulses


def test_reads_cover_a_spread_of_the_off_state(pulsed):
    nominal, crossbar = tables(pulsed()), pulsed(cell__spread="lognormal(g_off = 20 %)").blocks["array"]
    variants = [replace(nominal.variants[0], runs=CellRuns(crossbar, Variant(at, 2))) for at in range(2)]
    spread = replace(nominal, crossbar=crossbar, variants=variants)
    assert spread.reach == pytest.approx(nominal.reach * (np.exp(-0.2), 1), rel=1e-3)
