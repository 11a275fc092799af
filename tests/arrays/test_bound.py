"""The solver stops within its bound, whatever it guessed or left out on the way."""

import numpy as np
import pytest

import cosim
from cosim.calibration.fast_array import FastArray

HOT = {"process__corner": "ff", "process__temperature": 125, "process__supply": 1.62}


@pytest.mark.parametrize("settings", [{}, HOT, {"array__read": 0.5, "oxram__g_max": 1e-4}], ids=str)
@pytest.mark.parametrize("drive", ["rows", "gates"])
def test_any_shape_wire_and_pattern(design_with, converged, read_error, drive, settings):
    random = np.random.default_rng(0)
    for _ in range(25):
        shape, wire = random.integers(1, [800, 30]), 10 ** random.uniform(-2, 1.5)
        design = design_with(array__drive=drive, array__wire=wire, array__tile=None, **settings)
        array = FastArray(calibration := cosim.calibrate(design)["array"], tuple(shape))
        array.write(0.05 + 0.95 * random.random(shape) ** random.uniform(0.2, 5, shape[1]))
        inputs = random.random((8, shape[0])) < random.random((8, 1)) ** 4
        inputs = inputs if drive == "gates" else inputs * random.random(inputs.shape)
        floor = calibration.floor / calibration.amperes
        assert read_error(array.read(inputs), converged(array).read(inputs), floor) < 2.1e-4


def test_leakage_is_kept_where_it_matters(design_with):
    design = design_with(array__drive="gates", array__tile=None, **HOT)
    conductances, inputs = np.full((400, 1), 1e-6), np.zeros((2, 400))
    inputs[1, 7] = 1
    fast, exact = (
        cosim.read(design, "array", conductances, inputs, fidelity=f) for f in ("calibrated", "spice")
    )
    assert exact[0] > 0.01 * exact[1]
    assert fast == pytest.approx(exact, abs=0.05 * exact[0, 0])
