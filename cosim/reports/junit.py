"""JUnit XML: a suite for each experiment, and a case for each check."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cosim.errors import InputError
from cosim.files import write_atomically

if TYPE_CHECKING:
    from cosim.reports.review import Outcome, Review

_START = b'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="cosim"'
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class Case(NamedTuple):
    name: str
    tag: str  # failure, error, skipped, or system-out for a pass
    text: str


def write_junit(path: Path, review: Review) -> None:
    stem = review.design.path.stem
    _write(path, [_suite(f"{stem}.{each.name}", _cases(each), each.seconds) for each in review.outcomes])


def write_junit_error(path: Path, design: Path, message: str) -> None:
    """For a run that did not start, so that CI never reads an earlier run's verdicts."""
    _write(path, [_suite(design.stem, [Case("is valid", "error", message)])])


def _cases(outcome: Outcome) -> Iterator[Case]:
    tags = {"pass": "system-out", "fail": "failure", "skipped": "skipped"}
    checks = [Case(each.verdict.check.text, tags[each.state], str(each)) for each in outcome.findings]
    if faults := outcome.faults:
        yield Case("runs", "error", "\n\n".join(faults))
    elif outcome.state == "fail" and all(case.tag != "failure" for case in checks):
        yield Case("runs", "failure", "The experiment failed. Its report says why.")
    else:
        yield Case("runs", "system-out", "The experiment ran to its end.")
    yield from checks


def _suite(name: str, cases: Iterable[Case], seconds: float | None = None) -> Element:
    suite, seen = Element("testsuite", name=name), Counter[str]()
    for case in cases:
        seen[case.name] += 1  # CI systems merge cases of one name.
        unique = case.name + f" ({seen[case.name]})" * (seen[case.name] > 1)
        detail = SubElement(SubElement(suite, "testcase", classname=name, name=unique), case.tag)
        detail.text = case.text
        if case.tag in _COUNTS.values():
            detail.set("message", case.text.partition("\n")[0])
    return _counted(suite, seconds or 0)


def _counted(element: Element, seconds: float) -> Element:
    for attribute, tag in {"tests": "testcase", **_COUNTS}.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    element.set("time", f"{seconds:.3f}")
    return element


def _write(path: Path, suites: list[Element]) -> None:
    _require_ours(path)
    root = Element("testsuites", name="cosim")
    root.extend(suites)
    indent(_counted(root, sum(float(suite.attrib["time"]) for suite in suites)))
    text = _NOT_XML.sub("\ufffd", tostring(root, "unicode"))
    write_atomically(path, _START.partition(b"<testsuites")[0] + text.encode() + b"\n")


def _require_ours(path: Path) -> None:
    try:
        if path.exists() and (not path.is_file() or _start_of(path) not in (b"", _START)):
            raise InputError(
                f"{path} is not a JUnit file of cosim's, so it was left as it is.", hint="Name another file."
            )
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}.") from None


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_START))
