"""The non-idealities of an array: their keys, and which experiments apply them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from cosim.design.block import Block
from cosim.design.crossbar import Crossbar
from cosim.design.device import Device
from cosim.design.perceptron import Perceptron
from cosim.design.train import Train

# Each effect's keys, of a crossbar or of its device. At their defaults the effect is off.
EFFECTS = {
    "input_bits": ("input_bits",),
    "adc_bits": ("adc_bits",),
    "cell_bits": ("cell_bits", "slices"),
    "programming_error": ("programming_error", "write_attempts", "write_tolerance"),
    "read_noise": ("read_noise",),
    "stuck_cells": ("stuck_low", "stuck_high"),
    "drift": ("drift",),
}
_NOT_IN_TRAINING = {
    "cell_bits": "only infer programs levels; in training, a memory's 'states' gives them",
    "drift": "only infer ages cells; in training, a memory's retention does",
}
_NOT_WITH_PULSES = {"programming_error": "pulses write these cells; a memory's 'cycle_spread' scatters them"}


def _owner(crossbar: Crossbar, key: str) -> Block:
    return crossbar.device if key in Device.declared() else crossbar


def _given(crossbar: Crossbar, effect: str) -> list[str]:
    owners = {key: _owner(crossbar, key) for key in EFFECTS[effect]}
    return [key for key, owner in owners.items() if getattr(owner, key) != owner.key(key).default]


def active(crossbar: Crossbar) -> list[str]:
    """The effects with any key that is not at its default."""
    return [effect for effect in EFFECTS if _given(crossbar, effect)]


def only(crossbar: Crossbar, effects: Iterable[str]) -> Crossbar:
    """With all other effects off."""
    off = {key for effect in EFFECTS.keys() - set(effects) for key in EFFECTS[effect]}

    def defaults(of: type[Block]) -> dict[str, Any]:
        return {key: of.key(key).default for key in off & of.declared().keys()}

    return replace(crossbar, device=replace(crossbar.device, **defaults(Device)), **defaults(Crossbar))


def left_out_of_training(pulsed: bool) -> dict[str, str]:
    """Each effect, with the reason."""
    return _NOT_IN_TRAINING | (_NOT_WITH_PULSES if pulsed else {})


def unapplied(block: Block) -> dict[str, str]:
    """Each `block.key` that is set and that this experiment, or a read of this crossbar, does not apply."""
    subject = getattr(block, "network", None) or getattr(block, "of", block)
    if isinstance(subject, tuple):  # the members of a sweep or a search
        return {key: reason for member in subject for key, reason in unapplied(member).items()}
    crossbar = subject if isinstance(subject, Crossbar) else getattr(subject, "crossbar", None)
    if block.keyword == "infer" or not crossbar:
        return {}
    cases = [(crossbar, dict.fromkeys(EFFECTS, "only infer and a perceptron's training apply it"))]
    if isinstance(block, Train) and isinstance(block.network, Perceptron):
        memories = filter(None, (block.training_memory, block.offload))
        cases = [(each.crossbar_on(crossbar), left_out_of_training(bool(each.device))) for each in memories]
    return {
        f"{_owner(array, key).name}.{key}": reason
        for array, reasons in cases
        for effect, reason in reasons.items()
        for key in _given(array, effect)
    }
