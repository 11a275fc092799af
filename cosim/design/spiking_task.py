"""The keys of a `train` block that only a spiking network takes."""

from dataclasses import dataclass
from typing import Any

from cosim.design.block import key
from cosim.design.images import DATASETS, SIDE, OnImages
from cosim.design.kinds import Choice, Count, ListOf, Maybe

_DATASET = OnImages.declared()["dataset"]
_BIT = Count(at_least=0, at_most=1)


@dataclass(frozen=True, kw_only=True)
class SpikingTask(OnImages):
    dataset: Any = key(Maybe(_DATASET.kind), f"{_DATASET.meaning} Only a `pattern` needs none.", None)
    images: int | None = key(
        Maybe(Count(at_most=1000)),
        "Spiking: learn only this many training images, drawn by the seed from each class in turn.",
        None,
    )
    pattern: tuple[tuple[int, ...], ...] | None = key(
        Maybe(ListOf(ListOf(_BIT, 1, SIDE), 1, SIDE)),
        "Spiking: learn this one image, as rows of 0 and 1.",
        None,
    )
    repeats: int = key(
        Count(at_most=1000),
        "Spiking: how often each of `images`, or the `pattern`, is shown for a score.",
        20,
    )
    intruders: str | None = key(
        Maybe(Choice(DATASETS)),
        "Spiking: another dataset, whose test images should make no neuron fire.",
        None,
    )

    def _validate(self) -> None:
        super()._validate()
        if not self.pattern:
            if not self.dataset:
                raise self.error("", "'dataset' is required")
            return
        if len({len(row) for row in self.pattern}) > 1:
            raise self.error("pattern", "the rows of 'pattern' must be equally long")
        if not any(map(any, self.pattern)):
            raise self.error("pattern", "'pattern' has no 1, so nothing would spike")
        self._refuse(("dataset", "images", "intruders"), "a 'pattern'")

    def _refuse(self, names: tuple[str, ...], reason: str) -> None:
        for name in names:
            if getattr(self, name) != self.declared()[name].default:
                raise self.error(name, f"'{name}' does not go with {reason}")
