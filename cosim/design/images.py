"""The keys of an experiment that shows images to a network."""

from dataclasses import dataclass

from cosim.design.block import key
from cosim.design.experiment import Experiment
from cosim.design.kinds import Choice, Count, ListOf

DATASETS = ("mnist", "fashion_mnist", "mnist_sample", "fashion_mnist_sample")
SIDE, CLASSES = 28, 10


@dataclass(frozen=True, kw_only=True)
class OnImages(Experiment):
    dataset: str = key(Choice(DATASETS), "The images. The samples ship with cosim.")
    image_side: int = key(
        Count(at_most=SIDE), "For a small network, shrink each image to this many pixels a side.", SIDE
    )
    classes: tuple[int, ...] = key(
        ListOf(Count(at_least=0, at_most=CLASSES - 1), 2, CLASSES),
        "For a small network, use only the images of these classes, one for each output.",
        tuple(range(CLASSES)),
    )

    @property
    def data_shape(self) -> tuple[int, int]:
        """The values in an image, and the number of classes."""
        return self.image_side**2, len(self.classes)

    def _validate(self) -> None:
        if len(set(self.classes)) < len(self.classes):
            raise self.error("classes", "'classes' names a class twice")
