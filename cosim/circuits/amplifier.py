"""The op-amp, the transimpedance amplifier and the comparator, sized from an `amplifier` block."""

from collections.abc import Mapping

from cosim.circuits.parts import block_file, number
from cosim.circuits.variation import Variation
from cosim.design import Amplifier, Process
from cosim.design.transistor import Channel
from cosim.models.process import Size

PORTS = "plus minus out vdd vss"
PARAMETERS_PER_LINE = 4


def rails(process: Process) -> str:
    half = number(process.supply / 2)
    return f"* Split rails, half the supply each side of ground\nVdd vdd 0 {half}\nVss vss 0 -{half}\n"


def size_of(channel: Channel, copies: float = 1) -> Size:
    return Size(channel.kind, channel.w * copies, channel.l)


def amplifier_sizes(amplifier: Amplifier) -> list[Size]:
    if amplifier.own_opamp:
        return list(amplifier.own_opamp.sizes)
    return [size_of(channel) for channel in (amplifier.pair, amplifier.mirror, amplifier.sink)]


def amplifier_files(amplifier: Amplifier, variation: Variation | None = None) -> dict[str, str]:
    """All but process.lib that defines `transimpedance sense out vdd vss`, and its `opamp` and `feedback`."""
    own = amplifier.own_opamp
    values = f"feedback_r={number(amplifier.feedback)} feedback_c={number(amplifier.feedback_capacitor)}"
    sized = f"* The {amplifier.title}, in SI units\n.param {values}\n\n{opamp(amplifier, 'opamp', variation)}"
    core = {"own_opamp.sub": own.text} if own else block_file("opamp.sub")
    return core | {"amplifier_sizes.inc": sized} | block_file("amplifier.sub")


def opamp(amplifier: Amplifier, name: str, variation: Variation | None = None) -> str:
    """`.subckt NAME plus minus out vdd vss`: one op-amp, with a mismatch of its own."""
    if own := amplifier.own_opamp:
        roles = amplifier.port_roles()
        bias = f"Ibias vdd bias {number(amplifier.bias)}\n" * ("bias" in roles)
        shifts = _shifts(amplifier, name, own.thresholds, variation)
        return _bound(name, f"{bias}Xcore {' '.join(roles)} {own.name}", shifts)
    pair, mirror, sink, copies = amplifier.pair, amplifier.mirror, amplifier.sink, amplifier.copies
    values = _dimensions(pair=pair, mirror=mirror, sink=sink) | {"bias": amplifier.bias, "copies": copies}
    values |= {"cc": amplifier.compensation, "rz": amplifier.nulling_resistance}
    transistors = {
        **dict.fromkeys(("dvt_minus", "dvt_plus"), size_of(pair)),
        **dict.fromkeys(("dvt_diode", "dvt_mirror"), size_of(mirror)),
        "dvt_reference": size_of(sink),
        "dvt_tail": size_of(sink, 2),
        "dvt_driver": size_of(mirror, copies),
        "dvt_sink": size_of(sink, copies),
    }
    shifts = _shifts(amplifier, name, transistors, variation)
    return _bound(name, f"Xcore {PORTS} miller_opamp", values | shifts)


def comparator_sizes(amplifier: Amplifier) -> list[Size]:
    """The comparator's transistors, and those of the logic gates."""
    channels, logic = _comparator_channels(amplifier).values(), amplifier.logic
    return [*map(size_of, channels), size_of(logic), Size("pfet", 2 * logic.w, logic.l)]


def comparator_files(amplifier: Amplifier, variation: Variation | None = None) -> dict[str, str]:
    """All but process.lib that defines `comparator plus minus out vdd vss`, and the logic gates."""
    channels = _comparator_channels(amplifier)
    pair, source, mirror, sink = channels.values()
    transistors = {
        **dict.fromkeys(("dvt_minus", "dvt_plus"), size_of(pair)),
        **dict.fromkeys(("dvt_left", "dvt_right"), size_of(source, 2)),
        **dict.fromkeys(("dvt_upper", "dvt_fold_left", "dvt_fold_right", "dvt_load"), size_of(source)),
        **dict.fromkeys(("dvt_diode", "dvt_mirror", "dvt_driver"), size_of(mirror)),
        **dict.fromkeys(("dvt_reference", "dvt_copy"), size_of(sink)),
        "dvt_tail": size_of(sink, 2),
    }
    values = _dimensions(**channels) | {"bias": amplifier.comparator_bias}
    shifts = _shifts(amplifier, "comparator", transistors, variation)
    bound = _bound("comparator", f"Xcore {PORTS} folded_comparator", values | shifts)
    logic = f".param logic_w={number(amplifier.logic.w)} logic_l={number(amplifier.logic.l)}"
    sized = f"* The comparator of the {amplifier.title}, in SI units\n{logic}\n\n{bound}"
    return {"comparator_sizes.inc": sized} | block_file("logic.sub") | block_file("comparator.sub")


def _comparator_channels(amplifier: Amplifier) -> dict[str, Channel]:
    return {
        "pair": amplifier.comparator_pair,
        "source": amplifier.comparator_source,
        "mirror": amplifier.comparator_mirror,
        "sink": amplifier.sink,
    }


def _dimensions(**channels: Channel) -> dict[str, float]:
    return {f"{name}_{side}": getattr(channel, side) for name, channel in channels.items() for side in "wl"}


def _shifts(
    amplifier: Amplifier, name: str, transistors: Mapping[str, Size], variation: Variation | None
) -> dict[str, float]:
    """Each transistor's threshold shift in the subcircuit `name`, without those that are zero."""
    if not variation:
        return {}
    areas = {key: size.w * size.l for key, size in transistors.items()}
    shifts = {key: variation.threshold(amplifier.process, f"{name}.{key}", areas[key]) for key in areas}
    return {key: shift for key, shift in shifts.items() if shift}


def _bound(name: str, instance: str, values: Mapping[str, float]) -> str:
    """A subcircuit that holds `instance`, with its parameters filled in."""
    words = [f"{key}={number(value)}" for key, value in values.items()]
    starts = range(0, len(words), PARAMETERS_PER_LINE)
    lines = ["+ " + " ".join(words[at : at + PARAMETERS_PER_LINE]) for at in starts]
    return "\n".join([f".subckt {name} {PORTS}", instance, *lines, f".ends {name}", ""])
