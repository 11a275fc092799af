"""filament_rram and resistor against their equations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cosim.design.device import built_in_models
from cosim.models import load_device
from cosim.models.process import Size, process_text

GAP = "v(x1.node_state0)"


def built_in(name, **parameters):
    return load_device(built_in_models()[name], parameters, (), ())


def test_resistor(currents):
    model = built_in("resistor")
    assert (model.states[0].low, model.states[0].high) == (0, 1)
    for conductance in (0, 1.23456789012e-9, 1):
        assert_allclose(
            currents(model, [-2, 0.1], conductance), [[-2 * conductance, 0.1 * conductance]] * 3, rtol=1e-12
        )


def test_filament_current_and_window(currents):
    model, volts = built_in("filament_rram"), np.array([0.1, -0.5, 1])
    conductances = []
    for gap in (model.states[0].high, model.states[0].low):
        found = currents(model, volts, gap)
        assert_allclose(found, [1e-3 * np.exp(-gap / 0.25) * np.sinh(volts / 0.25)] * 3)
        conductances.append(found[0][0] / 0.1)
    assert conductances[0] < 0.7e-6 and conductances[1] > 1e-3


@pytest.mark.parametrize("gap", [0.8, 1.5])
def test_filament_rate(spice, gap):
    model = built_in("filament_rram", rth=0)
    circuit = f"v1 a 0 0\nx1 a 0 {model.name} pinned=1\nvpin x1.node_state0 0 {gap}"
    result = spice(model.dynamic, circuit, "dc v1 -1.5 1.5 0.5", "i(vpin)")
    field, thermal = (16 - 0.8 * gap**3) * result.scale / 12e-9, 8.617333e-5 * 300.15
    rate = -10e9 * np.exp(-0.6 / thermal) * np.sinh(0.25e-9 * field / thermal) * (np.abs(field) > 1.4e9)
    assert_allclose(result["i(vpin)"], rate, rtol=1e-5)


def test_reads_leave_the_filament_alone(spice):
    model = built_in("filament_rram")
    result = spice(model.dynamic, f".temp 125\nv1 a 0 1\nx1 a 0 {model.name} state0=1", "tran 1 100", GAP)
    assert_allclose(result[GAP], 1)


@pytest.mark.parametrize("celsius", [-40, 125])
@pytest.mark.parametrize("method", ["gear", "trap"])
def test_filament_cycles_through_a_transistor(spice, celsius, method):
    """Three cycles of SET, which the word line's voltage limits, and RESET."""
    model = built_in("filament_rram")

    def source(line, levels):
        steps = (f"{k}.1u 0 {k}.11u {level} {k}.6u {level} {k}.61u 0" for k, level in enumerate(levels))
        return f"v{line} {line} 0 pwl(0 0 {' '.join(steps)})"

    circuit = [
        process_text(None, "tt", {}, [Size("nfet_thick", 12e-6, 0.5e-6)]),
        source("bit", [3.3, 0] * 3),
        source("source", [0, 3.3] * 3),
        source("word", [1.8, 4.5, 1.95, 4.5, 2.1, 4.5]),
        f".temp {celsius}\nx1 bit drain {model.name} state0=2.1",
        "xaccess drain word source 0 nfet_thick w=12u l=0.5u",
    ]
    result = spice(
        model.dynamic, "\n".join(circuit), "tran 10n 6u", GAP, options=f"method={method} reltol=1e-4 trtol=1"
    )
    gaps = np.interp(np.arange(6) * 1e-6 + 0.9e-6, result.scale, result[GAP])
    assert gaps[0] > gaps[2] > gaps[4]
    assert np.all(gaps[1::2] > gaps[::2] + 0.2)
    assert result[GAP].min() > 0.19 and result[GAP].max() < 2.21
