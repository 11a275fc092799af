"""Which images a spiking network learns, is labelled on and is scored on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cosim.design import Train
from cosim.experiments.images import images_of

FEWEST_INTRUDERS = 200


@dataclass(frozen=True)
class Showing:
    images: np.ndarray  # [image, pixel], bytes
    labels: np.ndarray


@dataclass(frozen=True)
class Task:
    """If there are `few` images, each is its own label, and all three showings are of those images."""

    few: bool
    shape: tuple[int, int]  # of an image
    names: list[str]  # of each label
    training: Showing
    labelling: Showing
    test: Showing
    intruders: np.ndarray | None
    steps: int

    @property
    def pixels(self) -> int:
        return self.shape[0] * self.shape[1]

    def order(self, seed: int) -> Iterator[np.ndarray]:
        """Indices of training images without end, a stretch at a time. A few are shuffled for each epoch."""
        random, indices = np.random.default_rng([seed, 4]), np.arange(len(self.training.images))
        while True:
            yield _shuffled(indices, 1000, random) if self.few else indices


def task_of(block: Train) -> Task:
    random, intruders = np.random.default_rng([block.seed, 3]), None
    if block.pattern:
        shape = len(block.pattern), len(block.pattern[0])
        training, names = (
            Showing(np.array(block.pattern, np.uint8).reshape(1, -1) * 255, np.zeros(1, int)),
            ["pattern"],
        )
    else:
        data = images_of(block)
        training = Showing(_as_bytes(data.train_images), data.train_labels)
        pixels, names = training.images.shape[1], list(data.names)
        side = math.isqrt(pixels)
        shape = (side, side) if side**2 == pixels else (1, pixels)
    if block.images:
        classes = np.arange(block.images) % len(names)
        drawn = _drawn(block, training.labels, classes, random)
        training, names = (
            Showing(training.images[drawn], np.arange(block.images)),
            [names[each] for each in classes],
        )
    few, epoch = bool(block.pattern or block.images), len(training.images)
    steps = min(block.epochs * epoch, block.limit or block.epochs * epoch)
    if few:
        orders = (_shuffled(training.labels, block.repeats, random) for _ in range(2))
        labelling, test = (Showing(training.images[order], order) for order in orders)
    else:
        labelling = Showing(training.images[:steps], training.labels[:steps])
        test = Showing(_as_bytes(data.test_images[: block.test_limit]), data.test_labels[: block.test_limit])
    if block.intruders:
        others = images_of(replace(block, dataset=block.intruders, classes=None)).test_images
        if others.shape[1] != training.images.shape[1]:
            raise block.error(
                "intruders", f"they have {others.shape[1]} pixels, and the dataset's images {pixels}"
            )
        intruders = others[random.permutation(len(others))[: max(FEWEST_INTRUDERS, len(test.images))]]
    return Task(few, shape, names, training, labelling, test, intruders, steps)


def _as_bytes(images: np.ndarray) -> np.ndarray:
    return images if images.dtype == np.uint8 else images.round().astype(np.uint8)


def _shuffled(indices: np.ndarray, rounds: int, random: np.random.Generator) -> np.ndarray:
    return random.permuted(np.tile(indices, (rounds, 1)), axis=1).ravel()


def _drawn(block: Train, labels: np.ndarray, classes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A different image for each entry of `classes`."""
    drawn = np.zeros(len(classes), int)
    for label, count in enumerate(np.bincount(classes)):
        pool = np.flatnonzero(labels == label)
        if len(pool) < count:
            raise block.error(
                "images", f"it needs {count} training images of each class, and one has {len(pool)}"
            )
        drawn[classes == label] = random.choice(pool, count, replace=False)
    return drawn
