"""Training by pulses."""

import shutil

import numpy as np
import pytest

import cosim
from cosim.locations import cache_folder


def test_it_learns_and_every_audit_passes(pulsed, tmp_path):
    result = cosim.run(pulsed(training__offload="long_term"), out=tmp_path)
    assert result.measures["accuracy"] > 0.9
    assert [verdict.passed for verdict in result.checks] == [True] * 4
    assert [replay.window.label for replay in result.write_audit.replays] == [
        "steps 0 on",
        "steps 70 on",
        "steps 140 on",
        "offload",
    ]
    measures = result.measures
    assert measures["write_energy"] * 200 == pytest.approx(
        measures["pulse_energy"] * measures["pulses"], abs=0
    )
    assert {"write_audit", "training_pulses", "offload_pulses"} <= {
        path.stem for path in tmp_path.rglob("*.png")
    }


def test_ngspice_alone_learns_the_same(pulsed):
    design = pulsed(training__limit=25, training__test_limit=40, training__image_side=3, small__sizes=[9, 2])
    exact, fast = (cosim.run(design, fidelity=name) for name in ("spice", "calibrated"))
    assert np.abs(exact.weights[0]).max() > 0.2
    assert fast.weights[0] == pytest.approx(exact.weights[0], abs=0.03)  # a pulse moves a weight by 0.02
    assert fast.measures["accuracy"] == pytest.approx(exact.measures["accuracy"], abs=0.051)
    for energy in ("read_energy", "write_energy", "inference_energy"):
        assert fast.measures[energy] == pytest.approx(exact.measures[energy], rel=0.02, abs=0)


@pytest.mark.parametrize(("quantity", "measure"), [(0, "audit_write_error"), (2, "audit_write_energy_error")])
def test_a_corrupted_pulse_table_fails_the_audit(pulsed, tmp_path, monkeypatch, quantity, measure):
    cosim.calibrate(design := pulsed())
    (copies := tmp_path / "cache/calibrations").mkdir(parents=True)
    for table in cache_folder().glob("calibrations/*.npz"):
        shutil.copy(table, copies)
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path / "cache"))
    for path in copies.glob("StateTable-*.npz"):
        fields = dict(np.load(path))
        if fields["measured"].shape[2] == 3:
            fields["measured"][..., quantity] *= 1.1
            np.savez(path, **fields)
    assert [verdict.check.measure for verdict in cosim.run(design).checks if not verdict.passed] == [measure]


def test_a_longer_period_forgets_more(pulsed):
    sizes = [
        np.abs(cosim.run(pulsed(short_term__period=period)).weights[0]).mean() for period in (300e-9, 30e-6)
    ]
    assert sizes[1] < sizes[0] / 3


def test_noisy_steps_are_seeded_and_still_audited(pulsed):
    design = pulsed(short_term__cycle_spread=0.5)
    first, again, other = (cosim.run(design, seed=seed) for seed in (1, 1, 2))
    assert first.passed
    assert np.array_equal(first.weights, again.weights) and not np.array_equal(first.weights, other.weights)


def test_a_crossbars_pulses_apply_unless_a_typed_memory_is_named(pulsed):
    assert cosim.run(pulsed(training__memory=None, training__limit=20)).measures["pulses"] > 0
    assert "pulses" not in cosim.run(pulsed(training__memory="ideal", training__limit=20)).measures


def test_an_offload_lands_on_the_devices_levels(pulsed):
    result = cosim.run(
        pulsed(training__memory="ideal", training__offload="long_term", array__audit_pulses=300)
    )
    [replay] = result.write_audit.replays
    assert (
        np.abs(np.linspace(0.5, 25, 8) - 20 * replay.measured[-1]).min() < 0.4 < 20 * replay.measured[-1] - 3
    )


def test_a_two_terminal_device_of_the_users(pulsed, tmp_path):
    (model := tmp_path / "cell.sub").write_text(
        ".subckt cell a b\nB1 a b I={v(a,b)*(25u-24.5u*v(x))}\nC1 x 0 1\n"
        "B2 x 0 I={1e6*(max(v(a,b)-0.6,0)**2*v(x)-max(v(b,a)-0.6,0)**2*(1-v(x)))}\n.ends\n"
    )
    device = {"cell__model": model, "cell__state": "x", "cell__state_range": [0, 1]}
    pulses = {
        f"array__{name}": f"pulse(amplitude = {v} V, width = 40 ns, word = 3.3 V)"
        for name, v in (("set", 1.2), ("reset", -1.2))
    }
    result = cosim.run(pulsed(array__access="thick_nmos(w = 2 um, l = 0.5 um)", **device, **pulses))
    assert result.passed and result.measures["accuracy"] > 0.9
    assert result.measures["retention"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"array__reset": None}, "both 'set' and 'reset'"),
        ({"array__set": None, "array__reset": None}, "the crossbar gives none"),
        ({"short_term__period": 1e-8}, "75 ns that a pulse takes"),
        ({"short_term__sigma": 0.1}, "device 'cell' decides it"),
        ({"ideal__period": 1}, "needs a 'device'"),
        ({"training__fidelity": "abstract"}, "no circuit"),
        ({"array__set__word": 9}, "made for 5 V"),
        ({"cell__model": "pcm"}, "thick_nmos"),
        ({"array__set__amplitude": 0.5}, "does not raise"),
        pytest.param({"array__reset__amplitude": 1.1}, "does not lower", marks=pytest.mark.long),
        ({"training__classes": [1, 1]}, "twice"),
    ],
    ids=str,
)
def test_what_cannot_work_is_refused(pulsed, settings, cause):
    with pytest.raises(cosim.InputError, match=cause):
        cosim.run(pulsed(**settings))


def test_a_thick_access_transistor_is_also_read_through(design_with):
    thin, thick = (
        cosim.read(design_with(array__access=f"{kind}(w = 1 um, l = 0.5 um)"), "array", [[2e-5]], [1]).item()
        for kind in ("nmos", "thick_nmos")
    )
    assert thick < 0.97 * thin


def test_a_write_that_stalls_is_refused(pulsed, tmp_path):
    """The set pulse's step is in proportion to x, so a cell never leaves x = 0."""
    (model := tmp_path / "cell.sub").write_text(
        ".subckt cell a b g\nB1 a b I={v(a,b)*(0.5u+24.5u*v(x))}\nC1 x 0 1\n"
        "B2 x 0 I={1e7*v(x)*(max(v(b,g)-0.8,0)**2-max(v(g,b)-0.8,0)**2*(1-v(x)))}\n.ends\n"
    )
    design = pulsed(cell__model=model, cell__state="x", cell__state_range=[0, 1], training__limit=5)
    with pytest.raises(cosim.InputError, match=r"leaves \d+ cells far below their targets after \d+ pulses"):
        cosim.run(design)
