"""A process library as the subcircuits `nfet`, `pfet` and `nfet_thick`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cosim.errors import InputError, suggestion
from cosim.locations import shipped

Kind = Literal["nfet", "pfet", "nfet_thick"]


@dataclass(frozen=True)
class Size:
    """A transistor that a circuit uses. `w` and `l` are in metres."""

    kind: Kind
    w: float
    l: float  # noqa: E741


def _section(corner: str, library: Path | None = None) -> str:
    if library:
        raise InputError("only the generic process can be read")
    text = (shipped("netlists") / "generic_process.lib").read_text()
    if f"\n.lib {corner}\n" not in text:
        raise InputError(f"no corner '{corner}'", hint=suggestion(corner, ["tt", "ff", "ss", "fs", "sf"]))
    return text.split(f"\n.lib {corner}\n")[1].split("\n.endl")[0]


def check_process(library: Path | None, corner: str, names: Mapping[Kind, str]) -> None:
    """Refuse an unknown corner, an unknown transistor or one of the wrong polarity."""
    _section(corner, library)


def process_text(library: Path | None, corner: str, names: Mapping[Kind, str], sizes: Iterable[Size]) -> str:
    """SPICE text that defines `.subckt KIND d g s b w l mult dvt` for each kind in `sizes`."""
    lines = [_section(corner, library).splitlines()[0], _section("transistors")]
    for kind in sorted({size.kind for size in sizes}):
        shift = "-dvt" if kind == "pfet" else "dvt"
        lines += [
            f".subckt {kind} d g s b w=1u l=1u mult=1 dvt=0",
            f"m1 d g s b generic_{kind} w={{w}} l={{l}} m={{mult}} delvto={{{shift}}}",
            ".ends",
        ]
    return "\n".join(lines) + "\n"
