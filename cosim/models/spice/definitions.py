"""What a model file defines, by name. Models and values stay unparsed until something uses them."""

import re
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cosim.models.spice.statements import Reader, Statement, split_statements, stamp

CACHED_LIBRARIES = 32
# A file's clock ticks coarsely, so a file this fresh could change again and keep its stamp.
SETTLING_NANOSECONDS = 2 * 10**9

CONDITIONALS = (".if", ".elseif", ".else", ".endif")
DEFINITIONS = (".param", ".params", ".func", ".model", ".subckt")
_WITHOUT_EFFECT = (".end", ".title", ".temp", ".prot", ".protect", ".unprot", ".unprotect")
_MODEL_OPTIONS = ("scale", "tnom", "wnflag")
_UNSUPPORTED_OPTIONS = ("scalm", "defl", "defw", "defad", "defas", "defm", "geoshrink")
_ALLOWED = (
    "A model file is data: it may hold .model, .subckt, .param, .func, .option, .include and .lib, "
    "but no commands, compiled models or test bench."
)
_BIN_SUFFIX = re.compile(r"\.\d+$")
_FUNCTION = re.compile(r"\.func\s+(\w+)\s*\(([^()]*)\)\s*=?(.+)")


@dataclass(frozen=True, slots=True)
class Formula:
    """An expression as the user wrote it, with its arguments if it is a function's body."""

    text: str
    statement: Statement
    arguments: tuple[str, ...] = ()


@dataclass(eq=False)
class Scope:
    """The top level of a file, or one `.subckt`. All scopes of a file share `options` and `global_nodes`."""

    name: str = ""
    header: Statement | None = None
    ports: tuple[str, ...] = ()
    options: dict[str, Formula] = field(default_factory=dict)
    global_nodes: set[str] = field(default_factory=set)
    parameters: dict[str, Formula] = field(default_factory=dict)
    functions: dict[str, Formula] = field(default_factory=dict)
    models: dict[str, dict[str, Statement]] = field(default_factory=dict)  # name -> its bins
    subcircuits: dict[str, Scope] = field(default_factory=dict)
    body: list[Statement] = field(default_factory=list)

    def assign(self, statement: Statement) -> list[str]:
        """Record a statement's `name = value` pairs, and return the fields before them."""
        fields, values = statement.parts()
        for name, text in values.items():
            if "(" in name:
                function, *arguments = re.findall(r"\w+", name)
                self.functions[function] = Formula(text, statement, tuple(arguments))
            else:
                self.parameters[name] = Formula(text, statement)
        return fields

    def define(self, statement: Statement) -> None:
        """Record a `.param`, `.func` or `.model`. As in ngspice, the last value and the first model win."""
        if statement.keyword == ".model":
            words = re.match(r"\S+\s+([^\s(]+)", statement.raw.lstrip().lower().replace("\n+", " ", 1))
            if not words:
                raise statement.error("'.model' needs a name and a type")
            for name in (words[1], _BIN_SUFFIX.sub("", words[1])):
                self.models.setdefault(name, {}).setdefault(words[1], statement)
        elif statement.keyword == ".func":
            if not (found := _FUNCTION.fullmatch(statement.text())):
                raise statement.error("expected '.func NAME(ARGUMENTS) {EXPRESSION}'")
            self.functions[found[1]] = Formula(found[3], statement, tuple(re.findall(r"\w+", found[2])))
        elif stray := self.assign(statement)[1:]:
            raise statement.error("expected 'NAME = VALUE'", stray[0])


def _open_subcircuit(parent: Scope, header: Statement) -> Scope:
    scope = Scope(header=header, options=parent.options, global_nodes=parent.global_nodes)
    fields = scope.assign(header)
    if len(fields) < 2:
        raise header.error("'.subckt' needs a name")
    scope.name, scope.ports = fields[1], tuple(fields[2:])
    parent.subcircuits.setdefault(scope.name, scope)
    return scope


def _record_options(scope: Scope, statement: Statement) -> None:
    """Keep the options that change a model. Solver settings are cosim's own."""
    for name, text in statement.parts()[1].items():
        value = Formula(
            re.sub(r"(?<=[\w}'])(\s+[a-z]\w*)+$", "", text), statement
        )  # Less any flags after it.
        if name in _UNSUPPORTED_OPTIONS and value.text not in ("1", "1.0"):
            raise statement.error(f"the option '{name}' is not supported", name)
        if name in _MODEL_OPTIONS:
            scope.options[name] = value


def _collect(statements: Iterable[Statement]) -> Scope:
    scopes = [Scope()]
    open_conditions = 0
    for statement in statements:
        scope, keyword = scopes[-1], statement.keyword
        if keyword in DEFINITIONS and open_conditions:
            scope.body.append(statement)  # Refused if this subcircuit is ever used.
        if keyword == ".subckt":
            scopes.append(_open_subcircuit(scope, statement))
        elif keyword in DEFINITIONS:
            scope.define(statement)
        elif keyword in (".option", ".options", ".opt"):
            _record_options(scope, statement)
        elif keyword == ".global":
            scope.global_nodes.update(statement.parts()[0][1:])
        elif scope.header and keyword == ".ends":
            scopes.pop()
            open_conditions = 0
        elif scope.header and (keyword in (*CONDITIONALS, ".ic", ".nodeset") or "a" <= keyword[:1] <= "z"):
            open_conditions += (keyword == ".if") - (keyword == ".endif")
            scope.body.append(statement)
        elif keyword not in _WITHOUT_EFFECT:
            raise statement.refusal(_ALLOWED)
    if header := scopes[-1].header:
        raise header.error("this subcircuit has no '.ends'")
    return scopes[0]


def parse_definitions(text: str, file: str) -> Scope:
    """The definitions in a text that includes no file."""
    return _collect(split_statements(text, file))


_cache: dict[tuple[Path, str | None], tuple[dict[Path, tuple[int, ...]], Scope]] = {}
_reading = threading.Lock()  # Threads that want the same library wait for one reading of it.


def read_definitions(path: Path, corner: str | None = None) -> Scope:
    """The definitions of a file, or of one of its corners. It is read again only if any part has changed."""
    return _read(path, corner)[1]


def source_files(path: Path, corner: str | None = None) -> list[Path]:
    """The file, then every file that it, or that corner of it, pulls in."""
    return list(_read(path, corner)[0])


def _read(path: Path, corner: str | None) -> tuple[dict[Path, tuple[int, ...]], Scope]:
    key = (path.absolute(), corner)
    with _reading:
        if (cached := _cache.get(key)) and all(stamp(file) == marks for file, marks in cached[0].items()):
            return cached
        reader, settled = Reader(), time.time_ns() - SETTLING_NANOSECONDS
        result = reader.stamps, _collect(reader.read(*key))
        if all(marks[0] < settled for marks in reader.stamps.values()):
            if len(_cache) >= CACHED_LIBRARIES:
                del _cache[next(iter(_cache))]
            _cache[key] = result
        return result
