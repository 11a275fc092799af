"""The `train` block."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from cosim.design.block import key
from cosim.design.experiment import Measure
from cosim.design.kinds import SEED, Choice, Count, Maybe, Number, Reference
from cosim.design.memory import Memory
from cosim.design.network import Network
from cosim.design.spiking import Spiking
from cosim.design.spiking_measures import SPIKES, SPIKING_CIRCUIT
from cosim.design.spiking_task import SpikingTask
from cosim.design.train_measures import LEARNING, PULSED_OFFLOAD, PULSED_TRAINING, READS, WRITE_AUDIT

Fidelity = Literal["abstract", "calibrated", "spice"]

FIDELITIES: tuple[Fidelity, ...] = get_args(Fidelity)


@dataclass(frozen=True, kw_only=True)
class Train(SpikingTask):
    """Trains a perceptron by stochastic gradient descent or a spiking network by STDP, and scores it."""

    keyword = "train"
    MEASURES = LEARNING | READS | PULSED_TRAINING | PULSED_OFFLOAD | WRITE_AUDIT | SPIKES | SPIKING_CIRCUIT

    network: Any = key(  # a Perceptron or a Spiking, each with a runner of its own
        Reference(Network), "It has an input for each pixel. A perceptron has an output for each class."
    )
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
    memory: Memory | None = key(
        Maybe(Reference(Memory)),
        "Holds the weights in training. With none, writes are ideal unless the crossbar gives its pulses.",
        None,
    )
    offload: Memory | None = key(
        Maybe(Reference(Memory)),
        "Each scoring copies the weights to this memory, where they decay from one test image to the next. "
        "With none, they are scored as they stand.",
        None,
    )
    hold_from: int = key(Count(at_most=100_000), "The epoch from whose end `held_accuracy` counts.", 3)
    converged_at: float = key(
        Number("%", at_least=0, at_most=1), "The accuracy that `converge_samples` waits for.", 0.7
    )

    @property
    def training_memory(self) -> Memory:
        crossbar = self.network.crossbar
        pulsed = crossbar and crossbar.set and self.fidelity != "abstract"
        return self.memory or Memory(device=crossbar.device if crossbar and pulsed else None)

    def measures(self) -> Mapping[str, Measure]:
        if isinstance(self.network, Spiking):
            reads = {name: READS[name] for name in READS if name.startswith("audit") and "pair" not in name}
            return LEARNING | SPIKES | SPIKING_CIRCUIT | reads
        crossbar = self.network.crossbar
        trains = self.memory.device if self.memory else crossbar and crossbar.set
        offloads = self.offload and self.offload.device
        pulsed = (PULSED_TRAINING if trains else {}) | (PULSED_OFFLOAD if offloads else {})
        return LEARNING | READS | pulsed | (WRITE_AUDIT if pulsed else {})

    def _validate(self) -> None:
        few = self.images or self.pattern
        if self.test_limit is None and not few:
            object.__setattr__(self, "test_limit", self.limit)
        super()._validate()
        network = self.network
        if self.fidelity != "abstract" and not network.crossbar:
            raise self.error(
                "fidelity",
                f"the fidelity '{self.fidelity}' needs a circuit, but {network.title} has no crossbar",
                f"Add 'crossbar = NAME' to {network.title}, or write 'fidelity = abstract'.",
            )
        if not isinstance(network, Spiking):
            self._validate_perceptron()
            return
        self._refuse(("rate", "memory", "offload"), network.title)
        self._refuse(
            ("test_limit",) if few else ("repeats",),
            "these images. A few take 'repeats', and a whole dataset 'test_limit'",
        )
        if self.images and self.images > network.neurons:
            raise self.error(
                "images", f"each of 'images' needs a neuron, and {network.title} has {network.neurons}"
            )

    def _validate_perceptron(self) -> None:
        self._refuse(("images", "pattern", "repeats", "intruders"), self.network.title)
        network, (pixels, classes) = self.network, self.data_shape
        if (network.sizes[0], network.sizes[-1]) != (pixels, classes):
            raise network.error(
                "sizes",
                f"'sizes' must start with {pixels} and end with {classes}, not {list(network.sizes)}",
                f"{self.title} has {pixels} pixels and {classes} classes of {self.dataset}. Its keys "
                "'image_side' and 'classes' make it smaller.",
            )
        for name, memory in (("memory", self.memory), ("offload", self.offload)):
            if memory and memory.device and self.fidelity == "abstract":
                hint = "Use the fidelity 'calibrated', or a memory with typed numbers."
                raise self.error(name, f"{memory.title} names a device, and 'abstract' has no circuit", hint)
        for memory in (self.training_memory, self.offload):
            if memory and network.crossbar:
                memory.crossbar_on(network.crossbar)
        if self.offload and self.offload.init_sigma and self.offload != self.memory:
            raise self.offload.error("init_sigma", "'init_sigma' does nothing in an offload", "Use 'sigma'.")
