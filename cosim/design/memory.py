"""The `memory` block."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from cosim.design.block import Block, key
from cosim.design.crossbar import Crossbar
from cosim.design.device import Device
from cosim.design.kinds import Choice, Count, Maybe, Number, Reference
from cosim.design.units import format_quantity

Sampler = Literal["gaussian", "ford_jha"]
Disturbed = Literal["all", "written"]

DEFAULT_SLOTS, MOST_SLOTS = 16, 1_000_000

_DEVIATION = Number(at_least=0, at_most=100)
_SHARE = Number("%", at_least=0, at_most=1)
_DEVICE_KEYS = ("period", "cycle_spread")


@dataclass(frozen=True, kw_only=True)
class Memory(Block):
    """How weights in [-1, 1] are written and kept: by typed numbers, or a device that ngspice simulates."""

    keyword = "memory"

    sigma: float = key(_DEVIATION, "The noise that each update, or an offload, adds to a weight.", 0.0)
    init_sigma: float = key(
        _DEVIATION, "The noise that is added to the first weights of a training run.", 0.0
    )
    sampler: Sampler = key(
        Choice(get_args(Sampler)),
        "`gaussian`, or `ford_jha`: a Rayleigh size with a random sign, whose deviation is 1.41 sigma.",
        "gaussian",
    )
    noise_on: Disturbed = key(
        Choice(get_args(Disturbed)),
        "Which weights an update disturbs: `all`, or the `written` ones, whose input is not 0.",
        "all",
    )
    states: int | None = key(
        Maybe(Count(at_least=2, at_most=2**20)),
        "The number of levels from -1 to 1, such as 32. An offload takes the nearest. An update takes the "
        "one above or below by chance, so that it is right on average. With none, weights are continuous.",
        None,
    )
    retention: float = key(_SHARE, "The share of a weight that is kept from one sample to the next.", 1.0)
    window: float = key(
        _SHARE, "The width of the window around each level, as a share of the levels' spacing.", 0.0
    )
    window_retention: float | None = key(
        Maybe(_SHARE), "`retention` inside a window. With none, a tenth as much is lost there.", None
    )
    device: Device | None = key(
        Maybe(Reference(Device)),
        "Holds the weights in the crossbar's cells, written by its `set` and `reset` pulses. Retention, "
        "levels and steps then come from ngspice, and none of the keys above may be given.",
        None,
    )
    period: float | None = key(
        Maybe(Number("s", above=0, at_most=1e6)),
        "With `device`: the time from one sample to the next. A cell gets only the pulses that fit in it. "
        f"With none, {DEFAULT_SLOTS} fit.",
        None,
    )
    cycle_spread: float = key(
        Number("%", at_least=0, at_most=10),
        "With `device`: the standard deviation of a pulse's step, as a share of that step.",
        0.0,
    )

    @property
    def retention_in_window(self) -> float:
        return 1 - (1 - self.retention) / 10 if self.window_retention is None else self.window_retention

    def crossbar_on(self, crossbar: Crossbar) -> Crossbar:
        """The crossbar with this memory's device in its cells."""
        if not self.device:
            return crossbar
        if not crossbar.set:
            hint = f"Add 'set = pulse(...)' and 'reset = pulse(...)' to {crossbar.title}."
            raise self.error("device", "a device is written by pulses, but the crossbar gives none", hint)
        if self.period and not 1 <= self.period / crossbar.pulse_slot * (1 + 1e-9) <= MOST_SLOTS:
            slot = format_quantity(crossbar.pulse_slot, "s")
            raise self.error(
                "period", f"'period' must be 1 to {MOST_SLOTS:,} times the {slot} that a pulse takes"
            )
        return replace(crossbar, device=self.device)

    def period_on(self, crossbar: Crossbar) -> float:
        return self.period or DEFAULT_SLOTS * crossbar.pulse_slot

    def _validate(self) -> None:
        given = [
            name for name, declared in self.declared().items() if getattr(self, name) != declared.default
        ]
        for name in given:
            if self.device and name not in ("device", *_DEVICE_KEYS):
                hint = "Set the model's parameters, the device's 'spread' or this memory's 'cycle_spread'."
                raise self.error(
                    name, f"'{name}' cannot be typed, because {self.device.title} decides it", hint
                )
            if not self.device and name in _DEVICE_KEYS:
                raise self.error(name, f"'{name}' needs a 'device'")
        if self.window and not self.states:
            raise self.error("window", "a 'window' lies around each level, so it needs 'states'")
        if self.window_retention is not None and not self.window:
            raise self.error(
                "window_retention", "'window_retention' needs a 'window'", "Add 'window = 50 %'."
            )
