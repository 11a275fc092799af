"""1T1R reads against ngspice."""

import numpy as np
import pytest

import cosim

DRIVES = ["rows", "gates"]
AMPLIFIER = "amplifier tia {\n}"
USERS_DEVICES = {
    "steep": "(1e-3+x)*2e-5*sinh(v(a,b)/0.1)",
    "kinked": "v(a,b)>0 ? 1e-4*(x+1e-3)*sinh(3*v(a,b)) : 2e-5*(x+1e-3)*sinh(5*v(a,b))",
    "poole_frenkel": "5e-5*(x+1e-3)*v(a,b)*exp(4*sqrt(abs(v(a,b))+1e-12))",
}


@pytest.mark.parametrize("fidelity", ["calibrated", "spice"])
@pytest.mark.parametrize("drive", DRIVES)
def test_the_circuit_is_the_documented_one(design_with, operands, flat_circuit, read_error, drive, fidelity):
    design = design_with(array__drive=drive, array__wire=200)
    conductances, inputs = operands(design, (19, 5))
    volts = 0.2 if drive == "rows" else 1.8
    solutions = [flat_circuit(conductances, vector * volts, drive, 200, "op") for vector in inputs]
    expected = np.array([[solution[f"i(vs{j})"][0] for j in range(5)] for solution in solutions])
    assert read_error(cosim.read(design, "array", conductances, inputs, fidelity=fidelity), expected) < 3e-4
    assert read_error(0.2 * inputs @ conductances, expected) > 0.1


@pytest.fixture
def against_spice(operands, read_error):
    """The error of all columns against one ngspice solve of the whole array, and the currents."""

    def compare(design, shape):
        conductances, inputs = operands(design, shape)
        fast = cosim.read(design, "array", conductances, inputs)
        exact = cosim.read(design, "array", conductances, inputs, fidelity="spice")
        return read_error(fast, exact, cosim.calibrate(design)["array"].floor), exact

    return compare


@pytest.mark.parametrize(
    ("shape", "wire"), [((1, 1), 0), ((1, 1), 25), ((1, 9), 25), ((33, 7), 0), ((24, 24), 25), ((785, 2), 25)]
)
@pytest.mark.parametrize("drive", DRIVES)
def test_sizes_and_wires(design_with, against_spice, drive, shape, wire):
    assert against_spice(design_with(array__drive=drive, array__wire=wire, array__tile=None), shape)[0] < 1e-3


@pytest.mark.parametrize(
    "settings",
    [
        {"array__read": -0.3},
        {"array__read": 0.5, "oxram__g_max": 1e-4},
        {"process__corner": "ff", "process__temperature": 125, "process__supply": 1.62},
        {"oxram__model": "gated_rram"},
        {"oxram__model": "resistor"},
    ],
    ids=str,
)
@pytest.mark.parametrize("drive", DRIVES)
def test_other_technologies(design_with, against_spice, drive, settings):
    assert against_spice(design_with(array__drive=drive, array__wire=20, **settings), (30, 6))[0] < 1e-3


@pytest.mark.parametrize(
    "array", [{"array__drive": "rows"}, {"array__drive": "gates"}, {"array__access": None}], ids=str
)
@pytest.mark.parametrize("name", USERS_DEVICES)
def test_users_devices_at_half_a_volt(design_with, against_spice, tmp_path, name, array):
    (model := tmp_path / "cell.sub").write_text(
        f".subckt cell a b x=1\nB1 a b I={{{USERS_DEVICES[name]}}}\n.ends\n"
    )
    device = {"oxram__model": model, "oxram__state": "x", "oxram__state_range": [0, 1], "oxram__g_max": 1e-4}
    assert against_spice(design_with(array__read=0.5, array__wire=20, **device, **array), (30, 6))[0] < 1e-3


@pytest.mark.parametrize("read", [0.2, -0.2])
@pytest.mark.parametrize("drive", DRIVES)
def test_an_amplifier_saturates_alike(design_with, against_spice, drive, read):
    design = design_with(
        AMPLIFIER, array__sense="tia", tia__feedback=2e4, array__drive=drive, array__read=read
    )
    error, currents = against_spice(design, (40, 4))
    assert error < 1e-3
    assert 0.7 < np.abs(currents[2]).min() * 2e4 <= np.abs(currents).max() * 2e4 <= 0.9  # at a rail
    assert np.abs(currents[1]).max() * 2e4 < 0.6


@pytest.mark.parametrize("read", [0.2, -0.2])
def test_only_a_saturated_amplifier_gets_a_warning(design_with, read, recwarn):
    design = design_with(AMPLIFIER, array__sense="tia", tia__feedback=2e4, array__read=read)
    cosim.read(design, "array", np.full((8, 2), 20e-6), np.ones(8))  # 0.64 V of the 0.9 V rail
    assert "saturates" not in str([warning.message for warning in recwarn])
    with pytest.warns(UserWarning, match="amplifier 'tia' saturates"):
        cosim.read(design, "array", np.full((16, 2), 20e-6), np.ones(16))


def test_an_amplifiers_gain_and_offset_follow_the_closed_form(design_with, tmp_path):
    opamp = ".subckt amp plus minus out vdd vss\nB1 out 0 V={20*(v(plus)-v(minus)+0.005)}\n.ends\n"
    (model := tmp_path / "amp.sub").write_text(opamp)
    linear = {"oxram__model": "resistor", "array__access": None, "array__wire": 0}
    design = design_with(AMPLIFIER, array__sense="tia", tia__feedback=1e4, tia__model=model, **linear)
    conductances, inputs = np.full((8, 1), 1e-5), np.array([[0.0] * 8, [0.5] * 8])
    sense = (0.2 * inputs @ conductances + 20 * 0.005 / 1e4) / (conductances.sum() + 21 / 1e4)
    expected = -20 * (0.005 - sense) / 1e4
    assert cosim.read(design, "array", conductances, inputs) == pytest.approx(expected, rel=3e-4)


@pytest.mark.parametrize("drive", DRIVES)
def test_inputs_of_zero(design_with, drive):
    result = cosim.read_result(design_with(array__drive=drive), "array", np.full((50, 2), 2e-5), np.zeros(50))
    assert result.passed
    assert np.abs(result.currents).max() < 1e-8


@pytest.mark.parametrize("vectors", [1, 1000])
@pytest.mark.parametrize(("wire", "scale"), [(2000, 1e-3), (100, 1e-3), (100, 1e-6)])
def test_faint_inputs_are_solved_as_closely_as_full_ones(design_with, read_error, wire, scale, vectors):
    design = design_with(oxram__model="resistor", array__access=None, array__wire=wire)
    random = np.random.default_rng(0)
    conductances, inputs = random.uniform(1e-6, 2e-5, (45, 29)), scale * random.random((vectors, 45))
    exact = cosim.read(design, "array", conductances, inputs[:2], fidelity="spice")
    assert read_error(cosim.read(design, "array", conductances, inputs)[:2], exact) < 1e-3
