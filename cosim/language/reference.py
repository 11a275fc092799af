"""Generates docs/reference.md from the blocks' own declarations: `python -m cosim.language.reference`."""

from collections.abc import Iterable, Iterator
from inspect import getdoc

from cosim.design import BLOCKS, kinds
from cosim.design.block import Key, Record
from cosim.design.experiment import Lines
from cosim.language.spelling import write_value

_INTRODUCTION = """# Reference

Every block, key and measure. [The design language](language.md) gives the syntax.

`python -m cosim.language.reference > docs/reference.md` writes this page from the classes in `cosim/design/`.
"""


def reference_page() -> str:
    return "\n".join([_INTRODUCTION, *(section for block in BLOCKS.values() for section in _sections(block))])


def _sections(record: type[Record], heading: str = "##") -> Iterator[str]:
    keys = record.declared()
    yield f"{heading} {record.keyword}\n\n{getdoc(record)}\n"
    entries = sorted(keys.items(), key=lambda item: isinstance(item[1].kind, Lines))
    yield _table(("Key", "Value", "Default", "Meaning"), (_row(name, key) for name, key in entries))
    if measures := getattr(record, "MEASURES", None):
        rows = (
            (f"`{name}`", each.values.noun, "calibrated" if each.calibrated_only else "any", each.meaning)
            for name, each in measures.items()
        )
        yield _table(("Measure", "Value", "Fidelity", "Meaning"), rows)
    for key in keys.values():
        if isinstance(part := key.kind.inner, kinds.Part):
            for option in part.options.values():
                yield from _sections(option, "###")


def _row(name: str, key: Key) -> tuple[str, ...]:
    if isinstance(key.kind, Lines):
        name, default = key.kind.word, "no lines"
    elif isinstance(key.kind, kinds.Reference) and key.kind.implied:
        default = "the only one"
    else:
        default = "required" if key.required else f"`{write_value(key.kind, key.default)}`"
    return f"`{name}`", key.kind.describe(), default, key.meaning


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ("---",) * len(header), *rows))


if __name__ == "__main__":
    print(reference_page(), end="")
