"""The `spiking` block."""

from dataclasses import dataclass
from typing import Literal, get_args

from cosim.design.block import Record, key
from cosim.design.crossbar import Crossbar
from cosim.design.kinds import Choice, Count, ListOf, Maybe, Number, Part, Reference
from cosim.design.network import Network
from cosim.design.neuron import Neuron
from cosim.design.pulse import Pulse

Coding = Literal["binary", "rate"]
Discharge = Literal["fires", "images"]

MOST_NEURONS = 25_600
DETECT_SHARE = 0.05  # of a slot, for the detector. The read follows, and then the pulses.
READ_SHARE = 0.8  # of a slot, at most
PULSE_SHARE = 0.02  # of a slot, at most

_SHARE = Number("%", at_least=0, at_most=1)
_SECONDS, _VOLTS = Number("s").show, Number("V").show


@dataclass(frozen=True, kw_only=True)
class Ideal(Record):
    """Synapses and neurons as equations. A weight w is a conductance over that of a fully set cell."""

    keyword = "ideal"

    potentiation: float = key(_SHARE, "The share of 1 - w that a set pulse adds.", 0.47)
    depression: float = key(_SHARE, "The share of w - `off` that a reset pulse removes.", 1.0)
    off: float = key(Number("%", above=0, at_most=0.5), "The weight of a fully reset cell.", 0.01)
    threshold: float = key(
        Number(above=0, at_most=1e9), "The first threshold, in spikes through w = 1.", 12.0
    )
    span: float = key(Number(at_least=1, at_most=1e6), "The highest threshold over the first.", 10.0)
    rise: float = key(_SHARE, "The share of the way to the highest threshold that a fire goes.", 0.005)
    fall: float = key(_SHARE, "The share of the way back to the first that a partial reset goes.", 0.05)


@dataclass(frozen=True, kw_only=True)
class Spiking(Network):
    """Integrate-and-fire neurons that compete for their inputs, and learn by STDP without labels."""

    keyword = "spiking"

    neurons: int = key(
        Count(at_most=MOST_NEURONS), "How many neurons. Each has a synapse for each pixel.", 10
    )
    crossbar: Crossbar | None = key(
        Maybe(Reference(Crossbar)),
        "The synapses and the detector: `drive = gates`, a `read` below ground that lasts `read_time` in "
        "each slot, and `set` and `reset` pulses. Only `abstract` runs without one.",
        None,
    )
    neuron: Neuron | None = key(Maybe(Reference(Neuron)), "Each neuron. It goes with `crossbar`.", None)
    ideal: Ideal = key(Part(Ideal), "What `abstract` uses in place of those two.", Ideal())
    slot: float = key(
        Number("s", at_least=1e-5, at_most=1), "The time from one set of spikes to the next.", 1e-3
    )
    pairs: int = key(Count(at_most=1000), "An image lasts this many pairs of a pattern and a noise slot.", 1)
    coding: Coding = key(
        Choice(get_args(Coding)),
        "In a pattern slot, a pixel above `on_above` spikes with the chance `activity`. With `rate`, that "
        "chance is scaled by the pixel's brightness.",
        "binary",
    )
    on_above: int = key(
        Count(at_least=0, at_most=254), "The brightness, of 255, that is still background.", 20
    )
    activity: float = key(Number("%", above=0, at_most=1), "See `coding`.", 0.87)
    noise: float = key(
        Number("%", at_least=0, at_most=0.5), "Any row's chance to spike in a noise slot.", 0.025
    )
    detector: float = key(
        Number(at_least=0, at_most=1e9),
        "I_REF, in currents of an ideal cell at `g_min`. Neurons integrate only above it.",
        39.5,
    )
    init: tuple[float, float] = key(
        ListOf(_SHARE, 2, 2), "Synapses start uniform between these shares of `g_max`.", (0.75, 0.85)
    )
    homeostasis: Literal["on", "off"] = key(
        Choice(("on", "off")), "Whether a fire raises its neuron's threshold.", "on"
    )
    discharge: Discharge = key(
        Choice(get_args(Discharge)),
        "What empties all integrators: `fires` alone, or also the last slot of each of the `images`.",
        "fires",
    )
    late: float = key(
        _SHARE,
        "A fire in this last share of an image's last read leaves the threshold, to keep it in reach.",
        0.0,
    )
    reset_every: int | None = key(
        Maybe(Count()),
        "With homeostasis, each neuron's device gets a partial reset after every so many training images.",
        None,
    )
    partial_reset: Pulse | None = key(
        Maybe(Part(Pulse)), "That pulse. Its amplitude is from half the supply to all of it.", None
    )

    @property
    def adapts(self) -> bool:
        return self.homeostasis == "on"

    @property
    def hardware(self) -> tuple[Crossbar, Neuron]:
        if not (self.crossbar and self.neuron):
            raise self.error("", "it has no 'crossbar' and 'neuron', so it has no circuit")
        return self.crossbar, self.neuron

    def _validate(self) -> None:
        if self.init[0] > self.init[1]:
            raise self.error("init", "'init' must be [low, high]")
        if bool(self.crossbar) != bool(self.neuron):
            given = "crossbar" if self.crossbar else "neuron"
            raise self.error(given, "a circuit needs both 'crossbar' and 'neuron'")
        if self.crossbar and self.neuron:
            self._validate_array(self.crossbar)
            self._validate_neuron(self.neuron, self.crossbar)

    def _validate_array(self, array: Crossbar) -> None:
        longest_read, longest_pulse = READ_SHARE * self.slot, PULSE_SHARE * self.slot
        model, pulses = array.device.compile(), array.pulses.values()
        needs = {
            "'drive = gates', since spikes come on the word lines": array.drive == "gates",
            "a 'read' below 0 V, which raises the membranes": array.read < 0,
            f"a 'read_time' from {_SECONDS(longest_pulse)} to {_SECONDS(longest_read)}, to fit the slot": (
                longest_pulse <= array.read_time <= longest_read * (1 + 1e-9)
            ),
            "'set' and 'reset' pulses": bool(pulses),
            "pulses above 0 V, since both come on the bit line": all(each.amplitude > 0 for each in pulses),
            f"pulses shorter than {_SECONDS(longest_pulse)}": not pulses or array.pulse_slot <= longest_pulse,
            "no 'sense', since each column ends in a neuron": not array.sense,
            "no 'tile', since each neuron has one whole column": not array.tile,
            "a device with two terminals and one state": not model.gated and len(model.states) == 1,
        }
        for need, met in needs.items():
            if not met:
                raise self.error("crossbar", f"{array.title} must have {need}")

    def _validate_neuron(self, neuron: Neuron, array: Crossbar) -> None:
        supply, pulse, longest = neuron.process.supply, self.partial_reset, PULSE_SHARE * self.slot
        if neuron.process != array.process:
            raise self.error("neuron", f"{neuron.title} and {array.title} must use the same process")
        if len(neuron.device.compile().states) > 1:
            raise self.error("neuron", f"{neuron.title} must have a device with one state")
        if not 2 * neuron.set_width <= neuron.refractory <= longest:
            limits = f"from twice its 'set_width' to {_SECONDS(longest)}"
            raise self.error("neuron", f"{neuron.title} must have a 'refractory' {limits}")
        if self.reset_every and not pulse:
            hint = "Add 'partial_reset = pulse(amplitude = 1.8 V, width = 10 ns)'."
            raise self.error("reset_every", "'reset_every' needs a pulse", hint)
        if pulse and not (
            supply / 2 <= pulse.amplitude <= supply and pulse.width + 2 * pulse.edge <= longest
        ):
            limits = f"{_VOLTS(supply / 2)} to {_VOLTS(supply)}, and shorter than {_SECONDS(longest)}"
            raise self.error("partial_reset", f"'partial_reset' must be from {limits}")
        if pulse and pulse.word:
            raise self.error("partial_reset", "'partial_reset' has a 'word', but a neuron has no word line")
