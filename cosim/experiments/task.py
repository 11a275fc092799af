"""What an `infer` block asks: its network, its samples, and what the network does with them in software."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cosim.design import Infer
from cosim.experiments.images import label_range, samples_of
from cosim.imported.model import Model, Multiply

VALUES_PER_BATCH = 1_000_000
SEEN_VALUES = 2_000_000  # about the most that each layer keeps to set its ranges


class Task:
    def __init__(self, block: Infer, model: Model) -> None:
        self.block, self.model, self.data = block, model, samples_of(block)
        self.images = self.data.test_images[: block.test_limit]
        self.labels = self.data.test_labels[: block.test_limit]
        self.batch = max(1, VALUES_PER_BATCH // model.widest(self.inputs(self.images[:1])[0]))
        self._require_independent_samples()
        self.ideal = np.concatenate([self.predict(batch) for batch in self.batches(len(self.images))])

    def batches(self, count: int) -> list[slice]:
        return [slice(first, min(first + self.batch, count)) for first in range(0, count, self.batch)]

    def inputs(self, images: np.ndarray) -> np.ndarray:
        """As the network takes them."""
        samples = (images / np.float32(self.data.full_scale)).reshape(-1, *self.data.shape)
        mean, deviation = (self._by_channel(name) for name in ("input_mean", "input_std"))
        return self.model.arranged((samples - mean) / deviation)

    def predict(self, batch: slice, multiply: Multiply | None = None) -> np.ndarray:
        """The class of each of these test samples, or -1 for a label that the data does not have."""
        images, names = self.images[batch], self.data.names
        output = self.model.run(self.inputs(images), multiply).reshape(len(images), -1)
        if output.dtype.kind != "f" and output.shape[1] == 1:
            return self._classes(output[:, 0])
        if not np.isfinite(output.max(axis=1)).all():
            raise self.block.error("weights", f"{self.model.name} gives scores that are not finite")
        outputs = max(2, output.shape[1])
        if outputs < len(names) or (outputs > len(names) and self.block.classes):
            message = f"{self.model.name} tells {outputs} classes apart, but the data has {len(names)}"
            hint = "'classes' lists the label of each output."
            raise self.block.error("weights", f"{message} ({label_range(self.data)})", hint)
        return output.argmax(axis=1) if output.shape[1] > 1 else (output[:, 0] > self._threshold).astype(int)

    @cached_property
    def _threshold(self) -> float:
        return self.model.threshold(self.inputs(self.images[:1])[0])

    def vectors(self, images: np.ndarray, multiply: Multiply | None = None) -> list[np.ndarray]:
        """What each layer is given."""
        given = []

        def note(depth: int, vectors: np.ndarray) -> np.ndarray:
            given.append(vectors)
            return (multiply or self.model.exact)(depth, vectors)

        self.model.run(self.inputs(images), note)
        return given

    @cached_property
    def seen(self) -> list[np.ndarray]:
        """Each layer's vectors for the first training samples. Of very many, a fixed draw is kept."""
        images, random = self.data.train_images[: self.block.range_samples], np.random.default_rng(0)

        def kept(batch: slice) -> Iterator[np.ndarray]:
            for layer, vectors in zip(self.model.layers, self.vectors(images[batch]), strict=True):
                most = 1 + SEEN_VALUES * len(images[batch]) // (len(images) * sum(layer.weights.shape))
                yield vectors if len(vectors) <= most else random.choice(vectors, most, replace=False)

        return [np.vstack(parts) for parts in zip(*map(kept, self.batches(len(images))), strict=True)]

    def _by_channel(self, name: str) -> np.ndarray:
        """A key's values, along the last axis of a sample, or else along the first."""
        values, shape = np.array(getattr(self.block, name), np.float32), self.data.shape
        if len(values) in (1, shape[-1]):
            return values
        if len(values) != shape[0]:
            raise self.block.error(name, f"'{name}' has {len(values)} values, for samples of shape {shape}")
        return values.reshape(-1, *[1] * (len(shape) - 1))

    def _classes(self, labels: np.ndarray) -> np.ndarray:
        """A network's labels are the data's own, or else the numbers of the data's sorted words."""
        numbers = {name: number for number, name in enumerate(self.data.names)}
        if labels.dtype.kind in "iu" and not self.data.names[0].lstrip("-").isdigit():
            return labels
        return np.array([numbers.get(str(label), -1) for label in labels])

    def _require_independent_samples(self) -> None:
        """Exporters write the size of their example batch into the shapes, and those are rewritten."""
        images = self.images[np.arange(3) * (len(self.images) - 1) // 2]
        together, *apart = (
            [*self.vectors(batch), self.model.run(self.inputs(batch)).ravel()]
            for batch in (images, *images[:, np.newaxis])
        )
        for whole, *parts in zip(together, *apart, strict=True):
            joined = np.concatenate(parts)
            if joined.shape != whole.shape or (
                whole.dtype.kind == "f" and np.abs(joined - whole).max() > 1e-3 * np.abs(whole).max()
            ):
                message = f"{self.model.name} mixes the samples of a batch"
                raise self.block.error("weights", message, "Export it with the samples along the first axis.")
