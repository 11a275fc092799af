"""What every deck is made of: the process, the memory device, shipped blocks and stepped sources."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from PySpice.Spice.Netlist import Netlist, SubCircuit

from cosim.circuits.deck import Deck
from cosim.design import Crossbar, Device, Process
from cosim.locations import shipped
from cosim.models.process import ACCESS, Size, process_text

# ngspice's default gmin, 1 pS across every junction, would outweigh an off transistor's leakage.
DC_OPTIONS = "reltol=1e-5 vntol=1e-8 abstol=1e-13 gmin=1e-18"
STEP_NODE = "step"
WORDS_PER_LINE = 16
# A gate's charge depends on its final voltages alone, so a slow rise and a wait for the amplifiers will do.
RISE_SECONDS = 200e-9
RISE_ANALYSIS = f"tran {RISE_SECONDS / 16:g} {2 * RISE_SECONDS:g} 0 {RISE_SECONDS / 16:g}"


def number(value: float) -> str:
    return f"{value + 0.0:.10g}"


def wrapped(words: Sequence[str]) -> str:
    """Words on continuation lines."""
    starts = range(0, len(words), WORDS_PER_LINE)
    return "\n+ ".join(" ".join(words[at : at + WORDS_PER_LINE]) for at in starts)


def section(comment: str, netlist: Netlist) -> str:
    return f"* {comment}\n{str(netlist).strip()}\n"


def block_file(name: str) -> dict[str, str]:
    return {name: (shipped("netlists") / name).read_text(encoding="utf-8")}


def process_file(process: Process, sizes: Iterable[Size]) -> dict[str, str]:
    return {"process.lib": process_text(process.library, process.corner, process.transistors(), sizes)}


def memory_file(device: Device, driven: bool = False) -> dict[str, str]:
    """The device for reads, as `memory top bottom control`.

    Its state is the parameter `state` or, if `driven`, the voltage of `control`.
    """
    model = device.compile()
    memory = SubCircuit("memory", "top", "bottom", "control", state=0)
    ports = ["top", "bottom", *["0"] * model.gated]
    if driven:
        others = {f"rest{index}": state.low for index, state in enumerate(model.states) if index}
        for node, value in others.items():
            memory.V(node, node, 0, number(value))
        memory.X("device", model.name, *ports, "control", *others)
    else:
        memory.X("device", model.name, *ports, state0="{state}")
    held = f"The device as cells use it, with its state ({model.states[0].name}) held"
    return {"memory.sub": f"{model.driven if driven else model.frozen}\n{section(held, memory)}"}


def cell_files(crossbar: Crossbar, driven: bool = False, other_sizes: Sequence[Size] = ()) -> dict[str, str]:
    """All that defines `cell top sense word control`, with a process that also has `other_sizes`."""
    memory = memory_file(crossbar.device, driven)
    if not (access := crossbar.access):
        process = process_file(crossbar.process, other_sizes) if other_sizes else {}
        return process | memory | block_file("cell_passive.sub")
    size = "* The access transistor, in metres\n"
    size += f".param access_w={number(access.w)} access_l={number(access.l)}\n"
    process = process_file(crossbar.process, [Size(access.kind, access.w, access.l), *other_sizes])
    transistor = ACCESS if access.kind == "nfet" else access.kind
    cell = {name: text.replace(ACCESS, transistor) for name, text in block_file("cell_1t1r.sub").items()}
    return {"sizes.inc": size} | process | memory | cell


def rising(start: float, end: float) -> str:
    """The value of a V source that moves with the word lines in RISE_ANALYSIS."""
    return f"PWL(0 {number(start)} {RISE_SECONDS:g} {number(end)})"


def source_kind(values: np.ndarray, kind: str = "V") -> str:
    """The letter that the name of a `stepped_source` starts with."""
    return kind if np.all(values == values[0]) else "B"


def stepped_source(
    netlist: Netlist, name: str, node: str, values: np.ndarray, kind: str = "V", other: str = "0"
) -> None:
    """A voltage (V) or current (I) source that takes one value at each step of a `stepped_deck`."""
    if source_kind(values, kind) == kind:
        getattr(netlist, kind)(name, node, other, number(values[0]))
        return
    # A further point at each end keeps pwl() from extrapolating.
    padded = [values[0], *values, values[-1]]
    corners = [f"{step},{number(value)}," for step, value in enumerate(padded, -1)]
    curve = f"pwl(v({STEP_NODE}), {wrapped(corners).removesuffix(',')})"
    netlist.B(name, node, other, **{kind.lower(): curve})


def heading(title: str, process: Process, includes: Iterable[str], options: str = DC_OPTIONS) -> str:
    lines = [f"* {title}", "", f".temp {number(process.temperature)}", f".options {options}"]
    return "\n".join([*lines, *(f".include {name}" for name in includes), ""])


def stepped_deck(
    name: str,
    title: str,
    process: Process,
    includes: Mapping[str, str],
    sections: Sequence[str],
    probes: Iterable[str],
    steps: int,
) -> Deck:
    """A deck that finds one DC solution at each step, with the circuit loaded once."""
    counter = [f"* Counts the steps\nVstep {STEP_NODE} 0 0\n"] * (steps > 1)
    text = "\n".join([heading(title, process, includes), *counter, *sections])
    return Deck(name, text, includes, f"dc vstep 0 {steps - 1} 1" if counter else "op", tuple(probes))
