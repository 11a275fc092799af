"""The measures of an `infer` block."""

from cosim.design.effects import EFFECTS
from cosim.design.experiment import Measure
from cosim.design.kinds import Number
from cosim.design.train_measures import READS

_AMOUNT = Number(at_least=0)
_SHARE = Number("%", at_least=0, at_most=1)
_ENERGY = Number("J", at_least=0)
_LOSS = Number("%", at_least=-1, at_most=1)

# What a circuit adds. With `gates` it cannot be taken apart.
CIRCUIT_PARTS = {
    "wires": "the wires, with linear cells and no transistors",
    "cells": "the device's curve, the transistors and the amplifiers, with no wires",
    "circuit": "a gate-driven circuit, over that of its input bits",
}

INFERENCE = {
    "accuracy": Measure(_SHARE, "The share of test samples that are classified correctly at `age`."),
    "fresh_accuracy": Measure(_SHARE, "The accuracy before any drift. It needs 2 or more `age_points`."),
    "ideal_accuracy": Measure(_SHARE, "The accuracy of the same network in software."),
    "accuracy_loss": Measure(_LOSS, "`ideal_accuracy` less `accuracy`."),
    "agreement": Measure(_SHARE, "The share of predictions at `age` that are the software's."),
    "test_samples": Measure(_AMOUNT, "The number of test samples that are scored."),
    "cells": Measure(_AMOUNT, "The number of cells that hold the weights."),
    "tiles": Measure(_AMOUNT, "The number of tiles that hold those."),
    "writes_per_cell": Measure(_AMOUNT, "The mean number of attempts that programming took."),
    "saturated_cells": Measure(
        _SHARE, "The greatest share of cells that were held at an end of the device model's range.", True
    ),
    "conversions": Measure(_AMOUNT, "The mean number of readings of a tile's column pair for one sample."),
    "inference_energy": Measure(
        _ENERGY, "The mean energy for one sample at `age`, with the converters'.", True
    ),
    "converter_energy": Measure(_ENERGY, "The part of it that `dac_energy` and `adc_energy` give.", True),
    "infer_seconds": Measure(
        Number("s", at_least=0), "The time of all the scores, without calibration and audit."
    ),
} | {name: measure for name, measure in READS.items() if name.startswith("audit_")}

BUDGET = {
    f"{effect}_loss": Measure(_LOSS, f"With `error_budget`: the `accuracy_loss` of `{effect}` alone.")
    for effect in EFFECTS
} | {
    f"{part}_loss": Measure(_LOSS, f"With `error_budget`: the loss of {meaning}.", True)
    for part, meaning in CIRCUIT_PARTS.items()
}
