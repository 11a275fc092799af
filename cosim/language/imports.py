"""Reads a design file and all that it imports."""

from collections.abc import Iterator
from pathlib import Path

from cosim.design.kinds import File
from cosim.errors import InputError, Location
from cosim.language.nodes import Declaration, Import, Param
from cosim.language.syntax import Reader

MAX_CHARACTERS = 1_000_000
MAX_IMPORT_DEPTH = 32


def read_statements(path: Path) -> tuple[Param | Declaration, ...]:
    """The params and blocks of a design, with each imported file's in place of its first import."""
    try:
        resolved = File().validate(path)
    except InputError as error:
        raise InputError(f"the design's path {error.message}", hint=error.hint) from None
    return tuple(_Importer().statements((resolved,), str(path), None))


class _Importer:
    def __init__(self) -> None:
        self._seen: set[Path] = set()
        self._room = MAX_CHARACTERS

    def statements(
        self, chain: tuple[Path, ...], name: str, at: Location | None
    ) -> Iterator[Param | Declaration]:
        """The statements of the last file of `chain`, in which each file imports the next."""
        path = chain[-1]
        self._seen.add(path)
        for statement in Reader(self._read(path, name, at), name, path.parent).parse("file"):
            if not isinstance(statement, Import):
                yield statement
                continue
            imported = statement.path.existing_file("the import")
            if imported in chain:
                cycle = " -> ".join(file.name for file in (*chain[chain.index(imported) :], imported))
                raise InputError(f"the imports form a cycle: {cycle}", statement.at)
            if imported in self._seen:
                continue
            if len(chain) > MAX_IMPORT_DEPTH:
                raise InputError(f"imports nest deeper than the limit of {MAX_IMPORT_DEPTH}", statement.at)
            yield from self.statements((*chain, imported), str(imported), statement.at)

    def _read(self, path: Path, name: str, at: Location | None) -> str:
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                text = file.read(self._room + 1)
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}", at) from None
        self._room -= len(text)
        if self._room < 0:
            raise InputError(f"{name} takes the design past the limit of {MAX_CHARACTERS:,} characters", at)
        return text
