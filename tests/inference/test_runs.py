"""The `infer` experiment: fidelities, energy, the audit, the budget, sweeps, and its sources of weights."""

import numpy as np
import pytest

import cosim
from cosim.calibration.fast_array import FastArray
from cosim.calibration.probes import probe_values
from cosim.design.effects import unapplied
from cosim.experiments.export import block_decks
from cosim.language import write_design
from cosim.spice import simulate

TRAINING = """
perceptron net {
  sizes    = [12, 6, 4]
  crossbar = array
  init     = 0.8
}
train training {
  network  = net
  dataset  = file("data.npz")
  fidelity = abstract
  epochs   = 3
  rate     = 1
}
"""
REAL = {
    "array__wire": 50,
    "array__tile": [8, 4],
    "array__input_bits": 3,
    "array__adc_bits": 8,
    "cell__programming_error": 0.1,
    "cell__drift": "power_law(exponent = 0.02, spread = 0.005)",
    "age": 1e6,
    "age_points": 2,
}


@pytest.mark.parametrize("drive", ["rows", "gates"])
def test_the_fast_model_agrees_with_ngspice(infer, drive):
    fast, exact = (
        infer(fidelity=name, test_limit=12, array__drive=drive, **REAL) for name in ("calibrated", "spice")
    )
    assert np.array_equal(fast.predictions, exact.predictions)
    assert fast.tables["ageing"]["energy"] == pytest.approx(exact.tables["ageing"]["energy"], rel=0.01, abs=0)
    assert fast.passed
    assert {read.label for read in fast.audit.reads} == {"layer 0 at 1 s", "layer 0 at 1 Ms"}


def test_the_deck_holds_the_aged_cells_and_the_first_sample(design, infer, small):
    settings = {"cell__model": "resistor", "array__access": None, "cell__programming_error": 0.1}
    settings |= {"cell__drift": "power_law(exponent = 0.02)", "age": 1e6, "age_points": 1}
    result, loaded = infer(fidelity="calibrated", **settings), design(**settings)
    [deck] = block_decks(loaded, loaded.blocks["deployed"])
    inputs = np.r_[small[2][300] / result.layers[0].input_range, 1]
    expected = 0.2 * inputs @ result.conductances[0]
    np.testing.assert_allclose(np.abs(probe_values(simulate(deck))[0, :8]), expected, rtol=1e-4)


def test_a_wrong_fast_model_fails_the_audit(infer, monkeypatch):
    write = FastArray.write
    monkeypatch.setattr(FastArray, "write", lambda self, matrix: write(self, matrix * 0.99))
    assert not infer(fidelity="calibrated", test_limit=1).passed


def test_energy_is_ohms_law_and_the_converters(infer, small):
    ideal = {"cell__model": "resistor", "array__access": None, "array__tile": [8, 4], "array__input_bits": 16}
    result = infer(fidelity="calibrated", dac_energy=1e-15, adc_energy=1e-13, **ideal)
    inputs = np.c_[np.minimum(small[2][300:] / result.layers[0].input_range, 1), np.ones(300)]
    joules = ((0.2 * inputs) ** 2 @ result.conductances[0]).sum(axis=1).mean() * 100e-9
    converters = 13 * 2 * 1e-15 + 4 * 2 * 1e-13
    assert result.measures["converter_energy"] == pytest.approx(converters, abs=0)
    assert result.measures["inference_energy"] == pytest.approx(joules + converters, rel=1e-3, abs=0)


def test_a_circuit_holds_only_what_its_device_can(infer):
    assert (
        infer(fidelity="calibrated", cell__g_min=0.7e-6, cell__programming_error=0.2).measures[
            "saturated_cells"
        ]
        > 0.05
    )
    with pytest.raises(cosim.InputError, match=r"after 1 Ms the cells need .* its model gives 6\d\d"):
        infer(fidelity="calibrated", cell__drift="power_law(exponent = 0.2)", age=1e6, age_points=1)


def test_the_budget_is_each_effect_run_alone(infer):
    effects = {
        "stuck_cells": {"cell__stuck_high": 0.2},
        "adc_bits": {"array__adc_bits": 3},
        "read_noise": {"cell__read_noise": 0.01},
    }
    together = {key: value for each in effects.values() for key, value in each.items()}
    result = infer(error_budget="yes", fidelity="calibrated", array__wire=2000, **together)
    alone = {name: infer(**settings) for name, settings in effects.items()}
    alone["cells"] = infer(fidelity="calibrated")
    alone["wires"] = infer(
        fidelity="calibrated", array__wire=2000, cell__model="resistor", array__access=None
    )
    losses = {name: each.measures["accuracy_loss"] for name, each in alone.items()}
    assert {cost.effect: cost.loss for cost in result.budget} == pytest.approx(losses)
    assert [cost.loss for cost in result.budget] == pytest.approx(sorted(losses.values(), reverse=True))
    assert result.measures["wires_loss"] > 0.05
    assert "wires alone" in {read.label for read in result.audit.reads}


def test_sweeps_and_searches_vary_the_keys(design, infer):
    blocks = """
    sweep bits {
      of = deployed
      vary array.adc_bits = [2, 12]
    }
    tolerance lifetime {
      of      = deployed
      find    = deployed.age
      between = [1 s, 10 years]
      trials  = 1
      require accuracy >= 90 %
    }"""
    aged = {"cell__drift": "power_law(exponent = 0.02)", "bias": "digital", "age_points": 1}
    loaded = design(blocks, **aged)
    coarse, fine = (point.runs[0].measures["accuracy"] for point in cosim.run(loaded, "bits", jobs=1).points)
    assert coarse < 0.8 < 0.99 < fine
    limit = cosim.run(loaded, "lifetime", jobs=1).measures["limit"]
    assert (
        infer(age=limit, **aged).measures["accuracy"]
        >= 0.9
        > infer(age=1.05 * limit, **aged).measures["accuracy"]
    )


@pytest.mark.parametrize("drive", ["rows", "gates"])
def test_a_training_run_and_its_saved_network_score_as_they_did(design, infer, drive):
    settings = {
        "array__drive": drive,
        "array__wire": 100,
        "training__fidelity": "calibrated",
        "fidelity": "calibrated",
    }
    trained = cosim.run(design(TRAINING, **settings), "training", out="out", jobs=1)
    for source in ("training", 'file("out/training/network.npz")'):
        result = infer(TRAINING, weights=source, **settings)
        assert result.measures["accuracy"] == trained.measures["accuracy"] > 0.45
        for found, expected in zip(result.conductances, trained.conductances, strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("weights", ["training", 'file("net.npz")'])
def test_a_written_design_loads_back(design, tmp_path, weights):
    loaded = design(TRAINING, weights=weights, **REAL)
    (tmp_path / "again.cosim").write_text(write_design(loaded))
    assert cosim.load(tmp_path / "again.cosim").blocks == loaded.blocks


@pytest.mark.parametrize(
    "layout",
    [
        lambda a, b, c, d: {"fc1.weight": a.T, "fc1.bias": b, "fc2.weight": c.T, "fc2.bias": d},
        lambda a, b, c, d: {f"arr_{at}": each for at, each in enumerate((a, b, c, d))},
        lambda a, b, c, d: {"coefs_0": a, "coefs_1": c, "intercepts_0": b, "intercepts_1": d},
        lambda a, b, c, d: {"b2": d, "W2": c, "W1": a, "b1": b},
        lambda a, b, c, d: {"W9": a, "b9": b[np.newaxis], "W10": c, "b10": d[:, np.newaxis]},
        lambda a, b, c, d: {"out_bias": d, "hidden_bias": b, "hidden_w": a, "out_w": c},
    ],
    ids=["torch", "keras", "sklearn", "shuffled", "rows", "words"],
)
def test_npz_layouts(infer, small, layout):
    a, b, c, d = (np.random.default_rng(1).normal(size=size) for size in ((12, 12), 12, (12, 4), 4))
    np.savez("net.npz", **layout(a, b, c, d))
    expected = (np.tanh((small[2][300:] - 0.5) / 0.3 @ a + b) @ c + d).argmax(axis=1)
    assert np.array_equal(infer(activation="tanh", input_mean=0.5, input_std=0.3).predictions, expected)


class Trap:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"w": np.array([Trap()], object)}, "nothing is unpickled"),
        ({"a": np.ones((12, 5)), "b": np.ones((5, 4))}, "does not say what follows its hidden layers"),
        ({"a": np.ones((12, 5)), "b": np.ones((6, 4))}, "do not give one chain"),
        ({"a": np.ones((12, 12))}, "do not give one chain"),
        ({"a": np.ones((4, 1, 3, 3))}, "not a chain of dense layers"),
        ({"a": np.ones((13, 4))}, "takes 13 values, and a sample has 12"),
        ({"a": np.ones((12, 3))}, "tells 3 classes apart, but the data has 4"),
    ],
)
def test_npz_refusals(infer, tmp_path, arrays, message):
    np.savez("net.npz", **arrays)
    with pytest.raises(cosim.InputError, match=message):
        infer()
    assert not (tmp_path / "unpickled").exists()


@pytest.fixture
def train(design):
    return lambda **settings: cosim.run(design(TRAINING, **settings), "training", jobs=1)


def test_training_with_faint_effects_is_training_without(train):
    faint = train(array__input_bits=20, cell__read_noise=1e-6, cell__programming_error=1e-6)
    np.testing.assert_allclose(faint.weights[0], train().weights[0], atol=1e-3)


def test_a_fine_adc_lets_small_first_weights_grow(train):
    fine, plain = train(net__init=0.01, array__adc_bits=20), train(net__init=0.01)
    for found, expected in zip(fine.weights, plain.weights, strict=True):
        np.testing.assert_allclose(found, expected, atol=0.01)
    assert np.abs(train(net__init=0.01, array__adc_bits=2).weights[0] - plain.weights[0]).max() > 0.1


@pytest.mark.parametrize(
    "setting",
    [
        {"array__input_bits": 1},
        {"cell__read_noise": 1},
        {"cell__programming_error": 1},
        {"cell__stuck_low": 0.8},
        {"cell__stuck_high": 0.8},
    ],
    ids=str,
)
def test_training_feels_each_effect(train, setting):
    spoilt, plain = train(**setting), train()
    assert spoilt.measures["accuracy"] < plain.measures["accuracy"]
    assert np.abs(spoilt.weights[0] - plain.weights[0]).max() > 0.1


def test_training_with_effects_is_audited_and_scoring_leaves_it_alone(train):
    settings = {key: value for key, value in REAL.items() if "__" in key}
    settings |= {"cell__read_noise": 0.05, "training__limit": 150, "training__fidelity": "calibrated"}
    plain, scored = train(**settings), train(training__evaluate_every=40, array__audit_reads=8, **settings)
    assert plain.passed and plain.measures["audit_reads"] == 12
    assert all(map(np.array_equal, plain.weights, scored.weights, strict=True))


def test_an_offload_programs_its_own_cells(design):
    blocks = TRAINING + "memory kept {\n retention = 99.9 %\n}"
    runs = [
        cosim.run(design(blocks, training__offload="kept", cell__programming_error=error), "training")
        for error in (0, 1e-6, 1)
    ]
    plain, faint, spoilt = (run.measures["accuracy"] for run in runs)
    assert plain == faint > spoilt


def test_what_an_experiment_does_not_apply_is_said(design, command):
    loaded = design(TRAINING, array__cell_bits=2, **REAL)
    assert set(unapplied(loaded.blocks["training"])) == {"array.cell_bits", "cell.drift"}
    assert "array.adc_bits" in unapplied(loaded.blocks["array"])
    assert not unapplied(loaded.blocks["deployed"])
    nominal = design(
        process__mismatch=0.003, cell__spread="lognormal(i0 = 5 %)", cell__drift=REAL["cell__drift"]
    )
    assert set(unapplied(nominal.blocks["deployed"])) == {"process.mismatch", "cell.spread", "cell.drift"}
    design(TRAINING)
    done = command("run", "design.cosim", "training", "--set", "array.cell_bits=2")
    assert "Not applied: array.cell_bits" in done.stdout
    with pytest.raises(cosim.InputError, match="only infer programs levels"):
        cosim.check(design(TRAINING + "sweep flat {\n of = training\n vary array.cell_bits = [2, 3]\n}"))
