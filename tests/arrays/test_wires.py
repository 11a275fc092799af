"""Passive arrays against nodal analysis in SciPy, which shares nothing with the kernels or the decks."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.linalg import spsolve

import cosim
from cosim.calibration.crossbar import calibrate
from cosim.calibration.fast_array import FastArray


def nodal_currents(conductances, volts, wire):
    """A driver one segment before column 0, and a ground one segment after the last row."""
    rows, columns = conductances.shape

    def ladder(count):  # tied down before its first node, and open after its last
        return sparse.diags([[2.0] * (count - 1) + [1.0], -1, -1], [0, 1, -1], (count, count + 1)).tocsc()[
            :, :count
        ]

    cells = sparse.diags(conductances.ravel())
    along_rows = sparse.kron(sparse.eye(rows), ladder(columns)) / wire
    along_columns = sparse.kron(ladder(rows)[::-1, ::-1], sparse.eye(columns)) / wire
    matrix = sparse.bmat([[along_rows + cells, -cells], [-cells, along_columns + cells]], "csc")
    injected = np.zeros(2 * rows * columns)
    injected[: rows * columns : columns] = volts / wire
    return spsolve(matrix, injected)[-columns:] / wire


def passive(quickstart, wire, tile=None):
    resistors = {"oxram.model": "resistor", "oxram.g_max": 1e-4, "array.access": None}
    return cosim.load(quickstart, resistors | {"array.wire": wire, "array.tile": tile})


@settings(max_examples=40)
@given(st.integers(1, 70), st.integers(1, 40), st.sampled_from([0.01, 1, 25, 500]), st.integers(0, 99))
def test_any_shape_and_wire(quickstart, rows, columns, wire, seed):
    random = np.random.default_rng(seed)
    conductances, inputs = random.uniform(1e-6, 1e-4, (rows, columns)), random.random(rows)
    array = FastArray(calibrate(passive(quickstart, wire).blocks["array"]), conductances.shape)
    array.write(conductances / 1e-4)
    expected = nodal_currents(conductances, 0.2 * inputs, wire)
    found = array.read(inputs[np.newaxis])[0] * 0.2 * 1e-4
    assert found == pytest.approx(expected, abs=3e-4 * max(expected.max(), 0.2 * 1e-4))


@settings(max_examples=25)
@given(st.integers(1, 70), st.integers(1, 40), st.sampled_from([0.01, 25, 500, 1e5]), st.integers(0, 99))
def test_a_batch_on_any_shape_and_wire(quickstart, rows, columns, wire, seed):
    random = np.random.default_rng(seed)
    conductances, inputs = random.uniform(1e-6, 1e-4, (rows, columns)), random.random((1000, rows))
    array = FastArray(calibrate(passive(quickstart, wire).blocks["array"]), conductances.shape)
    array.write(conductances / 1e-4)
    expected = nodal_currents(conductances, 0.2 * inputs[-1], wire)
    found = array.read(inputs)[-1] * 0.2 * 1e-4
    assert found == pytest.approx(expected, abs=3e-4 * max(expected.max(), 0.2 * 1e-4))


def test_a_batch_on_very_resistive_wires_is_exact(quickstart):
    random = np.random.default_rng(0)
    conductances, inputs = random.uniform(1e-6, 1e-4, (23, 10)), random.random((1000, 23))
    result = cosim.read_result(passive(quickstart, 2e4, [12, 6]), "array", conductances, inputs)
    assert result.audit.error < 2e-6
    assert result.audit.energy_error < 2e-4
    halves = [nodal_currents(conductances[rows, 6:], 0.2 * inputs[0, rows], 2e4) for rows in np.s_[:12, 12:]]
    assert result.currents[0, 6:] == pytest.approx(sum(halves), rel=1e-5)


@pytest.mark.parametrize("fidelity", ["calibrated", "spice"])
def test_tiles_are_cut_from_index_0_and_summed(quickstart, fidelity):
    random = np.random.default_rng(0)
    conductances, inputs = random.uniform(1e-6, 1e-4, (23, 10)), random.random(23)
    expected = np.zeros(10)
    for top in (0, 9, 18):
        for left in (0, 4, 8):
            tile = conductances[top : top + 9, left : left + 4]
            expected[left : left + 4] += nodal_currents(tile, 0.2 * inputs[top : top + 9], 40)
    found = cosim.read(passive(quickstart, 40, [9, 4]), "array", conductances, inputs, fidelity=fidelity)
    assert found[0] == pytest.approx(expected, rel=2e-4)
    assert found[0] != pytest.approx(nodal_currents(conductances, 0.2 * inputs, 40), rel=0.05)


def test_abstract_is_ohms_law(design_with, operands):
    conductances, inputs = operands(design := design_with(), (9, 4))
    found = cosim.read(design, "array", conductances, inputs, fidelity="abstract")
    assert found == pytest.approx(0.2 * inputs @ conductances, rel=1e-12)


def test_threads_do_not_change_the_answer(design_with):
    random = np.random.default_rng(0)
    conductances, inputs = random.uniform(1e-6, 2e-5, (20, 4)), random.random((120_000, 20))
    one, two = (cosim.read(design_with(), "array", conductances, inputs, jobs=jobs) for jobs in (1, 2))
    assert np.array_equal(one, two)
