import numpy as np
import pytest
from openpyxl import Workbook

import cosim
from cosim.design import Device

VOLTS = np.linspace(-0.6, 0.6, 121)
TRUTH = {"i0": 5e-6, "v0": 0.3}
AMPERES = 5e-6 * np.sinh(VOLTS / 0.3)


def noisy(values, random):
    return values * (1 + 0.01 * random.standard_normal(np.shape(values)))


def law(fit):
    return {name: fit.parameters[name] for name in TRUTH}


@pytest.mark.parametrize(
    ("i0", "v0", "reach", "offset"),
    [
        (5e-6, 0.3, 0.6, 0),
        (6e-5, 0.43, 1, -2e-6),
        (1e-11, 0.1, 0.8, 0),
        (2e-2, 1.5, 4, 1e-3),
        (1e-9, 0.5, 5, 0),
    ],
)
def test_parameters_come_back_from_noisy_data(saved, random, i0, v0, reach, offset):
    volts = np.linspace(0, reach, 200)
    fit = cosim.fit("iv", saved("V,I", volts, noisy(i0 * np.sinh(volts / v0), random) + offset))
    assert law(fit) == pytest.approx({"i0": i0, "v0": v0}, rel=0.03)
    assert fit.parameters["offset"] == pytest.approx(offset, abs=0.01 * i0)
    assert fit.passed
    assert 0.003 < fit.error < 0.02


def test_standard_errors_match_the_scatter(saved, random):
    fits = [cosim.fit("iv", saved("V,I", VOLTS, AMPERES + 2e-7 * random.normal(size=121))) for _ in range(12)]
    for name, truth in TRUTH.items():
        scores = [(fit.parameters[name] - truth) / fit.estimates[name].uncertainty for fit in fits]
        assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.7


def test_the_imported_block_reproduces_the_data_in_ngspice(saved, random, imported, ngspice, tmp_path):
    fit = cosim.fit("iv", saved("V,I", VOLTS, noisy(AMPERES, random)), out=tmp_path, name="mine")
    device = imported(fit).get("mine", Device)
    model = device.compile()
    circuit = f"vtop top 0 0.1\nvgap gap 0 0\nx1 top 0 gap {model.name}"
    gaps = ngspice(model.driven, circuit, "dc vgap 0.2 2.2 0.001", "i(vtop)")
    gap = np.interp(-device.g_max * 0.1, gaps["i(vtop)"], gaps.scale)
    sweep = ngspice(model.driven, circuit.replace("gap 0 0", f"gap 0 {gap}"), "dc vtop -.6 .6 .01", "i(vtop)")
    np.testing.assert_allclose(-sweep["i(vtop)"], AMPERES, rtol=0.01, atol=1e-9)


def test_a_straight_line_determines_only_its_conductance(saved, random):
    fit = cosim.fit("iv", saved("V,I", VOLTS, noisy(2e-5 * VOLTS, random)))
    assert fit.undetermined == ["i0", "v0"]
    assert fit.parameters["v0"] is None
    assert fit.parameters["conductance"] == pytest.approx(2e-5, rel=0.01)
    assert "NOT determined by the data: i0, v0" in fit.block


def test_noise_alone_fails(saved, random):
    assert not cosim.fit("iv", saved("V,I", VOLTS, 1e-9 * random.standard_normal(121))).passed


def test_cells_share_the_voltage_scale(saved, random):
    scales = np.geomspace(0.1, 10, 21)
    cells, volts = np.repeat(np.arange(21), 121), np.tile(VOLTS, 21)
    fit = cosim.fit("iv", saved("", cells, noisy(np.outer(scales, AMPERES).ravel(), random), volts))
    assert law(fit) == pytest.approx(TRUTH, rel=0.01)
    assert fit.keys["g_max"] / fit.keys["g_min"] == pytest.approx(100, rel=0.01)


def test_jitter_and_shuffling_do_not_cut_a_sweep(saved, random):
    jittered = np.linspace(0, 0.6, 2000) + 5e-4 * random.standard_normal(2000)
    for volts in (jittered, random.permutation(jittered)):
        assert not cosim.fit("iv", saved("V,I", volts, 5e-6 * np.sinh(volts / 0.3))).points.curves.any()


@pytest.mark.parametrize("limits", [(-12e-6, 12e-6), (-1, 8e-6)])
def test_a_compliance_plateau_is_left_out(saved, random, limits):
    amperes = noisy(AMPERES, random).clip(*limits)
    fit = cosim.fit("iv", saved("V,I", VOLTS, amperes))
    assert law(fit) == pytest.approx(TRUTH, rel=0.03)
    assert f"{np.isin(amperes, limits).sum()} points were left out" in fit.block


def test_a_series_resistance_is_taken_out(saved):
    path = saved("V,I", VOLTS + 5e3 * AMPERES, AMPERES)
    assert law(cosim.fit("iv", path, series="5 kohm")) == pytest.approx(TRUTH, rel=1e-3)
    assert cosim.fit("iv", path).parameters["v0"] > 0.35


def test_a_switching_loop_fails_unless_only_its_reads_are_fitted(saved, tmp_path):
    up = np.linspace(0, 1.2, 61)
    volts = np.r_[up, up[::-1], -up, -up[::-1]]
    low = (np.arange(244) > 45) & (np.arange(244) < 167)
    path = saved("V,I", volts, np.clip(np.where(low, 1e-4, 2e-6) * np.sinh(volts / 0.3), -4e-4, 2e-4))
    failed = cosim.fit("iv", path, out=tmp_path)
    assert (failed.passed, failed.path, list(tmp_path.rglob("*.cosim"))) == (False, None, [])
    assert "--up-to" in failed.failure
    assert cosim.fit("iv", path, up_to=0.4).parameters["v0"] == pytest.approx(0.3, rel=1e-3)


def test_named_parameters_of_a_model_with_an_inner_node(saved, random, own_model):
    core, thermal = np.linspace(-1.5, 1.5, 200), 20 * 0.025865
    amperes = (0.5e-6 + (80e-6 - 0.5e-6) * 0.6) * thermal * np.sinh(core / thermal)
    path = saved("V,I", core + 3000 * amperes, noisy(amperes, random))
    fit = cosim.fit("iv", path, model=own_model, free="g_on,r_lead", held_at=0.6)
    assert [fit.parameters[name] for name in ("g_on", "r_lead")] == pytest.approx([80e-6, 3000], rel=0.03)
    assert fit.audit_error < 1e-4
    assert cosim.fit("iv", path, model=own_model, free="g_on,r_lead,t_write").undetermined == [
        "g_on",
        "t_write",
    ]


@pytest.mark.parametrize(
    ("header", "columns", "options"),
    [
        ("Voltage (mV),Current (uA)", (VOLTS * 1e3, AMPERES * 1e6), {}),
        ("", (AMPERES, VOLTS), {}),
        ("", (VOLTS, AMPERES * 1e6), {"unit": "uA"}),
        (
            "Index,Time,DrainI,DrainV,GateI,GateV",
            (range(121), range(121), AMPERES, VOLTS, VOLTS * 1e-12, [2] * 121),
            {},
        ),
        ("V1,V2,I1", (VOLTS, VOLTS * 0, np.abs(AMPERES)), {}),
        ("V,R (kohm)", (VOLTS[61:], VOLTS[61:] / AMPERES[61:] / 1e3), {}),
        ("V,G", (VOLTS[:60], AMPERES[:60] / VOLTS[:60]), {}),
        ("V,R,I", (VOLTS, [50] * 121, AMPERES), {}),
        ("Vd,Id", (VOLTS, -AMPERES), {}),
        ("V,I,V,I", (VOLTS, AMPERES, VOLTS[:90], AMPERES[:90]), {}),
        ("a,b,c", (VOLTS * 2, AMPERES, VOLTS), {"voltage": "c", "current": 2}),
    ],
)
def test_same_fit_however_the_columns_are_laid_out(saved, header, columns, options):
    assert law(cosim.fit("iv", saved(header, *columns), **options)) == pytest.approx(TRUTH, rel=1e-3)


def test_instrument_exports(tmp_path):
    settings = "SetupTitle, I/V Sweep\r\n" + "TestParameter, Value, -0.6, 0.6, 121\r\n" * 200
    rows = "".join(f"DataValue, {v}, {i}, {-i}\r\n" for v, i in zip(VOLTS, AMPERES, strict=True))
    (tmp_path / "keysight.csv").write_text(f"{settings}DataName, V1, I1, I2\r\n{rows}", newline="")
    book = Workbook()
    for row in [("AI", "AV"), *zip(AMPERES, VOLTS, strict=True)]:
        book.active.append(row)
    book.create_sheet("Settings").append(["Step", 0.01])
    book.save(tmp_path / "keithley.xlsx")
    for name in ("keysight.csv", "keithley.xlsx"):
        assert law(cosim.fit("iv", tmp_path / name)) == pytest.approx(TRUTH, rel=1e-3)
