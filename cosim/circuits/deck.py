"""A circuit with its analysis and probes, and the files that plain ngspice runs."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from cosim.errors import InputError

# When all else fails, ngspice calls the end of a short transient the operating point, settled or not.
NO_TRANSIENT_FALLBACK = "optran 1 1 1 0 0 0"
ONE_THREAD = "set num_threads=1"
PHASES_IN_DEGREES = "set units=degrees"
LONGEST_PRINTED_SWEEP = 100
PROBES_PER_LINE = 4

_FILE_NAME = re.compile(r"(?!spice\.rc$)\w[\w.+-]*", re.IGNORECASE)
_ANALYSIS = re.compile(r"(op|dc|tran|ac|noise)( [\w .,()+-]*)?", re.IGNORECASE | re.ASCII)
_PROBE = re.compile(r"[\w.:#@()\[\]+-]+", re.ASCII)
# Patterns that scan a whole netlist start with a literal, which is found many times quicker than a `^`.
_COMMAND_LINE = re.compile(r"\n[^\S\n]*+(\.control|\*#|\*ng_script)", re.IGNORECASE)
_INCLUDE_LINE = re.compile(r"\.include (?<![^\n]\.include )(.*)")
_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(meg|[tgkmunpf]?)[a-z]*")
_EXPONENTS = {"t": 12, "g": 9, "meg": 6, "k": 3, "": 0, "m": -3, "u": -6, "n": -9, "p": -12, "f": -15}


def spice_number(word: str) -> float:
    """The value of a number as SPICE spells it, such as `10ns` or `1meg`."""
    match = _NUMBER.fullmatch(word.lower())
    if not match:
        raise InputError(f"'{word}' is not a SPICE number.")
    return float(match[1]) * 10.0 ** _EXPONENTS[match[2]]


@dataclass(frozen=True)
class Sweep:
    """One source of a `dc` analysis."""

    source: str
    start: float
    step: float
    points: int


@dataclass(frozen=True)
class Deck:
    """One ngspice job.

    `text` is the title line and the circuit, without an analysis, `.control` or `.end`. `includes` holds
    the text of each file that it names. `analysis` is one op, dc, tran, ac or noise command. `probes` are
    saved vectors, such as `v(out)`, `i(vsense0)`, `@m1[gm]` or `onoise_spectrum`. `measures` names the
    `.measure` lines of `text`, whose phases are in degrees.
    """

    name: str
    text: str
    includes: Mapping[str, str]
    analysis: str
    probes: tuple[str, ...]
    measures: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for what, pattern, words in (
            ("file name", _FILE_NAME, (self.name, *self.includes)),
            ("analysis", _ANALYSIS, (self.analysis,)),
            ("probe", _PROBE, self.probes),
        ):
            for word in words:
                if not pattern.fullmatch(word):
                    raise InputError(f"{word!r} cannot be a deck's {what}.")
        if self.file_name.lower() in map(str.lower, self.includes):
            raise InputError(f"The deck {self.file_name} has the name of a file that it includes.")
        for name, text in {self.file_name: self.text, **self.includes}.items():
            if found := _COMMAND_LINE.search(f"\n{text}"):
                raise InputError(f"{name} has a '{found[1]}' line, which ngspice would run as a command.")

    @property
    def file_name(self) -> str:
        return f"{self.name}.cir"

    @property
    def kind(self) -> str:
        """The analysis without its arguments."""
        return self.analysis.split()[0].lower()

    def sweeps(self) -> list[Sweep]:
        """The sweeps of a `dc` analysis, fastest first. Other analyses have none."""
        words = self.analysis.split()[1:] if self.kind == "dc" else []
        sweeps = []
        for at in range(0, len(words) - 3, 4):
            start, stop, step = map(spice_number, words[at + 1 : at + 4])
            if step == 0 or (stop - start) / step < 0:
                raise InputError(f"The sweep '{self.analysis}' never reaches its end.")
            sweeps.append(Sweep(words[at], start, step, math.floor((stop - start) / step + 1e-6) + 1))
        return sweeps

    def command(self) -> str:
        """The analysis. A fractional sweep ends half a step late, or rounding could lose its last point."""
        sweeps = self.sweeps()
        if all(sweep.start.is_integer() and sweep.step.is_integer() for sweep in sweeps):
            return self.analysis
        words = ["dc"]
        for sweep in sweeps:
            stop = sweep.start + (sweep.points - 0.5) * sweep.step
            words += [sweep.source, *(f"{value:.15g}" for value in (sweep.start, stop, sweep.step))]
        return " ".join(words)

    def circuit(self) -> str:
        """The circuit and its `.save` lines. A noise analysis names its own few vectors."""
        saves = [] if self.kind == "noise" else self._probe_lines(".save")
        return "\n".join([self.text.rstrip(), "", *saves, ""])

    def files(self) -> dict[str, str]:
        """`NAME.cir` and its includes, for `ngspice -b NAME.cir`, which exits 1 if the analysis fails."""
        control = [
            ".control",
            "* On a busy machine, ngspice's threads wait for each other.",
            ONE_THREAD,
            "* Fail rather than take an unsettled transient for the operating point.",
            NO_TRANSIENT_FALLBACK,
            *[PHASES_IN_DEGREES] * bool(self.measures),
            self.command(),
            "if $sim_status = 0",
            *(f"  {line}" for line in self._output_lines()),
            "  quit 0",
            "end",
            "quit 1",
            ".endc",
            ".end",
        ]
        return {self.file_name: self.circuit() + "\n".join(["", *control, ""]), **self.includes}

    def _output_lines(self) -> list[str]:
        points = math.prod(sweep.points for sweep in self.sweeps())
        if self.kind in ("op", "dc") and points <= LONGEST_PRINTED_SWEEP:
            return ["set nobreak", "set width=120", *self._probe_lines("print")]
        plots = " noise1.all noise2.all" if self.kind == "noise" else ""
        return [f"write {self.name}.raw{plots}", f"echo The results are in {self.name}.raw"]

    def _probe_lines(self, command: str) -> list[str]:
        starts = range(0, len(self.probes), PROBES_PER_LINE)
        return [" ".join([command, *self.probes[at : at + PROBES_PER_LINE]]) for at in starts]


def deck_files(decks: Iterable[Deck], prefix: str = "") -> dict[str, str]:
    """The files of several decks, for one folder. They share each include that is the same.

    An include gets `prefix` in front of its name or, if it then clashes, its deck's name.
    """
    decks = list(decks)
    files: dict[str, str] = {}
    # By lower-case name, since some file systems ignore case. No include may take a deck's name.
    taken: dict[str, tuple[str, str] | None] = {deck.file_name.lower(): None for deck in decks}
    if len(taken) < len(decks):
        raise ValueError("Two decks have the same name.")
    for deck in decks:
        if prefix:
            deck = _with_renamed(deck, {name: prefix + name for name in deck.includes})
        while clashes := [file for file in deck.includes.items() if taken.get(file[0].lower(), file) != file]:
            name = clashes[0][0]
            renamed = f"{deck.name}_{name.removeprefix(prefix)}"
            while renamed in deck.includes:
                renamed = f"_{renamed}"
            deck = _with_renamed(deck, {name: renamed})
        taken |= {name.lower(): (name, text) for name, text in deck.includes.items()}
        files |= deck.files()
    return files


def _with_renamed(deck: Deck, renamed: Mapping[str, str]) -> Deck:
    edited = partial(_INCLUDE_LINE.sub, lambda line: f".include {renamed.get(line[1], line[1])}")
    includes = {renamed.get(name, name): edited(text) for name, text in deck.includes.items()}
    return replace(deck, text=edited(deck.text), includes=includes)
