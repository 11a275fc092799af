"""Writing files without ever destroying one that cosim did not write."""

import hashlib
import itertools
import json
import os
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from cosim.errors import InputError

MANIFEST = ".cosim-manifest.json"


def write_atomically(path: Path | str, data: bytes) -> None:
    """Write a whole file or leave the old one. Makes missing folders, and replaces a link, not its target."""
    path = Path(path)
    draft = path.with_name(f".cosim-{secrets.token_hex(8)}.part")
    with refusing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_new(path: Path, data: bytes) -> None:
    """Write a file, unless it is there already. One with other contents is refused."""
    with refusing(path):
        if not os.path.lexists(path):
            write_atomically(path, data)
        elif not path.is_file() or path.read_bytes() != data:
            raise InputError(
                f"{path} exists and differs, so it was left as it is.", hint="Move or rename it first."
            )


def check_writable(folder: Path | str) -> None:
    """Refuse, before any work is done, a folder that results could not go to. Leaves nothing behind."""
    folder = Path(folder)
    with refusing(folder):
        nearest = next(
            path for path in (folder, *folder.absolute().parents) if path.is_symlink() or path.exists()
        )
        if not nearest.is_dir():
            raise InputError(f"Cannot write to {folder}: {nearest} is not a folder.")
        tempfile.TemporaryFile(dir=nearest).close()


def write_results(folder: Path | str, files: Mapping[str, bytes | str], keep: bool = False) -> Path:
    """Write a set of files in place of the set that cosim last wrote there, and return its folder.

    A manifest of hashes tells which files are cosim's and unchanged. Only those are replaced, or removed
    when the new set lacks them. If any other is in the way, the whole set goes to FOLDER-2, FOLDER-3, ...
    With `keep`, none is removed.
    """
    folder = Path(folder)
    contents = {str(name): data.encode() if isinstance(data, str) else data for name, data in files.items()}
    for name in contents:
        if not _is_plain(name):
            raise InputError(f"Cannot write {name!r}: it is not a plain path inside {folder}.")
    with refusing(folder):
        for target in _candidates(folder):
            owned = _owned_files(target)
            if owned is not None and all(name in owned or _is_free(target, name) for name in contents):
                _replace_set(target, owned, contents, keep)
                break
    return target


def _candidates(folder: Path) -> Iterator[Path]:
    """The folder, then its numbered siblings. They go inside it where it is '.' or has no room beside it."""
    yield folder
    beside = folder.name not in ("", "..") and os.access(folder.parent, os.W_OK)
    stem = folder if beside else folder / "results"
    for number in itertools.count(2):
        sibling = stem.with_name(f"{stem.name}-{number}")
        if not sibling.is_symlink() and (not sibling.exists() or (sibling / MANIFEST).is_file()):
            yield sibling


def _owned_files(folder: Path) -> dict[str, str] | None:
    """The hash of each file that is as cosim wrote it, or None if the place is not ours."""
    if os.path.lexists(folder) and not folder.is_dir():
        return None
    manifest = folder / MANIFEST
    if not os.path.lexists(manifest):
        return {}
    try:
        listed = {name: list(hashes) for name, hashes in json.loads(manifest.read_bytes())["sha256"].items()}
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return None
    owned = {}
    for name, hashes in listed.items():
        path = folder / name
        if _is_plain(name) and _has_real_parents(folder, name) and path.is_file() and not path.is_symlink():
            with suppress(OSError):
                if (digest := _hash(path.read_bytes())) in hashes:
                    owned[name] = digest
    return None if manifest.is_symlink() else owned


def _replace_set(folder: Path, owned: dict[str, str], contents: dict[str, bytes], keep: bool) -> None:
    new = (owned if keep else {}) | {name: _hash(data) for name, data in contents.items()}
    # Listing both versions first lets the next run recognise whatever an interrupted one leaves.
    _write_manifest(folder, owned, new)
    for name, data in contents.items():
        write_atomically(folder / name, data)
    for name in owned.keys() - new.keys():
        # Where letter case does not count, an old name may be a new file.
        if not any(name.lower() == kept.lower() and (folder / name).samefile(folder / kept) for kept in new):
            (folder / name).unlink()
    _write_manifest(folder, new)


def _write_manifest(folder: Path, *versions: dict[str, str]) -> None:
    names = sorted(set().union(*versions))
    hashes = {name: [version[name] for version in versions if name in version] for name in names}
    write_atomically(folder / MANIFEST, json.dumps({"sha256": hashes}, indent=1).encode())


def _is_plain(name: str) -> bool:
    return name != MANIFEST and "\0" not in name and not {"", ".", ".."} & set(name.split("/"))


def _is_free(folder: Path, name: str) -> bool:
    return _has_real_parents(folder, name) and not os.path.lexists(folder / name)


def _has_real_parents(folder: Path, name: str) -> bool:
    """Whether the way from the folder to the file holds no link and no file."""
    parents = (folder / parent for parent in PurePosixPath(name).parents[:-1])
    return all(not path.is_symlink() and (path.is_dir() or not path.exists()) for path in parents)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """A failure to write, such as a full disk, becomes an error for users."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror or error}.") from None
