"""The op-amp, the transimpedance amplifier and the comparator, sized from an `amplifier` block."""

from collections.abc import Mapping

from cosim.circuits.parts import block_file, number
from cosim.circuits.variation import Variation
from cosim.design import Amplifier, Process
from cosim.design.transistor import Channel, PTransistor
from cosim.models.process import Size

PORTS = "plus minus out vdd vss"
PARAMETERS_PER_LINE = 4


def rails(process: Process) -> str:
    half = number(process.supply / 2)
    return f"* Split rails, half the supply each side of ground\nVdd vdd 0 {half}\nVss vss 0 -{half}\n"


def size_of(channel: Channel, copies: float = 1) -> Size:
    return Size("pfet" if isinstance(channel, PTransistor) else "nfet", channel.w * copies, channel.l)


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
    values, transistors = _two_stages(amplifier.pair, amplifier.mirror, amplifier.sink, amplifier.copies)
    values |= {"bias": amplifier.bias, "copies": amplifier.copies}
    values |= {"cc": amplifier.compensation, "rz": amplifier.nulling_resistance}
    values |= _shifts(amplifier, name, transistors, variation)
    return _bound(name, f"Xcore {PORTS} miller_opamp", values)


def comparator_sizes(amplifier: Amplifier) -> list[Size]:
    logic = amplifier.logic
    channels = (amplifier.comparator_pair, amplifier.comparator_mirror, amplifier.sink, logic)
    return [*map(size_of, channels), Size("pfet", 2 * logic.w, logic.l)]


def comparator_files(amplifier: Amplifier, variation: Variation | None = None) -> dict[str, str]:
    """All but process.lib that defines `comparator plus minus out vdd vss`, and the logic gates."""
    values, transistors = _two_stages(amplifier.comparator_pair, amplifier.comparator_mirror, amplifier.sink)
    values["bias"] = amplifier.comparator_bias
    values |= _shifts(amplifier, "comparator", transistors, variation)
    bound = _bound("comparator", f"Xcore {PORTS} two_stage_comparator", values)
    logic = f".param logic_w={number(amplifier.logic.w)} logic_l={number(amplifier.logic.l)}"
    sized = f"* The comparator of the {amplifier.title}, in SI units\n{logic}\n\n{bound}"
    return {"comparator_sizes.inc": sized} | block_file("logic.sub") | block_file("comparator.sub")


def _two_stages(
    pair: Channel, mirror: Channel, sink: Channel, copies: int = 1
) -> tuple[dict[str, float], dict[str, Size]]:
    """The size parameters that opamp.sub and comparator.sub share, and each dvt_ with its transistor."""
    values = {}
    for name, channel in (("pair", pair), ("mirror", mirror), ("sink", sink)):
        values |= {f"{name}_w": channel.w, f"{name}_l": channel.l}
    return values, {
        "dvt_reference": size_of(sink),
        "dvt_tail": size_of(sink, 2),
        "dvt_minus": size_of(pair),
        "dvt_plus": size_of(pair),
        "dvt_diode": size_of(mirror),
        "dvt_mirror": size_of(mirror),
        "dvt_driver": size_of(mirror, copies),
        "dvt_sink": size_of(sink, copies),
    }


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
