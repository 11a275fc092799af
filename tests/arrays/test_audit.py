"""No unchecked number: the cache, the range of a calibration, and the audit."""

import json

import numpy as np
import pytest

import cosim


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "calibrations"


def corrupt(folder, kind, field, factor):
    [path] = folder.glob(f"{kind}-*.npz")
    fields = dict(np.load(path))
    np.savez(path, **fields | {field: fields[field] * np.float32(factor)})


def test_a_corrupted_table_fails_the_audit(own_cache, design_with, operands, command):
    design = design_with(training__limit=30, array__tile=[32, 20], goal=0)
    assert cosim.run(design).passed
    corrupt(own_cache, "CellTable", "table", 1.003)

    result = cosim.run(design)
    assert not result.passed
    assert 0.001 < result.measures["audit_error"] < 0.004
    with pytest.raises(cosim.AuditError, match=r"audit_error <= 0\.1 % fails"):
        cosim.read(design, "array", *operands(design, (8, 4)))
    done = command(
        "run", design.path, "--json", "--set=training.limit=30", "--set=array.tile=[32,20]", "--set=goal=0"
    )
    assert done.returncode == 1
    checks = json.loads(done.stdout)["experiments"]["training"]["checks"]
    assert [check["passed"] for check in checks] == [True, False, True]  # accuracy, currents, energy


def test_a_corrupted_state_map_fails_the_audit(own_cache, design_with, operands):
    design = design_with()
    cosim.calibrate(design)
    corrupt(own_cache, "StateMap", "conductances", 1.01)
    assert not cosim.read_result(design, "array", *operands(design, (8, 4))).passed


def test_a_corrupted_amplifier_fails_the_audit(own_cache, design_with, operands):
    design = design_with("amplifier tia {\n}", array__sense="tia")
    cosim.calibrate(design)
    corrupt(own_cache, "AmplifierTable", "corners", [[1], [1], [1.003], [1]])
    assert not cosim.read_result(design, "array", *operands(design, (8, 4))).passed


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"array__drive": "gates", "array__read_time": 1e-9}, ("GateTable", "terms", 1.03)),
        ({"array__sense": "tia"}, ("AmplifierTable", "corners", [[1], [1], [1], [1.03]])),
    ],
    ids=["gates", "amplifier"],
)
def test_a_corrupted_energy_fails_the_audit(own_cache, design_with, operands, settings, fault):
    design = design_with("amplifier tia {\n}", **settings)
    assert cosim.read_result(design, "array", *operands(design, (8, 4))).passed
    corrupt(own_cache, *fault)
    result = cosim.read_result(design, "array", *operands(design, (8, 4)))
    assert not result.passed
    assert [check.text for check in result.audit.failures] == ["audit_energy_error <= 2 %"]
    assert 0.02 < result.audit.measures["audit_energy_error"] < 0.031


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-200], lambda data: data[::-1]])
def test_an_unreadable_entry_is_measured_again(own_cache, design_with, damage):
    before = cosim.calibrate(design_with())["array"]
    for path in own_cache.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert np.array_equal(cosim.calibrate(design_with())["array"].selected.table, before.selected.table)


def test_the_cache_is_used_whatever_the_wires(own_cache, design_with):
    first = cosim.calibrate(design_with())["array"]
    written = {path: path.stat().st_mtime_ns for path in own_cache.iterdir()}
    assert cosim.calibrate(design_with(array__wire=9, array__tile=None))["array"].key == first.key
    assert {path: path.stat().st_mtime_ns for path in own_cache.iterdir()} == written


@pytest.mark.parametrize(
    "change",
    [
        {"array__read": 0.21},
        {"array__access__w": 0.9e-6},
        {"oxram__model__v0": 0.24},
        {"process__corner": "ss"},
        {"process__supply": 1.7},
        {"process__temperature": 60},
    ],
    ids=str,
)
def test_a_changed_input_recalibrates(design_with, change):
    before, after = (cosim.calibrate(design_with(**each))["array"] for each in ({}, change))
    assert after.key != before.key
    assert after.floor != pytest.approx(before.floor, rel=1e-4)


def test_an_edited_model_file_recalibrates(design_with, tmp_path):
    currents = []
    for volts in (0.2, 0.3):
        (model := tmp_path / "cell.sub").write_text(
            f".subckt c a b x=1\nB1 a b I={{x*sinh(v(a,b)/{volts})}}\n.ends\n"
        )
        device = {"oxram__model": model, "oxram__state": "x", "oxram__state_range": [1e-8, 1e-4]}
        design = design_with(array__access=None, array__wire=0, **device)
        currents.append(cosim.read(design, "array", [[1e-5]], [1]).item())
    assert currents == pytest.approx(
        [1e-6 * np.sinh(0.2 / v) / np.sinh(0.1 / v) for v in (0.2, 0.3)], rel=3e-4
    )


def test_conductances_outside_the_window_widen_the_calibration(design_with, read_error):
    conductances, inputs = np.array([[0.9e-6, 9e-5], [5e-5, 1e-5]]), np.eye(2)
    fast, exact = (
        cosim.read(design_with(), "array", conductances, inputs, fidelity=f) for f in ("calibrated", "spice")
    )
    assert read_error(fast, exact) < 1e-3


def test_conductances_that_the_device_cannot_have_are_refused(design_with):
    with pytest.raises(cosim.InputError, match="500 mS"):
        cosim.read(design_with(), "array", [[0.5]], [1])


@pytest.mark.parametrize("drive", ["rows", "gates"])
def test_a_strip_is_as_good_as_the_whole_tile(design_with, operands, drive):
    design = design_with(array__drive=drive, array__wire=100, array__audit_cells=80)
    conductances, inputs = operands(design, (20, 24))
    result = cosim.read_result(design, "array", conductances, inputs[0])
    whole = cosim.read(design, "array", conductances, inputs[0], fidelity="spice")[0]
    assert len({read.columns.start for read in result.audit.reads}) == 3
    assert result.audit.coverage == 0.5
    assert result.audit.energy_error < 2e-3
    for read in result.audit.reads:
        assert read.measured == pytest.approx(whole[read.columns], rel=1e-4)


def test_the_audit_takes_tiles_that_carry_current(design_with):
    inputs = np.zeros((4, 64))
    inputs[:, 40:44] = 1
    result = cosim.read_result(design_with(array__tile=[8, 2]), "array", np.full((64, 2), 1e-5), inputs)
    assert {read.rows.start for read in result.audit.reads} == {40}
