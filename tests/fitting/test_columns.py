"""Each column of numbers is used rightly, listed as not used, or refused."""

import numpy as np
import pytest

import cosim

TIMES = np.geomspace(1, 1e3, 12)
CELLS = np.outer([10, 12, 14], TIMES**-0.05)  # uS
COUNTS = np.arange(0, 101, 5)
RAMP = 2 + 0.18 * COUNTS  # uS


@pytest.mark.parametrize("header", ["Pulses applied", "# of pulses", "NumPulses"])
def test_counts_of_pulses(saved, header):
    fit = cosim.fit("pulses", saved(f"{header},G (uS)", COUNTS, RAMP), table=True)
    assert fit.parameters["set_step"] == pytest.approx(0.18e-6)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("Hours", 3600), ("Days", 86400), ("Bake time hrs", 3600), ("TimeHours", 3600), ("TIME (MIN)", 60)],
)
def test_units_of_time(saved, header, seconds):
    fit = cosim.fit("retention", saved(f"{header},HRS", TIMES, 1e6 / CELLS[0]))
    assert fit.keys["drift"].start == seconds


@pytest.mark.parametrize(
    ("header", "columns", "options", "unused"),
    [
        (
            "t,A1 (uS),A2 (uS),A3 (uS),Mean (uS),SD (uS)",
            (*CELLS, CELLS.mean(0), CELLS.std(0)),
            {},
            "'SD (uS)'",
        ),
        (
            "t,a (uS),b (kohm),c (kohm)",
            (CELLS[0], *1e3 / CELLS[1:]),
            {"conductance": 2, "resistance": "3,4"},
            "",
        ),
        ("t,G1 (uS),G2 (uS),G3 (uS),R1", (*CELLS, 1e6 / CELLS[0]), {}, "column 5 'R1'"),
        ("t,Voltage,I1,I2,I3", ([0.6] * 12, *0.6e-6 * CELLS), {}, ""),
    ],
)
def test_three_cells_among_other_columns(saved, header, columns, options, unused):
    fit = cosim.fit("retention", saved(header, TIMES, *columns), **options)
    assert fit.points.measured == pytest.approx(CELLS.ravel() * 1e-6)
    assert unused in (listed := fit.assumptions[-1].partition("not used: ")[2])
    assert bool(listed) == bool(unused)


@pytest.mark.parametrize("header", ["Sample", "Memristor"])
def test_cells_that_take_turns(saved, header):
    columns = np.tile([7, 3, 5], 12), np.repeat(TIMES, 3), CELLS.T.ravel()
    fit = cosim.fit("retention", saved(f"{header},t,G (uS)", *columns))
    assert fit.points.measured == pytest.approx(CELLS.ravel() * 1e-6)


@pytest.mark.parametrize(
    ("kind", "header", "columns", "option", "value"),
    [
        ("pulses", "x,G (uS)", (COUNTS, RAMP), "pulse", "x"),
        ("pulses", "V,I (uA)", ([0.6] * 21, RAMP), "read", 0.6),
        ("retention", "Stunden,G (uS)", (TIMES, CELLS[0]), "unit", "h"),
        ("retention", "t,a (uS),b (kohm)", (TIMES, CELLS[0], 100 + 0 * TIMES), "conductance", 2),
    ],
)
def test_a_doubtful_column_is_refused_with_the_option_that_settles_it(
    saved, kind, header, columns, option, value
):
    path = saved(header, *columns)
    with pytest.raises(cosim.InputError, match=f"--{option}"):
        cosim.fit(kind, path)
    assert cosim.fit(kind, path, **{option: value}).passed
