"""Cuts SPICE text into statements, and follows `.include` and `.lib` from file to file."""

import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cosim.errors import InputError, Location, suggestion
from cosim.models.includes import included

MAX_BYTES = 200_000_000
MAX_INCLUDES = 10_000
MAX_DEPTH = 40

_START = re.compile(r"\n[^\S\n]*+(?![*+$;]|//)(\S+)")
_COMMENT_LINE = re.compile(r"\n[^\S\n]*+[*$].*")
_INLINE_COMMENT = re.compile(r";.*|//.*|\$(?<=[\s,]\$).*")
_CONTINUATION = re.compile(r"\n[^\S\n]*+\+?")
_ASSIGNMENT = re.compile(r"(?<![^\s,(:])([a-z_]\w*+(?:\s*+\([^()=]*+\))?)\s*+=(?!=)", re.ASCII)
_FIELD = re.compile(r"\{(?:[^{}]|\{[^{}]*+\})*+\}|'[^']*+'|[^\s(),]+")
_FILE_ARGUMENT = re.compile(r""""([^"]*)"|'([^']*)'|([;$]\s.*|;.*)|([^\s;]+)""")


@dataclass(frozen=True, slots=True)
class Statement:
    """A line with its continuations. `raw` begins with the line break before it."""

    keyword: str
    raw: str
    file: str
    line: int

    def text(self) -> str:
        """One lower-case line without comments. A `*#` line is a comment like any other."""
        code = _INLINE_COMMENT.sub("", _COMMENT_LINE.sub("", self.raw))
        return _CONTINUATION.sub(" ", code).strip().lower()

    def parts(self) -> tuple[list[str], dict[str, str]]:
        """The positional fields, keyword first, and the `name = value` pairs after them."""
        head, *pairs = _ASSIGNMENT.split(text := self.text())
        if not _FIELD.search(head):
            raise self.error("a line must start with an element's name or a keyword, and then a space")
        if pairs and head.count("(") > head.count(")") and text.endswith(")"):
            pairs[-1] = pairs[-1][:-1]
        values = {name: value.strip(" \t,") for name, value in zip(pairs[::2], pairs[1::2], strict=True)}
        return [word for word in _FIELD.findall(head) if word not in ("params:", "param:")], values

    def location(self, word: str = "") -> Location:
        """Where `word` stands in the statement, or else where the statement starts."""
        lines = self.raw[1:].split("\n")
        pattern = re.compile(rf"(?<!\w){re.escape(word[:100])}(?!\w)", re.IGNORECASE)
        for offset, line in enumerate(lines if word else []):
            if not line.lstrip().startswith("*") and (found := pattern.search(line)):
                return Location(self.file, self.line + offset, found.start() + 1, line)
        return Location(self.file, self.line, len(lines[0]) - len(lines[0].lstrip()) + 1, lines[0])

    def error(self, message: str, word: str = "", hint: str | None = None) -> InputError:
        return InputError(message, self.location(word), hint)

    def refusal(self, allowed: str) -> InputError:
        """The error for a statement of a kind that is not allowed here."""
        return self.error(f"{self.keyword[:40]!r} cannot be used here", hint=allowed)


def split_statements(text: str, file: str) -> list[Statement]:
    """The statements of `text`, whose lines end in a line feed."""
    text = "\n" + text
    starts = list(_START.finditer(text))
    edges = [start.start() for start in starts] + [len(text)]
    line = 1 + text.count("\n", 0, edges[0])
    statements = []
    for start, end in zip(starts, edges[1:], strict=True):
        raw = text[start.start() : end]
        keyword = start[1].lower().partition("(")[0].partition(";")[0]
        statements.append(Statement(keyword, raw, file, line))
        line += raw.count("\n")
    return statements


def stamp(path: Path) -> tuple[int, ...]:
    """What changes when a file does, its time of change first. Empty if it is not a regular file."""
    try:
        status = path.stat()
    except OSError, ValueError:
        return ()
    marks = (status.st_ctime_ns, status.st_size, status.st_mtime_ns, status.st_ino, status.st_dev)
    return marks if stat.S_ISREG(status.st_mode) else ()


def read_statements(path: Path, most_bytes: int, where: Location | None = None) -> list[Statement]:
    """The statements of one file. `where` is the line that names it."""
    if not (marks := stamp(path)):
        raise InputError(f"there is no model file {path}", where)
    if marks[1] > most_bytes:
        raise InputError(f"{path} is larger than {most_bytes // 10**6} MB", where)
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", where) from None
    if "\0" in text:
        raise InputError(f"{path} is binary or UTF-16", where, "Save it as plain UTF-8 text.")
    return split_statements(text, str(path))


def _arguments(statement: Statement) -> list[str]:
    """The file and section of an `.include` or `.lib`, in their own letter case."""
    found = _FILE_ARGUMENT.findall(statement.raw[1:].partition("\n")[0])
    return [double or single or bare for double, single, comment, bare in found[1:] if not comment]


def _split_sections(statements: list[Statement]) -> dict[str | None, list[Statement]]:
    """The statements of each `.lib NAME` section, and under None those outside any."""
    sections: dict[str | None, list[Statement]] = {None: []}
    opening, current = None, sections[None]
    for statement in statements:
        arguments = _arguments(statement) if statement.keyword == ".lib" else []
        if len(arguments) == 1 and "." not in arguments[0]:
            if opening:
                break
            opening, current = statement, []
            sections.setdefault(arguments[0].lower(), current)
        elif statement.keyword == ".endl":
            opening, current = None, sections[None]
        else:
            current.append(statement)
    if opening:
        raise opening.error("this section has no '.endl'")
    return sections


@dataclass
class Reader:
    """Reads a file and all that it includes. `stamps` records the files for a cache."""

    stamps: dict[Path, tuple[int, ...]] = field(default_factory=dict)
    _files: dict[Path, dict[str | None, list[Statement]]] = field(default_factory=dict)
    _bytes: int = 0
    _includes: int = 0

    def read(self, path: Path, corner: str | None) -> Iterator[Statement]:
        """The statements of one corner, includes expanded. A file without sections is the corner `tt`."""
        sections = self._sections(path, None)
        outside = sections[None]
        if outside and outside[0].line == 1 and not outside[0].keyword.startswith("."):
            del outside[0]  # The first line of a deck is its title.
        section = corner and corner.lower()
        if section == "tt" and len(sections) == 1:
            section = None
        return self._expand(path, section, None, ())

    def _sections(self, path: Path, origin: Statement | None) -> dict[str | None, list[Statement]]:
        if path not in self._files:
            where = origin.location() if origin else None
            self.stamps[path] = stamp(path)
            self._files[path] = _split_sections(read_statements(path, MAX_BYTES, where))
        return self._files[path]

    def _expand(
        self, path: Path, section: str | None, origin: Statement | None, trail: tuple[object, ...]
    ) -> Iterator[Statement]:
        sections = self._sections(path, origin)
        if section not in sections:
            hint = suggestion(section or "", filter(None, sections)) or "It has no .lib sections: use 'tt'."
            where = origin.location(section or "") if origin else None
            raise InputError(
                f"{path.name} has no {'section' if origin else 'corner'} {section!r}", where, hint
            )
        visit = (self.stamps[path], section)
        if origin:
            self._includes += 1
            if visit in trail:
                raise origin.error(f"{path.name} includes itself")
            if len(trail) > MAX_DEPTH:
                raise origin.error(f"includes are nested more than {MAX_DEPTH} deep")
            if self._includes > MAX_INCLUDES:
                raise origin.error(f"more than {MAX_INCLUDES:,} files and sections are included")
        for statement in sections[section]:
            self._bytes += len(statement.raw)
            if self._bytes > MAX_BYTES:
                raise statement.error(f"the model files hold more than {MAX_BYTES // 10**6} MB together")
            if statement.keyword not in (".include", ".inc", ".lib"):
                yield statement
                continue
            if not (arguments := _arguments(statement)):
                raise statement.error(f"'{statement.keyword}' needs a file name")
            name = arguments[0].replace("\\", "/")
            target = included(path.parent, name, tilde=True)
            wanted = arguments[1].lower() if statement.keyword == ".lib" and arguments[1:] else None
            yield from self._expand(target, wanted, statement, (*trail, visit))
