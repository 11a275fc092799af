"""The `infer` block."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cosim.design.block import key
from cosim.design.crossbar import Crossbar
from cosim.design.experiment import Measure
from cosim.design.images import OnImages
from cosim.design.infer_measures import BUDGET, INFERENCE
from cosim.design.kinds import SEED, Choice, Count, ListOf, Maybe, Number, Reference, ReferenceOrFile
from cosim.design.perceptron import Perceptron
from cosim.design.train import FIDELITIES, Fidelity, Train

_ENERGY = Number("J", at_least=0, at_most=1)


@dataclass(frozen=True, kw_only=True)
class Infer(OnImages):
    """Programs trained weights into arrays, lets them age, and scores them on the test set."""

    keyword = "infer"
    MEASURES = INFERENCE | BUDGET

    weights: Train | Path = key(
        ReferenceOrFile(Train),
        "A `train` block, which is run first; the `network.npz` that one saved; your own `.npz`; or ONNX.",
    )
    crossbar: Crossbar = key(Reference(Crossbar), "The array that holds each dense or convolutional layer.")
    fidelity: Fidelity = key(Choice(FIDELITIES), Train.key("fidelity").meaning, "calibrated")
    seed: int = key(SEED, "The seed of the cells' errors and of the noise.", 0)
    test_limit: int | None = key(Maybe(Count()), "Score on this many test samples, from the first.", None)
    activation: str | None = key(
        Maybe(Choice(("relu", "sigmoid", "tanh"))), "What follows each hidden layer of your own `.npz`.", None
    )
    input_mean: tuple[float, ...] = key(
        ListOf(Number(), 1, 100_000, single=True),
        "The network is given (sample - input_mean) / input_std. One number, or one for each channel.",
        (0.0,),
    )
    input_std: tuple[float, ...] = key(
        ListOf(Number(above=0), 1, 100_000, single=True), "One number, or one for each channel.", (1.0,)
    )
    bias: str = key(
        Choice(("array", "digital")), "Biases lie in a last row of the array, or are added after it.", "array"
    )
    range_samples: int = key(
        Count(at_most=100_000), "How many training samples set the ranges of inputs and ADCs.", 500
    )
    range_coverage: float = key(
        Number("%", at_least=0.5, at_most=1),
        "The share of their values, zeros aside, that a converter's range holds. Larger ones are clipped.",
        0.9999,
    )
    age: float = key(
        Number("s", at_least=0, at_most=1e12), "The time from programming to the last score.", 0.0
    )
    age_points: int = key(
        Count(at_most=200), "How many scores there are from the drift's start to `age`, on a log scale.", 5
    )
    compensation: str | None = key(
        Maybe(Choice(("drift", "gain"))),
        "Before each score, `drift` rescales each layer by how far its total current has fallen. `gain` fits "
        "each output's gain to the software's answers, which corrects for the circuit too.",
        None,
    )
    error_budget: str = key(
        Choice(("no", "yes")),
        "Whether to run again with each non-ideality alone, and rank their costs.",
        "no",
    )
    dac_energy: float = key(_ENERGY, "The energy to drive one row of a tile once, besides its current.", 0.0)
    adc_energy: float = key(_ENERGY, "The energy to convert one column pair of a tile once.", 0.0)

    @property
    def times(self) -> list[float]:
        """Of each score."""
        drift, steps = self.crossbar.device.drift, self.age_points - 1
        if not drift or self.age <= drift.start:
            return [self.age]
        return [drift.start * (self.age / drift.start) ** (at / steps) for at in range(steps)] + [self.age]

    def measures(self) -> Mapping[str, Measure]:
        return self.MEASURES if self.error_budget == "yes" else INFERENCE

    def _validate(self) -> None:
        super()._validate()
        if isinstance(self.weights, Path) and self.weights.suffix.lower() not in (".onnx", ".npz"):
            hint = "Export the network to ONNX. Formats that hold pickled code are never opened."
            raise self.error("weights", f"'weights' must be .onnx or .npz, not {self.weights.name}", hint)
        if isinstance(self.weights, Train) and not isinstance(self.weights.network, Perceptron):
            raise self.error("weights", f"{self.weights.title} does not train a perceptron")
        if self.activation and not (isinstance(self.weights, Path) and self.weights.suffix.lower() == ".npz"):
            raise self.error("activation", "these weights come with their own activations")
