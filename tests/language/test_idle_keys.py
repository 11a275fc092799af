"""A sweep of a key that cannot change its experiment is refused, since it would show a flat line."""

import pytest

from cosim.errors import InputError
from cosim.locations import studies


def sweep(*lines):
    return "\nsweep study {\n of = training\n" + "".join(f" vary {line}\n" for line in lines) + "}"


@pytest.mark.parametrize("line", ["array.wire = [0 ohm, 1 ohm]", "process.corner = [tt, ss]"])
def test_a_circuit_key_needs_a_circuit(quickstart_text, load_text, line):
    abstract = quickstart_text.replace("train training {", "train training {\n fidelity = abstract")
    abstract = abstract.replace("fidelity = calibrated", "")
    with pytest.raises(InputError, match="no effect at the fidelity 'abstract'"):
        load_text(abstract + sweep(line))
    assert load_text(abstract + sweep(line, "training.fidelity = [abstract, calibrated]")).blocks["study"]


@pytest.mark.parametrize(
    ("fidelity", "line"),
    [
        ("calibrated", "single.ideal.threshold = [3, 4]"),
        ("abstract", "amplifier.feedback = [1 kohm, 2 kohm]"),
    ],
)
def test_a_spiking_network_uses_its_circuit_or_its_ideal(load_text, fidelity, line):
    text = studies()["munoz_martin"].read_text() + sweep(line).replace("training", "fig6")
    with pytest.raises(InputError, match="has no effect"):
        load_text(text.replace("train fig6 {", f"train fig6 {{\n fidelity = {fidelity}"))


def test_training_applies_no_drift(quickstart_text, load_text):
    with pytest.raises(InputError, match="no effect: only infer ages cells"):
        load_text(quickstart_text + sweep("oxram.drift = [none, power_law(exponent = 0.05)]"))
