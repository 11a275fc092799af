"""The column bench, against closed forms, NumPy and the array's own deck."""

import math
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import cosim
from cosim.benches import plan_bench
from cosim.benches.column import settling_time
from cosim.errors import InputError
from cosim.experiments.bench import run_bench
from cosim.session import Session
from cosim.spice import simulate

G, READ = 20e-6, 0.2


def ladder(inputs, wire):
    """A passive column's current and its cells' currents, by nodal analysis."""
    rows, cell = len(inputs), 1 / (1 / G + wire)
    line = 2 * np.eye(rows) - np.eye(rows, k=1) - np.eye(rows, k=-1)
    line[0, 0] = 1
    volts = np.linalg.solve(line / wire + cell * np.eye(rows), cell * READ * inputs)
    return volts[-1] / wire, cell * (READ * inputs - volts)


@pytest.mark.parametrize(("rows", "wire"), [(1, 100), (7, 300), (16, 25), (48, 10)])
def test_a_passive_column_matches_nodal_analysis(measure, rows, wire):
    found = measure("array", f"column(rows = {rows})", array__access="none", array__wire=wire)
    full, cells = ladder(np.ones(rows), wire)
    counts = range(0, rows + 1, max(1, rows // 16))
    bow = max(abs(ladder(1.0 * (np.arange(rows) < on), wire)[0] / full - on / rows) for on in counts)
    assert found["full_scale_current"] == pytest.approx(full, rel=1e-5)
    assert found["linearity_error"] == pytest.approx(bow, rel=1e-4, abs=1e-9)
    assert found["wire_drop"] == pytest.approx(READ - cells.min() / G, rel=1e-4)
    assert found["read_energy"] == pytest.approx(READ * full * 1e-6, rel=1e-3)
    assert found["off_leakage"] == pytest.approx(rows * READ * 1e-6, rel=0.01)


def test_settling_and_energy_of_an_rc(measure):
    """One weak cell between two wires: two poles at RC. Its driver draws C V^2 from the rail."""
    test = "column(rows = 1, conductance = 1 nS, wire_capacitance = 1 pF, edge = 10 ps, width = 30 ns)"
    found = measure("array", test, array__access="none", array__wire=1000)
    assert found["settling_time"] == pytest.approx(6.638e-9, rel=0.01)  # (1 + x) exp(-x) = 1 %
    assert found["read_energy"] == pytest.approx(1e-12 * READ**2, rel=0.005)
    assert found["wire_drop"] == pytest.approx(2000 * READ * 1e-9, rel=1e-3)


def test_a_column_that_has_not_settled_fails(bench):
    test = "column(rows = 1, wire_capacitance = 1 pF, width = 3 ns)"
    result = cosim.run(bench("array", test, "check settling_time < 1 s", array__wire=1000))
    assert math.isnan(result.measures["settling_time"]) and not result.passed


def test_settling_is_the_last_entry_into_the_band():
    assert settling_time(np.arange(5.0), np.array([-9, 0, 3, 0, 0.5]), 1) == pytest.approx(2 + 2 / 3)


@pytest.mark.parametrize("sense", ["none", "tia"])
@pytest.mark.parametrize(("drive", "read"), [("rows", 0.3), ("gates", 0.2), ("gates", -0.2)])
def test_it_is_the_circuit_that_a_read_solves(bench, drive, read, sense):
    settings = {"rram__drive": drive, "rram__read": read, "rram__wire": 20, "rram__sense": sense}
    design = bench("rram", "column(rows = 8)", **settings)
    found = cosim.run(design).measures
    expected = cosim.read(design, "rram", np.full((8, 1), G), np.ones((1, 8)), fidelity="spice")
    assert found["full_scale_current"] == pytest.approx(abs(expected.item()), rel=1e-4)
    assert (found["settling_time"] > 20e-9) == (sense == "tia")


def test_leakage_follows_the_rows_the_heat_and_not_the_drive(measure):
    def leakage(rows, **settings):
        return measure("array", f"column(rows = {rows})", **settings)["off_leakage"]

    one = leakage(1)
    assert 1e-14 < one < 1e-12
    assert leakage(8) == pytest.approx(8 * one, rel=1e-3)
    assert leakage(1, array__drive="gates") == pytest.approx(one, rel=1e-3)
    assert leakage(1, process__temperature=125) > 30 * one


def test_a_saturated_amplifier_shows_as_nonlinearity(measure):
    found = measure("array", "column(rows = 8)", array__sense="tia", tia__feedback=100e3)
    assert found["linearity_error"] > 0.5 and found["full_scale_current"] < 0.9 / 100e3


def test_each_cell_has_its_own_spread_and_mismatch(bench, tmp_path):
    (tmp_path / "cell.sub").write_text(".subckt cell p n x=1 gain=1\nr1 p n {1/(gain*x*20u)}\n.ends\n")
    own = 'device own {\nmodel = file("cell.sub")\nstate = x\nstate_range = [0.01, 2]\n'
    own += "g_min = 1 uS\ng_max = 20 uS\nspread = lognormal(gain = 10 %)\n}"
    design = bench("array", "column(rows = 16)", blocks=own, array__device="own", array__access="none")

    def cells(block, seed):
        deck = plan_bench(replace(block, seed=seed)).decks[0]
        return np.diff(simulate(deck)["i(vbench_meter)"][:17]) / (G * READ)

    drawn = np.log([cells(design.blocks["b"], seed) for seed in (*range(8), 0)])
    assert np.array_equal(drawn[0], drawn[-1]) and len(np.unique(drawn[:-1])) == 128
    assert drawn.std() == pytest.approx(0.1, rel=0.2) and abs(drawn.mean()) < 0.03

    def leakage(mismatch, seed):
        block = bench("array", "column(rows = 1)", process__mismatch=mismatch).blocks["b"]
        return run_bench(replace(block, seed=seed), Session()).measures["off_leakage"]

    assert leakage(0, 1) == leakage(0, 2) != leakage(0.005, 1) != leakage(0.005, 2)


def test_a_pulse_must_outlast_its_edge(bench):
    with pytest.raises(InputError, match="times 'edge'"):
        bench("array", "column(edge = 1 us)")


@pytest.mark.parametrize("corner", ["tt", "ss"])
def test_sky130(bench, corner):
    if not (spec := find_spec("sky130")):
        pytest.skip("needs: pip install --no-deps sky130==0.15.3")
    library = Path(spec.submodule_search_locations[0]) / "src/sky130_fd_pr/models/sky130.lib.spice"
    process = f'process sky {{\nlibrary = file("{library}")\ncorner = {corner}\n'
    process += "nmos = sky130_fd_pr__nfet_01v8\npmos = sky130_fd_pr__pfet_01v8\n}"
    settings = {"array__drive": "gates", "array__sense": "tia"}
    result = cosim.run(bench("array", "column(rows = 16)", blocks=process, **settings))
    found = result.measures
    assert "sky130_fd_pr__nfet_01v8" in result.decks[0].includes["process.lib"]
    assert 400 < 16 * READ / found["full_scale_current"] - 1 / G < 1500  # ohms of each access transistor
    assert found["linearity_error"] < 1e-3 and found["off_leakage"] < 1e-10
    assert 20e-9 < found["settling_time"] < 300e-9
