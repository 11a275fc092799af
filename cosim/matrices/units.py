"""Units in a matrix file, which are applied or refused, and never ignored."""

import math
import re

import numpy as np

from cosim.matrices.layout import UNIT, Refusal, Row

PREFIXES = {"": 1, "k": 1e3, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
# A unit in words about the numbers: not one that follows a value, nor a lone letter such as a column's name.
_STATED_UNIT = re.compile(
    rf"(?<![^\W_])(?<![\d.] )(?:(?<=[(\[/])|(?<=in )|(?![VA%]))"
    rf"({UNIT}|(?<=[(\[_])[mun]s|US(?=[)\]]))(?![^\W_])"
)
_BRACKETED = re.compile(r"[(\[]\s*(?![\d\s,]*[)\]])([^()\[\]]+?)\s*[)\]]")


def refuse_stated_units(remarks: list[Row], unit: str) -> None:
    """A unit in a title or comment may or may not be that of the values."""
    for remark in remarks:
        if stated := next((word for word in _STATED_UNIT.findall(remark.text) if word != unit), None):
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
