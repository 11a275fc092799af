"""The `train` block."""

from dataclasses import dataclass
from typing import Literal, get_args

from cosim.design.block import key
from cosim.design.experiment import Experiment, Measure
from cosim.design.kinds import SEED, Choice, Count, Maybe, Number, Reference
from cosim.design.perceptron import Perceptron

Fidelity = Literal["abstract", "calibrated", "spice"]

FIDELITIES: tuple[Fidelity, ...] = get_args(Fidelity)
DATASETS = ("mnist", "fashion_mnist", "mnist_sample", "fashion_mnist_sample")
PIXELS, CLASSES = 784, 10

_AMOUNT = Number(at_least=0)
_ERROR = Number("%", at_least=0)
_SHARE = Number("%", at_least=0, at_most=1)
_MEASURES = {
    "accuracy": Measure(_SHARE, "The share of test images that are classified correctly after training."),
    "samples": Measure(_AMOUNT, "The number of training steps."),
    "test_samples": Measure(_AMOUNT, "The number of test images that are scored."),
    "train_seconds": Measure(
        Number("s", at_least=0),
        "The time of the training steps, without start-up, compilation, calibration, scoring and the audit.",
    ),
    "audit_error": Measure(_ERROR, "The worst error of an audited read.", calibrated_only=True),
    "audit_pair_error": Measure(
        _ERROR, "The worst error of the difference of a column pair.", calibrated_only=True
    ),
    "audit_reads": Measure(_AMOUNT, "The number of reads that ngspice solved.", calibrated_only=True),
    "audit_coverage": Measure(_SHARE, "The share of the cells that the audit covered.", calibrated_only=True),
    "speedup": Measure(_AMOUNT, "ngspice's time for a read over the fast model's.", calibrated_only=True),
}


@dataclass(frozen=True, kw_only=True)
class Train(Experiment):
    """Trains a network by stochastic gradient descent, one sample a step, and scores it on the test set."""

    keyword = "train"
    MEASURES = _MEASURES

    network: Perceptron = key(
        Reference(Perceptron), f"The network. It has {PIXELS} inputs and {CLASSES} outputs."
    )
    dataset: str = key(Choice(DATASETS), "The images. The samples ship with cosim.")
    fidelity: Fidelity = key(
        Choice(FIDELITIES),
        "What computes a read: ideal arithmetic, the fast model that is calibrated in ngspice, or ngspice.",
        "calibrated",
    )
    epochs: int = key(Count(at_most=100_000), "The number of passes over the training set.", 1)
    rate: float = key(Number(above=0, at_most=1000), "The learning rate.", 0.1)
    seed: int = key(SEED, "The seed of every random choice.", 0)
    limit: int | None = key(Maybe(Count()), "Stop after this many training samples in all.", None)
    test_limit: int | None = key(
        Maybe(Count()), "Score on this many test images, from the first. With none, it equals `limit`.", None
    )
    evaluate_every: int | None = key(
        Maybe(Count()), "Score after every so many samples. With none, at the end of each epoch.", None
    )

    def _validate(self) -> None:
        if self.test_limit is None:
            object.__setattr__(self, "test_limit", self.limit)
        network = self.network
        if (network.sizes[0], network.sizes[-1]) != (PIXELS, CLASSES):
            raise network.error(
                "sizes",
                f"'sizes' must start with {PIXELS} and end with {CLASSES}, not {list(network.sizes)}",
                f"{self.title} uses {self.dataset}, which has {PIXELS} pixels and {CLASSES} classes.",
            )
        if self.fidelity != "abstract" and not network.crossbar:
            raise self.error(
                "fidelity",
                f"the fidelity '{self.fidelity}' needs a circuit, but {network.title} has no crossbar",
                f"Add 'crossbar = NAME' to {network.title}, or write 'fidelity = abstract'.",
            )
