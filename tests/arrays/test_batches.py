"""Batches, which are solved by shooting, against single reads and ngspice."""

import numpy as np
import pytest

import cosim
from cosim.calibration.fast_array import FastArray
from cosim.kernels import batch
from cosim.kernels.batch import transfer

VECTORS = 1000  # a batch on any tile


def sparse_and_dense(random, rows):
    return random.random((VECTORS, rows)) * (
        random.random((VECTORS, rows)) < random.random((VECTORS, 1)) ** 2
    )


def shot(array, inputs):
    """Which vectors shooting answers."""
    bands = [np.zeros((len(inputs), array.shape[1]), np.float32)] * len(array.memory.tile_currents)
    return np.isfinite(array._read_together(inputs.astype(np.float32), bands))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"array__read": -0.3},
        {"array__read": 0.5, "oxram__g_max": 1e-4},
        {"array__sense": "tia", "tia__feedback": 2e4},
    ],
    ids=str,
)
def test_a_batch_keeps_the_bound(design_with, converged, read_error, settings):
    random, answered = np.random.default_rng(0), []
    for _ in range(16):
        shape, wire = tuple(random.integers(1, [200, 40])), 10 ** random.uniform(-2, 2)
        tile = random.choice([50, 1000], 2).tolist()
        design = design_with("amplifier tia {\n}", array__wire=wire, array__tile=tile, **settings)
        array = FastArray(calibration := cosim.calibrate(design)["array"], shape)
        array.write(0.05 + 0.95 * random.random(shape) ** random.uniform(0.2, 5, shape[1]))
        inputs, strict = sparse_and_dense(random, shape[0]), converged(array)
        expected = np.concatenate([strict.read(vector[np.newaxis]) for vector in inputs[:100]])
        assert (
            read_error(array.read(inputs)[:100], expected, calibration.floor / abs(calibration.amperes))
            < 2.1e-4
        )
        array.energy = 0
        array.read(np.tile(inputs[:100], (10, 1)))
        assert array.energy / strict.energy == pytest.approx(10, rel=1e-3)
        answered.append(shot(array, inputs).mean())
    assert np.median(answered) > 0.9


@pytest.mark.parametrize(("wire", "shoots"), [(0, True), (20, True), (2e4, False)])
def test_the_audit_sees_the_very_numbers_that_a_batch_returns(design_with, wire, shoots):
    design, random = design_with(array__wire=wire), np.random.default_rng(1)
    conductances, inputs = random.uniform(1e-6, 2e-5, (30, 6)), sparse_and_dense(random, 30)
    result = cosim.read_result(design, "array", conductances, inputs)
    assert result.passed
    assert all((result.currents == read.modelled).all(axis=1).any() for read in result.audit.reads)
    array = FastArray(cosim.calibrate(design)["array"], (30, 6))
    array.write(conductances / 2e-5)
    assert shot(array, inputs).any() == shoots


def test_a_fault_in_shooting_alone_fails_the_audit(design_with, monkeypatch):
    prepare = batch.prepare

    def faulty(*arguments):
        tile = prepare(*arguments)
        return tile._replace(terms=tile.terms * np.float32(1.003))

    monkeypatch.setattr(batch, "prepare", faulty)
    conductances, inputs = np.full((8, 4), 1e-5), np.ones((VECTORS, 8))
    assert cosim.read_result(design_with(), "array", conductances, inputs[:4]).passed
    assert not cosim.read_result(design_with(), "array", conductances, inputs).passed


def test_a_kinked_device_on_an_amplifier_agrees_with_ngspice(design_with, read_error, tmp_path):
    current = "v(a,b)>0 ? 1e-4*(x+1e-3)*sinh(3*v(a,b)) : 2e-5*(x+1e-3)*sinh(5*v(a,b))"
    (model := tmp_path / "cell.sub").write_text(f".subckt cell a b x=1\nB1 a b I={{{current}}}\n.ends\n")
    device = {"oxram__model": model, "oxram__state": "x", "oxram__state_range": [0, 1]}
    design = design_with("amplifier tia {\n}", array__sense="tia", array__wire=200, **device)
    random = np.random.default_rng(2)
    conductances, inputs = random.uniform(1e-6, 2e-5, (20, 5)), sparse_and_dense(random, 20)
    array = FastArray(calibration := cosim.calibrate(design)["array"], (20, 5))
    array.write(conductances / 2e-5)
    assert calibration.selected.forward_groups
    assert shot(array, inputs).all()
    exact = cosim.read(design, "array", conductances, inputs[:20], fidelity="spice")
    assert read_error(array.read(inputs)[:20] * calibration.amperes, exact, calibration.floor) < 1e-3


def test_each_tiles_transfer_matrix_is_found_once(design_with, monkeypatch):
    design = design_with(oxram__model="resistor", array__access=None, array__wire=1e4, array__tile=[16, 16])
    array, found = FastArray(cosim.calibrate(design)["array"], (80, 80)), []
    solve = transfer.driven_currents
    monkeypatch.setattr(transfer, "driven_currents", lambda *tile: found.append(tile) or solve(*tile))
    random = np.random.default_rng(0)
    array.write(random.uniform(0.5, 1, (80, 80)))
    for _ in range(2):
        array.twin().read(random.random((VECTORS, 80)))
    assert len(found) == 25
