"""Units in a matrix file, which are applied or refused, and never ignored."""

import math
import re
from unicodedata import normalize

import numpy as np

from cosim.matrices.layout import UNIT, Refusal, Row

PREFIXES = {"": 1, "k": 1e3, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
# A unit in words about the numbers: not one that follows a value, nor a lone letter such as a column's name.
_STATED_UNIT = re.compile(
    rf"(?<![^\W_])(?<![\d.] )(?:(?<=[(\[/])|(?<=in )|(?![VA%]))"
    rf"({UNIT}|(?<=[(\[_])[mun]s|US(?=[)\]]))(?![^\W_])"
)
_BRACKETED = re.compile(r"[(\[]\s*(?![\d\s,]*[)\]])([^()\[\]]+?)\s*[)\]]")
_TRAILING = re.compile(r"(?:[_/,]|\s)\s*([^\s_/,]+)\s*$")
_ANY_CASE = re.compile("[munp]?[avs]", re.IGNORECASE | re.ASCII)
_WORDS = {"milli": "m", "micro": "u", "nano": "n", "pico": "p", "kilo": "k", "mega": "M", "\ufffd": "u"}
_BASES = {
    "V": "V|(?i:volts?)",
    "A": "A|(?i:amp(?:ere)?s?)",
    "S": "S|(?i:siemens|mhos?)",
    "ohm": "[Ω\u2126]|(?i:ohms?)",
    "s": "s|(?i:sec(?:ond)?s?)",
}
_LONG_TIMES = {"min": 60, "minutes": 60, "h": 3600, "hr": 3600, "hours": 3600, "d": 86400, "days": 86400}
# Only where a time is expected: elsewhere `HRS` is a state of high resistance, and `Min` a minimum.
_TIME_WORDS = {"min|minute": 60, "hr?|hour": 3600, "day": 86400, "week": 604_800, "yr|year": 31_557_600}
_TIME_WORDS["month"] = _TIME_WORDS["yr|year"] // 12


def parse_unit(word: str, expected: str = "") -> tuple[float, str] | None:
    """The scale and the SI unit of a voltage, current, conductance, resistance or time.

    The `expected` unit may be in the wrong case, as in `UA`.
    """
    if _ANY_CASE.fullmatch(word) and word[-1].lower() == expected.lower():
        return PREFIXES[word[:-1].lower()], expected
    if word in _LONG_TIMES:
        return _LONG_TIMES[word], "s"
    for pattern, seconds in _TIME_WORDS.items() if expected == "s" else ():
        if re.fullmatch(f"(?i)(?:{pattern})s?", word):
            return seconds, "s"
    for spelled, prefix in _WORDS.items():
        word = re.sub(f"(?i)^{spelled}(?=.)", prefix, word)
    scales = PREFIXES | {"K": 1e3, "M": 1e6, "G": 1e9}
    for base, pattern in _BASES.items():
        if (match := re.fullmatch(f"(.??)(?:{pattern})", word)) and match[1] in scales:
            return scales[match[1]], base
    return None


def split_unit(name: str) -> tuple[str, str]:
    """A header's words and its unit, or "". What is in brackets counts as a unit even if it is unknown."""
    name = normalize("NFKC", name)
    if found := sorted(_BRACKETED.finditer(name), key=lambda match: not parse_unit(match[1])):
        return name.replace(found[0][0], " ").strip(), found[0][1]
    if (last := _TRAILING.search(name)) and not name[: last.start()][-1:].isdigit():
        word = last[1]
        if parse_unit(word) or (len(word) == 2 and _ANY_CASE.fullmatch(word)):
            return name[: last.start()].removesuffix(" in"), word
    return name, ""


def stated_units(remark: Row) -> list[str]:
    return _STATED_UNIT.findall(remark.text)


def refuse_stated_units(remarks: list[Row], unit: str) -> None:
    """A unit in a title or comment may or may not be that of the values."""
    for remark in remarks:
        if stated := next((word for word in stated_units(remark) if word != unit), None):
            raise Refusal(f"line {remark.line} speaks of '{stated}'. {_unit_advice(unit)}")


def _unit_advice(unit: str) -> str:
    if unit:
        return f"Give plain values in {unit}, or put a unit such as u{unit} in each cell or column header."
    return "These values must be plain numbers, with no unit."


def unit_scale(stated: str, unit: str, place: str) -> float:
    scales = {prefix + unit: scale for prefix, scale in PREFIXES.items()} if unit else {"%": 0.01}
    if stated not in scales:
        raise Refusal(f"{place} has the unit '{stated}'. {_unit_advice(unit)}")
    return scales[stated]


def header_scales(header: list[str], skip: int, unit: str, line: int) -> np.ndarray:
    scales = []
    for column, name in enumerate(header, 1):
        place = f"line {line}, column {column}"
        stated = {
            unit_scale(word, unit, place) for word in _BRACKETED.findall(name) + _STATED_UNIT.findall(name)
        }
        scales.append(stated.pop() if len(stated) == 1 else math.nan if stated else None)
    given = {scale for scale in scales if scale is not None}
    columns = [1.0 if scale is None and given <= {1} else scale for scale in scales[skip:]]
    result = np.array(columns, dtype=float)
    if np.isnan(result).any():
        raise Refusal(f"line {line} does not give each column one unit. {_unit_advice(unit)}")
    return result
