"""Where an include leads, also in a copy of another machine's files."""

from pathlib import Path

COPY_SUFFIX = ".cosim-copy"  # of a folder that stands for the root of that machine
HOME = "~"  # a link in that folder, to the copy of that machine's home


def included(folder: Path, name: str, tilde: bool = False) -> Path:
    """The file that one in `folder` means by `name`. With `tilde`, `~/` is the home folder."""
    root = next((each for each in (folder, *folder.parents) if each.suffix == COPY_SUFFIX), None)
    if tilde and name.startswith("~/"):
        return (root / HOME if root else Path.home()) / name[2:]
    return root / name.lstrip("/") if root and name.startswith("/") else folder / name
