"""The energy of a read, against closed forms and whole transients."""

import json
from contextlib import ExitStack

import numpy as np
import pytest
from scipy.integrate import trapezoid

import cosim
from cosim.calibration.audit import capture
from cosim.calibration.fast_array import FastArray
from cosim.networks.arrays import LockStepArray, SpiceArray
from cosim.session import Session

both_fidelities = pytest.mark.parametrize("fidelity", ["calibrated", "spice"])
both_drives = pytest.mark.parametrize("drive", ["rows", "gates"])
RESISTORS = {"oxram__model": "resistor", "array__access": None, "array__wire": 0}


def picojoules(design, conductances, inputs, fidelity):
    result = cosim.read_result(design, "array", conductances, inputs, fidelity=fidelity)
    assert result.passed
    return result.read_energy * 1e12


@both_fidelities
@pytest.mark.parametrize("read", [0.2, -0.3])
def test_resistors_dissipate_v_squared_g(design_with, operands, read, fidelity):
    design = design_with(array__read=read, array__read_time=4e-8, array__tile=[7, 2], **RESISTORS)
    conductances, inputs = operands(design, (20, 5))
    watts = ((read * inputs) ** 2 @ conductances).sum(axis=1).mean()
    assert picojoules(design, conductances, inputs, fidelity) == pytest.approx(watts * 4e4, rel=1e-4)


@both_fidelities
def test_wires_are_in_series(design_with, fidelity):
    design = design_with(**RESISTORS | {"array__wire": 2e4})
    assert picojoules(design, [[1e-5]], [0.5], fidelity) == pytest.approx(0.1**2 / 1.4e5 * 1e5, rel=3e-4)


@both_fidelities
def test_every_tiles_amplifiers_draw_their_supply(design_with, tmp_path, fidelity):
    opamp = ".subckt amp plus minus out vdd vss\nB1 out 0 V={1e4*v(plus,minus)}\nR1 vdd vss 1meg\n.ends\n"
    (model := tmp_path / "amp.sub").write_text(opamp)
    design = design_with(
        "amplifier tia {\n}", array__sense="tia", tia__model=model, array__tile=[4, 2], **RESISTORS
    )
    watts = 24 * 0.2**2 * 1e-5 + 2 * 3 * 1.8**2 / 1e6
    found = picojoules(design, np.full((8, 3), 1e-5), np.ones(8), fidelity)
    assert found == pytest.approx(watts * 1e5, rel=3e-4)


@pytest.mark.parametrize(
    ("drive", "wire", "seconds"), [("rows", 200, 1e-7), ("gates", 1, 1e-7), ("gates", 2000, 1e-8)]
)
def test_a_whole_read_in_a_transient(design_with, operands, flat_circuit, drive, wire, seconds):
    design = design_with(array__drive=drive, array__wire=wire, array__read_time=seconds)
    conductances, inputs = operands(design, (24, 3))
    volts, edge = inputs[0] * (0.2 if drive == "rows" else 1.8), seconds / 200
    drivers = [f"PWL(0 0 {edge} {v} {seconds} {v} {seconds + edge} 0)" for v in volts]
    solution = flat_circuit(conductances, drivers, drive, wire, f"tran {edge} {2 * seconds} 0 {edge}")
    # A driver's rail delivers current while its line is up, and gets nothing back when it falls.
    up = solution.scale <= seconds
    rails = sum(trapezoid(-v * solution[f"i(vin{i})"][up], solution.scale[up]) for i, v in enumerate(volts))
    bit_lines = sum(trapezoid(-0.2 * solution[f"i(vb{j})"], solution.scale) for j in range(3))
    for fidelity in ("calibrated", "spice"):
        found = picojoules(design, conductances, inputs[0], fidelity)
        assert found == pytest.approx((rails + bit_lines) * 1e12, rel=0.02)


@both_drives
def test_the_energy_adds_up_alike_in_every_array(design_with, operands, drive):
    design = design_with(array__drive=drive, array__wire=100, array__tile=[6, 2])
    calibration, (siemens, inputs) = cosim.calibrate(design)["array"], operands(design, (10, 3))
    conductances, common = siemens / 2e-5, (calibration.crossbar, calibration.states, (10, 3), Session(1))
    with ExitStack() as resources:
        arrays = fast, _, _ = (
            FastArray(calibration, (10, 3)),
            SpiceArray(*common),
            LockStepArray(*common, resources),
        )
        for array in arrays:
            array.write(conductances)
            array.read(inputs)
            array.energy = 0
            array.read(inputs[:1])
            array.read(inputs[1:])
    capture(fast, "free of charge", conductances, inputs)
    expected = 3 * picojoules(design, siemens, inputs, "spice")
    assert [array.energy * 1e12 for array in arrays] == pytest.approx([expected] * 3, rel=3e-4)


def test_the_command_reports_it(design_with, command, tmp_path):
    (tmp_path / "g.csv").write_text("1e-5\n")
    (tmp_path / "x.csv").write_text("1\n")
    words = ["read", design_with().path, "array", "--conductances=g.csv", "--inputs=x.csv", "--json"]
    words += ["--set=oxram.model=resistor", "--set=array.access=none"]
    done = command(*words)
    assert json.loads(done.stdout)["read_energy"] * 1e15 == pytest.approx(40, rel=1e-3)
    assert "40 fJ a read" in done.stderr
    assert json.loads(command(*words, "--fidelity=abstract").stdout)["read_energy"] is None
