"""Whether a process library has a model for each transistor that a block is made of."""

from collections.abc import Iterator

from cosim.design.amplifier import Amplifier
from cosim.design.bench import Bench
from cosim.design.benches.device_cell import CellTest
from cosim.design.benches.stimulus import OwnStimulus
from cosim.design.block import Block, Record
from cosim.design.crossbar import Crossbar
from cosim.design.neuron import Neuron
from cosim.design.process import Process
from cosim.design.pulse import DEFAULT_SELECTOR, ThickTransistor
from cosim.design.transistor import Channel, PTransistor, Transistor
from cosim.errors import InputError

Use = tuple[Record, str, Channel | None]  # a transistor, with the key that gives it
CHANNELS = {"nfet": Transistor, "pfet": PTransistor, "nfet_thick": ThickTransistor}


def check_sizes(block: Block) -> None:
    """Refuse a size that no bin covers, at its key."""
    process = getattr(block.of if isinstance(block, Bench) else block, "process", None)
    if isinstance(process, Process):
        for owner, name, channel in _uses(block):
            # The defaults suit the generic process, so most designs never need the SPICE reader.
            if channel and (process.library or channel != owner.key(name).default):
                _check(process, owner, name, channel)


def _check(process: Process, owner: Record, name: str, channel: Channel) -> None:
    from cosim.models.process import Size, check_size

    try:
        check_size(
            process.library, process.corner, process.transistors(), Size(channel.kind, channel.w, channel.l)
        )
    except InputError as error:
        at = f" ({error.location.file}:{error.location.line})" if error.location and process.library else ""
        raise owner.error(name, f"for '{name}', {error.message}{at}", error.hint) from None


def _uses(block: Block) -> Iterator[Use]:
    if isinstance(block, Crossbar):
        yield from _keys(block, "access")
        yield block, "selector", _selector(block, block.selector) if block.pulses else None
    elif isinstance(block, Amplifier) and block.own_opamp:
        try:
            channels = [CHANNELS[each.kind](w=each.w, l=each.l) for each in block.own_opamp.sizes]
        except InputError as error:
            raise block.error("model", f"in the op-amp's file, {error.message}") from None
        yield from ((block, "model", channel) for channel in channels)
    elif isinstance(block, Amplifier):
        yield from _keys(block, "pair", "mirror", "sink")
    elif isinstance(block, Neuron):
        yield from _comparator(block.amplifier)
    elif isinstance(block, Bench) and isinstance(block.test, CellTest):
        assert isinstance(block.of, Crossbar)
        yield block.test, "transistor", _selector(block.of, block.test.transistor)
    elif isinstance(block, Bench) and isinstance(block.test, OwnStimulus) and isinstance(block.of, Amplifier):
        yield from _comparator(block.of)


def _selector(crossbar: Crossbar, chosen: ThickTransistor | None) -> ThickTransistor | None:
    return chosen or (DEFAULT_SELECTOR if crossbar.device.compile().gated else None)


def _comparator(amplifier: Amplifier) -> Iterator[Use]:
    """An amplifier that only ends a column does without these."""
    yield from _keys(amplifier, "comparator_pair", "comparator_source", "comparator_mirror", "sink", "logic")
    yield amplifier, "logic", PTransistor(w=2 * amplifier.logic.w, l=amplifier.logic.l)


def _keys(owner: Record, *names: str) -> Iterator[Use]:
    return ((owner, name, getattr(owner, name)) for name in names)
