"""A process library as the subcircuits `nfet`, `pfet` and `nfet_thick`, which all of cosim's circuits use."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

from cosim.errors import InputError, suggestion
from cosim.locations import shipped
from cosim.models.spice.cards import model_type, option
from cosim.models.spice.definitions import Scope, parse_definitions, read_definitions
from cosim.models.spice.elements import Element
from cosim.models.spice.environment import Environment, Symbols
from cosim.models.spice.expressions import number_text
from cosim.models.spice.flatten import Flattener, Writer, comment_text, shift_threshold

Kind = Literal["nfet", "pfet", "nfet_thick"]

POLARITY: dict[Kind, str] = {"nfet": "nmos", "pfet": "pmos", "nfet_thick": "nmos"}
INTERFACE = "d g s b w=1u l=1u mult=1 dvt=0"
# ngspice first guesses that each transistor is barely on, and needs up to eight times the iterations to
# bring an array from there. `ic` is that guess: Vds, Vgs, Vbs. The solution does not depend on it.
ACCESS, FIRST_GUESS = "nfet_access", "ic=0,1.5,0"
# Sizes that differ by less than this fraction are the same, so a circuit may round to six digits.
SIZE_TOLERANCE = 2e-5


@dataclass(frozen=True)
class Size:
    """A transistor that a circuit uses. `w` and `l` are in metres."""

    kind: Kind
    w: float
    l: float  # noqa: E741


@dataclass(frozen=True)
class _Transistor:
    """A library's `.model` or `.subckt`. `scope` is the subcircuit, or one that wraps the model."""

    name: str
    library: Scope
    scope: Scope = field(compare=False)
    is_scalable: bool  # One model serves every size.


def library_definitions(library: Path | None, corner: str) -> Scope:
    """What one corner of a library defines. None is the generic process."""
    return read_definitions(library or shipped("netlists") / "generic_process.lib", corner)


def check_process(library: Path | None, corner: str, names: Mapping[Kind, str]) -> None:
    """Refuse an unknown corner, an unknown transistor or one of the wrong polarity."""
    definitions = library_definitions(library, corner)
    for kind in names:
        _find(definitions, library, names, kind)


def check_size(library: Path | None, corner: str, names: Mapping[Kind, str], size: Size) -> None:
    """Refuse a size for which the library has no model."""
    _subcircuit(_find(library_definitions(library, corner), library, names, size.kind), (size,), False)


def process_text(
    library: Path | None,
    corner: str,
    names: Mapping[Kind, str],
    sizes: Iterable[Size],
    *,
    substrate_network: bool = False,
) -> str:
    """Self-contained SPICE text that defines `.subckt KIND d g s b w l mult dvt` for each kind in `sizes`.

    `w` and `l` are in metres, `mult` counts parallel copies, and `dvt` volts are added to the threshold's
    magnitude. `names` gives the library's transistor for each kind; the generic process needs none.
    `nfet_access` comes with `nfet`, and starts an operating point as a closed switch.
    BSIM4's substrate resistors cost three nodes a transistor, and are kept only with `substrate_network`.
    """
    definitions = library_definitions(library, corner)
    origin = comment_text(library.name) if library else "cosim's generic 1.8 V process (assumed values)"
    lines = [
        f"* Transistors from {origin}, corner {comment_text(corner)}, without random variation.",
        "* w and l are in metres, mult counts parallel copies, and dvt adds to the threshold's magnitude.",
    ]
    ordered = sorted(set(sizes), key=lambda size: (size.w, size.l))
    for kind in POLARITY:
        if used := tuple(size for size in ordered if size.kind == kind):
            lines.append(_subcircuit(_find(definitions, library, names, kind), used, substrate_network))
    return "\n".join(lines) + "\n"


def _find(definitions: Scope, library: Path | None, names: Mapping[Kind, str], kind: Kind) -> _Transistor:
    if library and kind not in names:
        hint = "Name it in the process block, with nmos, pmos or thick_nmos."
        raise InputError(f"the circuit needs the transistor '{kind}' from {library.name}", hint=hint)
    name = names.get(kind, f"generic_{kind}").lower()
    if scope := definitions.subcircuits.get(name):
        assert scope.header
        if len(scope.ports) != 4 or not {"w", "l"} <= scope.parameters.keys():
            hint = "A transistor has the ports drain, gate, source and bulk, and the parameters w and l."
            raise scope.header.error(f"the subcircuit {name!r} is not a transistor", name, hint)
        transistor, where = _Transistor(name, definitions, scope, False), scope.header
    elif bins := definitions.models.get(name):
        where = next(iter(bins.values()))
        scope = parse_definitions(".subckt model d g s b w=1 l=1\n.ends", "").subcircuits["model"]
        scope.body.append(replace(where, keyword="m1", raw=f"\nm1 d g s b {name} w=w l=l"))
        transistor = _Transistor(name, definitions, scope, name in bins)
    else:
        near = suggestion(name, [*definitions.subcircuits, *definitions.models])
        raise InputError(f"{library or 'the generic process'} has no .model or .subckt {name!r}", hint=near)
    if POLARITY[kind] not in (found := _polarities(definitions, scope)):
        actual = f"a {' and '.join(sorted(found))} device" if found else "no MOS transistor"
        raise where.error(f"{name!r} is {actual}, but the process needs {POLARITY[kind]} here", name)
    return transistor


def _polarities(definitions: Scope, start: Scope) -> set[str]:
    """The types of the models that a subcircuit's MOS elements name, at any depth."""
    scopes, found = [start], set()
    for scope in scopes:
        for statement in scope.body:
            fields = statement.parts()[0]
            for level in (*scopes, definitions):
                if statement.keyword[0] == "m" and fields[5:] and (bins := level.models.get(fields[5])):
                    found.add(model_type(next(iter(bins.values()))))
                inner = level.subcircuits.get(fields[-1]) if statement.keyword[0] == "x" else None
                if inner and inner not in scopes:
                    scopes.append(inner)
    return found & set(POLARITY.values())


def _elements(transistor: _Transistor, size: Size, substrate_network: bool) -> list[Element]:
    """The transistor at one size, with everything but `mult` and `dvt` worked out."""
    top = Environment(transistor.library, Symbols())
    scale = option("scale", top) or 1.0
    ports = {port: top.node(ours) for port, ours in zip(transistor.scope.ports, "dgsb", strict=True)}
    instance = Environment(transistor.scope, top.symbols, top, "_", ports)
    instance.values = {
        key: [float(number_text(value / scale))] for key, value in (("w", size.w), ("l", size.l))
    }
    flattener = Flattener()
    flattener.expand(instance, ["mult"])
    elements = []
    for element in flattener.elements:
        card = element.card
        if card and "rbodymod" in card.values and not substrate_network:
            card.values["rbodymod"] = "0"
            element.values.pop("rbodymod", None)
        elements += (
            shift_threshold(element, "dvt") if card and card.type == POLARITY[size.kind] else [element]
        )
    return elements


@lru_cache(maxsize=512)  # A library that has changed gives another `_Transistor`.
def _subcircuit(transistor: _Transistor, sizes: tuple[Size, ...], substrate_network: bool) -> str:
    kind = sizes[0].kind
    writer = Writer(kind)
    flat = {size: _elements(transistor, size, substrate_network) for size in sizes}

    def definition(title: str, name: str, guess: str) -> list[str]:
        def line(element: Element) -> str:
            guessed = guess and element.card and element.card.type == "nmos" and element.card.has_delvto
            return f"{writer.line(element)} {guess}" if guessed else writer.line(element)

        return [f"* {title}", f".subckt {name} {INTERFACE}", *_body(transistor, flat, line), f".ends {name}"]

    lines = definition(f"{kind} is {comment_text(transistor.name)}", kind, "")
    if kind == "nfet":
        lines += definition("The same, with a first guess that suits a cell of an array", ACCESS, FIRST_GUESS)
    return "\n".join(["", *writer.models(local=False), *lines])


def _body(
    transistor: _Transistor, flat: Mapping[Size, list[Element]], line: Callable[[Element], str]
) -> list[str]:
    """One model for all sizes, or a branch for each."""
    if transistor.is_scalable:
        elements = next(iter(flat.values()))
        elements[-1].values |= {"w": ["w"], "l": ["l"]}
        return list(map(line, elements))
    body: list[str] = []
    for size, elements in flat.items():
        distance = f"abs(w/{number_text(size.w)}-1)+abs(l/{number_text(size.l)}-1)"
        body += [f".{'elseif' if body else 'if'} ({distance} < {SIZE_TOLERANCE})", *map(line, elements)]
    return [
        *body,
        ".else",
        "* Only the sizes above were taken from the library. Any other stops ngspice here.",
        "m_other d g s b size_not_taken_from_the_library",
        ".endif",
    ]
