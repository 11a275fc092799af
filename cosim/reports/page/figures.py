"""The figures of a page, within a budget of bytes."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from struct import unpack_from

from cosim.reports.exhibits import Topic
from cosim.reports.saving import Contents

TOPICS: dict[Topic, str] = {
    "waveforms": "Waveforms",
    "sweeps": "Corners, sweeps and Monte Carlo",
    "learning": "Learning",
    "results": "Results",
    "model": "Model against ngspice",
    "audit": "Audit",
}
MEDIA = {"png": "image/png", "svg": "image/svg+xml"}
MOST_BYTES = 15_000_000  # of images. With base64 the page then fits in an email.
SVG_WORTH = 2.5  # An SVG prints sharply, so it is taken at up to this many times the PNG's size.


@dataclass(frozen=True)
class Shown:
    owners: list[str]  # the experiments that drew it
    name: str
    caption: str
    topic: Topic
    width: int
    height: int
    source: str | None  # None where the budget is spent

    @property
    def anchor(self) -> str:
        return f"figure-{self.owners[0]}-{self.name}"


def embedded(contents: Iterable[Contents], only: str | None = None) -> list[Shown]:
    """One that several experiments share, such as a calibration's, is shown once."""
    shown: dict[bytes, Shown] = {}
    room = MOST_BYTES
    for each in contents:
        for plot in each.plots:
            png, svg = plot.images["png"], plot.images["svg"]
            if png not in shown:
                kind = only or ("svg" if len(svg) <= SVG_WORTH * len(png) else "png")
                image, source = plot.images[kind], None
                if len(image) <= room:
                    room -= len(image)
                    source = f"data:{MEDIA[kind]};base64,{b64encode(image).decode()}"
                width, height = unpack_from(">II", png, 16)
                shown[png] = Shown([], plot.name, plot.caption, plot.topic, width, height, source)
            if each.name not in shown[png].owners:
                shown[png].owners.append(each.name)
    return list(shown.values())
