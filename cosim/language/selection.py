"""Choosing experiments by name, and options that apply to whatever is chosen."""

from collections.abc import Iterator, Sequence

from cosim.design import Design, Experiment, Train
from cosim.errors import InputError
from cosim.language import with_settings


def select_experiments(
    design: Design, names: Sequence[str], **options: object
) -> tuple[Design, list[Experiment]]:
    """Each option that is not None sets that key of the experiments, and of those that they run in turn."""
    chosen = [design.get(name, Experiment) for name in dict.fromkeys(names)] or list(design.experiments)
    if not chosen:
        raise InputError(
            f"{design.path.name} has no experiment to run.", hint="Add a train or a bench block."
        )
    settings: dict[str, object] = {}
    for key, value in options.items():
        if value is not None:
            value = checked_option(key, value)
            involved = (each for block in chosen for each in _with_members(block))
            settings |= {f"{each.name}.{key}": value for each in involved if key in each.declared()}
    design = with_settings(design, settings) if settings else design
    return design, [design.get(block.name, Experiment) for block in chosen]


def checked_option(key: str, value: object) -> object:
    """A fidelity or a seed, validated as the language would."""
    try:
        return Train.key(key).kind.validate(value)
    except InputError as error:
        raise InputError(f"The {key} {error.message}.", hint=error.hint) from None


def _with_members(block: object) -> Iterator[Experiment]:
    if isinstance(block, Experiment):
        yield block
        members = getattr(block, "of", ())
        for member in members if isinstance(members, tuple) else (members,):
            yield from _with_members(member)
