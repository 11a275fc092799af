"""A sweep of a key that cannot change its experiment is refused, since it would show a flat line."""

import pytest

from cosim.errors import InputError


def sweep(*lines):
    return "\nsweep study {\n of = training\n" + "".join(f" vary {line}\n" for line in lines) + "}"


@pytest.mark.parametrize("line", ["array.wire = [0 ohm, 1 ohm]", "process.corner = [tt, ss]"])
def test_a_circuit_key_needs_a_circuit(quickstart_text, load_text, line):
    abstract = quickstart_text.replace("train training {", "train training {\n fidelity = abstract")
    abstract = abstract.replace("fidelity = calibrated", "")
    with pytest.raises(InputError, match="no effect at the fidelity 'abstract'"):
        load_text(abstract + sweep(line))
    assert load_text(abstract + sweep(line, "training.fidelity = [abstract, calibrated]")).blocks["study"]


def test_training_applies_no_drift(quickstart_text, load_text):
    with pytest.raises(InputError, match="no effect: only infer ages cells"):
        load_text(quickstart_text + sweep("oxram.drift = [none, power_law(exponent = 0.05)]"))
