"""The unit of a `.measure` line, from its kind and what it reads."""

from collections.abc import Mapping

from cosim.design.units import UNITS, Dimension
from cosim.models.spice.expressions import ExpressionError, Token, is_probe, tokenize
from cosim.models.spice.measures import Measurement, Probe

type Known = Mapping[str, Dimension | None]

PLAIN = UNITS[""].dimension
_PART_UNITS = {"db": "dB", "p": "deg"}
_POSITIONS = ("trig", "when", "min_at", "max_at")
_BENCH_NAMES = {name: UNITS[unit].dimension for name, unit in (("supply", "V"), ("read", "V"), ("time", "s"))}
_KEEP_UNIT = ("abs", "min", "max")


def unit_of(dimension: Dimension | None) -> str:
    """The language's unit for a dimension. Without one, a measure is a plain number in SI units."""
    return next((symbol for symbol, unit in UNITS.items() if unit.dimension == dimension), "")


def measure_units(measures: tuple[Measurement, ...], scale: str) -> dict[str, str]:
    """`scale` is the unit of the time, the frequency or the swept source."""
    known: dict[str, Dimension | None] = {**_BENCH_NAMES}
    units = {}
    for measure in measures:
        if measure.unit and measure.unit not in UNITS:
            hint = f"Choose from: {', '.join(filter(None, UNITS))}."
            raise measure.statement.error(
                f"{measure.unit!r} is not a unit without a prefix", measure.unit, hint
            )
        stated = UNITS[measure.unit].dimension if measure.unit else None
        known[measure.name] = stated or _dimension(measure, UNITS[scale].dimension, known)
        units[measure.name] = measure.unit or unit_of(known[measure.name])
    return units


def probe_dimension(probe: Probe) -> Dimension | None:
    if unit := _PART_UNITS.get(probe.part):
        return UNITS[unit].dimension
    return _of_expression(probe.expression, _BENCH_NAMES)


def _dimension(measure: Measurement, scale: Dimension, known: Known) -> Dimension | None:
    if measure.kind in _POSITIONS:
        return scale
    if measure.kind == "param":
        return _of_expression(str(measure.terms[0][1]), known)
    read = probe_dimension(measure.probes[0])
    return read * scale if read and measure.kind == "integ" else read


def _of_expression(text: str, known: Known) -> Dimension | None:
    """None for anything but sums, products and quotients of known names, probes and numbers."""
    try:
        pending = tokenize(text)[::-1]
        dimension = _sum(pending, known)
    except ExpressionError, LookupError, RecursionError:
        return None
    return None if pending else dimension


def _sum(pending: list[Token], known: Known) -> Dimension:
    """A plain number takes the unit of what it is added to, or compared with in `min` and `max`."""
    terms = {_product(pending, known)}
    while pending and pending[-1] in ("+", "-", ","):
        pending.pop()
        terms.add(_product(pending, known))
    if len(terms - {PLAIN}) > 1:
        raise LookupError
    return next(iter(terms - {PLAIN}), PLAIN)


def _product(pending: list[Token], known: Known) -> Dimension:
    dimension = _factor(pending, known)
    while pending and pending[-1] in ("*", "/"):
        sign, factor = pending.pop(), _factor(pending, known)
        dimension = dimension * factor if sign == "*" else dimension / factor
    return dimension


def _factor(pending: list[Token], known: Known) -> Dimension:
    token = pending.pop()
    if not isinstance(token, str):
        return PLAIN
    if token in ("+", "-", *_KEEP_UNIT):
        return _factor(pending, known)
    if token.startswith("v(state"):  # It is in the model's own unit.
        return PLAIN
    if is_probe(token):
        return UNITS["V" if token[0] == "v" else "A"].dimension
    if token == "(":
        dimension = _sum(pending, known)
        if pending.pop() == ")":
            return dimension
    elif named := known[token]:
        return named
    raise LookupError
