"""Validates the points of sweeps and searches without running them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from cosim.design import (
    Amplifier,
    Block,
    Crossbar,
    Design,
    Device,
    Experiment,
    Neuron,
    Process,
    Spiking,
    Sweep,
    Tolerance,
)
from cosim.design.effects import unapplied
from cosim.design.ensemble import Ensemble
from cosim.design.sweep import Axis, Condition
from cosim.errors import InputError
from cosim.language.settings import covers
from cosim.language.variants import Variants

# A larger grid is validated along each axis and at its vertices. Its run still builds every point first.
WHOLE_GRID = 100
WHOLE_AXIS = 32
CIRCUIT_KEYS = ("wire", "access", "sense", "set", "reset", "selector")


def validate_points(design: Design, blocks: Iterable[Experiment] | None = None) -> None:
    """Of the given experiments, or of all."""
    for block in design.experiments if blocks is None else blocks:
        if isinstance(block, Ensemble):
            validate_variants(Variants(design, block))


def validate_variants(variants: Variants) -> None:
    block, compiled = variants.block, set(variants.design.blocks.values())
    _require_effect(variants)
    if isinstance(block, Sweep):
        _validate_sweep(block)
    for condition in _samples(block):
        design = variants.at(condition)
        try:
            for name in variants.changed:
                if isinstance(device := design.blocks.get(name), Device) and device not in compiled:
                    compiled.add(device)
                    device.compile()
            for member, nominal in zip(variants.members(design), block.of, strict=True):
                _validate_seed(block, member, nominal)
            _require_applied(variants.members(design), condition)
        except InputError as error:
            raise variants.blame(error, condition) from None


def _validate_seed(block: Ensemble, member: Experiment, nominal: Experiment) -> None:
    if block.seed is not None and getattr(member, "seed", None) != getattr(nominal, "seed", None):
        message = f"the seed of {member.title} is varied, but 'seed' replaces it"
        raise InputError(message, hint="Use 'trials', or leave out 'seed'.")


def _require_effect(variants: Variants) -> None:
    for name, target in variants.targets.items():
        if target.name.parts[0].text not in variants.needed:
            members = " or ".join(member.title for member in variants.block.of[:10])
            message = f"{variants.block.title}: '{name}' has no effect on {members}"
            raise InputError(message, target.name.at)
    if any(target.endswith(".fidelity") for target in variants.targets):
        return
    fidelities = {getattr(member, "fidelity", None) for member in variants.block.of}
    for name, target in variants.targets.items():
        head, *keys = (part.text for part in target.name.parts)
        block, message = variants.design.blocks.get(head), f"{variants.block.title}: '{name}' has no effect"
        if fidelities == {"abstract"} and _is_circuit_key(block, keys):
            hint = "That has no circuit. Use 'calibrated'."
            raise InputError(f"{message} at the fidelity 'abstract'", target.name.at, hint)
        if "abstract" not in fidelities and isinstance(block, Spiking) and keys[0] == "ideal":
            raise InputError(f"{message} on a circuit", target.name.at, "Use the fidelity 'abstract'.")


def _is_circuit_key(block: Block | None, keys: Sequence[str]) -> bool:
    return isinstance(block, Process | Amplifier | Neuron) or (
        isinstance(block, Crossbar) and keys[0] in CIRCUIT_KEYS
    )


def _require_applied(members: Sequence[Experiment], condition: Condition) -> None:
    first, *others = map(unapplied, members)
    for key, name in product(first, condition):
        if covers(key, name) and all(key in each for each in others):
            raise InputError(f"'{name}' has no effect: {first[key]}")


def _validate_sweep(sweep: Sweep) -> None:
    for check in sweep.checks:
        if not sweep.selects_any(check):
            raise InputError(f"{sweep.title}: '{check.text}' selects no point", check.location)
    searched = [member for member in sweep.of if isinstance(member, Tolerance)]
    for member, axis in product(searched, sweep.axes):
        if any(covers(member.find, target) for target in axis.targets):
            raise InputError(
                f"{sweep.title} varies '{member.find}', which {member.title} finds", axis.location
            )


def _samples(block: Ensemble) -> Iterator[Condition]:
    if isinstance(block, Tolerance):
        yield from ({block.find: end} for end in block.between)
    if not isinstance(block, Sweep):
        return
    axes = [axis.settings() for axis in block.axes]
    first = next(block.conditions())
    for rows in map(_telling, block.axes):
        # The value under test goes last, where an error points.
        others = {name: value for name, value in first.items() if name not in rows[0]}
        yield from ({**others, **row} for row in rows)
    if sum(len(rows) > 1 for rows in axes) > 1:
        small = math.prod(map(len, axes)) <= WHOLE_GRID
        combinations = product(*(axes if small else map(_ends, block.axes)))
        for parts in islice(combinations, WHOLE_GRID):
            yield {name: value for part in parts for name, value in part.items()}


def _telling(axis: Axis) -> list[Condition]:
    """Each value is already valid for its own key. The rest of a design allows an interval of numbers.

    At most it leaves out 0, or fractions. So of many numbers, those and the extremes speak for all.
    """
    rows = axis.settings()
    if len(rows) <= WHOLE_AXIS or axis.targets[1:]:
        return rows
    values = [value for (value,) in axis.rows]
    numbers = sorted((value for value in values if value.is_number), key=lambda value: value.data)
    fractions = [value for value in numbers if value.data % 1]
    zeros = [value for value in numbers if not value.data]
    others = [value for value in values if not value.is_number]
    return [
        {axis.targets[0]: value} for value in (*numbers[:1], *numbers[-1:], *fractions[:1], *zeros, *others)
    ]


def _ends(axis: Axis) -> list[Condition]:
    rows = axis.settings()
    return rows[:: max(1, len(rows) - 1)]
