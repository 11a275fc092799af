"""Where cosim finds the files that it ships, and where it keeps its cache."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent


def shipped(folder: Literal["netlists", "studies", "veriloga"]) -> Path:
    """A shipped folder: inside the package in an install, beside it in a checkout."""
    installed = _PACKAGE / "shipped"
    return (installed if installed.is_dir() else _PACKAGE.parent) / folder


def studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("studies").glob("*.cosim"))}


def cache_folder() -> Path:
    """The root of the cache, which `COSIM_CACHE` moves. It may not exist yet."""
    return Path(os.environ.get("COSIM_CACHE") or user_cache_path("cosim")).expanduser().absolute()


def parser_cache(name: str) -> str:
    """Where Lark keeps a grammar's tables. It builds them anew if the file is stale or unreadable."""
    folder = cache_folder() / "parsers"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return str(folder / name)
