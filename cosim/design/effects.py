"""The non-idealities of an array: their keys, and which experiments apply them."""

from collections.abc import Iterable, Iterator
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
_NOMINAL_TRANSISTORS = {"mismatch": "only benches draw it; arrays have nominal transistors"}
_NOMINAL_DEVICES = {"spread": "only benches and training by pulses draw it; see 'programming_error'"}
_NO_PULSES = _NOMINAL_DEVICES | dict.fromkeys(("set", "reset"), "infer writes with 'programming_error'")
_NO_AGE = {"drift": "the infer block gives no 'age'"}


def _owner(crossbar: Crossbar, key: str) -> Block:
    return next(each for each in (crossbar, crossbar.device, crossbar.process) if key in each.declared())


def _given(crossbar: Crossbar, effect: str) -> list[str]:
    owners = {key: _owner(crossbar, key) for key in EFFECTS.get(effect, (effect,))}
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
    return {
        f"{_owner(array, key).name}.{key}": reason
        for array, reasons in (_left_out(block, crossbar) if crossbar else ())
        for effect, reason in reasons.items()
        for key in _given(array, effect)
    }


def _left_out(block: Any, crossbar: Crossbar) -> Iterator[tuple[Crossbar, dict[str, str]]]:
    """Each array that the block uses, with the reason for each effect or key that it leaves out there."""
    if isinstance(block, Train) and isinstance(block.network, Perceptron):
        for memory in filter(None, (block.training_memory, block.offload)):
            draws = _NOMINAL_TRANSISTORS | ({} if memory.device else _NOMINAL_DEVICES)
            yield memory.crossbar_on(crossbar), left_out_of_training(bool(memory.device)) | draws
    elif block.keyword == "infer":
        source = block.weights
        pulsed = isinstance(source, Train) and source.training_memory.device == crossbar.device
        ageless = not block.age and "age" not in block.locations
        yield crossbar, _NOMINAL_TRANSISTORS | ({} if pulsed else _NO_PULSES) | (_NO_AGE if ageless else {})
    else:
        draws = {} if block.keyword == "bench" else _NOMINAL_TRANSISTORS | _NOMINAL_DEVICES
        yield crossbar, dict.fromkeys(EFFECTS, "only infer and a perceptron's training apply it") | draws
