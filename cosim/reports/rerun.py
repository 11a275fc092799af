"""The command that repeats one point of a sweep or a search."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from cosim.design.sweep import Condition
from cosim.language.variants import Variants


@dataclass(frozen=True)
class Command:
    """For a POSIX shell. It wraps with backslashes, so that it can be pasted from any terminal."""

    groups: Sequence[Sequence[str]]  # words that stay on one line if they can

    def __str__(self) -> str:
        return shlex.join(word for group in self.groups for word in group)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text("\\\n".join(self._lines(max(20, options.max_width) - 2)), no_wrap=True)

    def _lines(self, width: int) -> Iterator[str]:
        line = ""
        for group in self.groups:
            if line and cell_len(f"{line} {shlex.join(group)}") > width:
                yield line + " "
                line = "   "
            for word in group:
                line += " " * bool(line)
                if cell_len(line + shlex.quote(word)) > width:  # A word may go on in the next line.
                    *pieces, word = chop_cells(word, max(1, width - 6 - 4 * word.count("'")))
                    yield from (line, *map(shlex.quote, pieces))
                    line = ""
                line += shlex.quote(word)
        yield line


def rerun_command(variants: Variants, condition: Condition, names: Sequence[str], seed: int) -> Command:
    path, here = variants.design.path, Path.cwd()
    shown = str(path.relative_to(here) if path.is_relative_to(here) else path)
    design = f"./{shown}" if shown.startswith("-") else shown
    settings = (("--set", text) for text in variants.arguments(condition))
    return Command([("cosim", "run"), (design,), names, *settings, ("--seed", str(seed))])
