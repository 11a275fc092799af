"""What a column holds, from its header."""

import re

from cosim.matrices.units import parse_unit, split_unit

UNIT_OF = {
    "voltage": "V",
    "current": "A",
    "conductance": "S",
    "resistance": "ohm",
    "time": "s",
    "target": "S",
}
QUANTITIES = ("conductance", "resistance", "current")  # of readings
ROLE_OF = {unit: role for role, unit in reversed(UNIT_OF.items())}

_TERMINAL = "(?:d|ds|g|gs|s|bl|wl|sl|te|be|top|in|out|app|applied|force|meas|read|set|reset|pulse)"
_NUMBERED = r"(?: (?:id|no|nr|num|number|index|name|count))?"
# In the order of trial. The first ones must be all of the header, so that `cell 1` is not among them.
_WHOLE = {
    "cell": f"(?:cell|device|dev|dut|addr|address|id|row|col|column|wl|bl|chip|die|site){_NUMBERED}",
    "cycle": f"(?:cycle|ramp|run|sweep|curve|loop|trial|iteration|direction|phase|mode){_NUMBERED}",
    "pulse": f"(?:pulses?|step|n){_NUMBERED}|(?:number of|num|n) pulses",
    "level": f"(?:level|state|range|bin){_NUMBERED}",
    "other": f"(?:index|idx|no|point|read|repeat|sample|unnamed 0|){_NUMBERED}",
}
_PART = {
    "other": "temp|temperature|sd|std|stdev|stddev|deviation|variance|sem|sigma|error|compliance|limit|width"
    "|date|timestamp|status",
    "target": "target",
}
_QUANTITIES = {
    "time": "time|timept|elapsed|delay|^(?:t|seconds|minutes|hours?|days?|weeks?|months?|years?)$",
    "conductance": f"conductance|cond|^g{_TERMINAL}?",
    "resistance": f"resistance|res|[hl]rs|^r(?:on|off|{_TERMINAL})?",
    "current": f"current|curr|^[ab]i|i{_TERMINAL}?",
    "voltage": f"voltage|volts?|bias|amplitude|^[ab]v|^u|v{_TERMINAL}?",
}


def words_of(header: str) -> str:
    """In lower case and without the unit: `DrainV (mV)` gives `drain v`."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", split_unit(header)[0])).lower()


def unit_in(header: str, base: str) -> str:
    """The unit that a header states, or else one of this kind among its words, as in `TimeHours`."""
    if stated := split_unit(header)[1]:
        return stated
    text = re.sub(r"\d\s*[^\W\d_]+", " ", header)  # A unit after a value belongs to that value.
    for word in re.findall(r"[^\W\d_]{2,}", text) + re.findall("[A-Z][a-z]{2,}", text):
        unit = parse_unit(word, base if base == "s" else "")
        if unit and unit[1] == base:
            return word
    return ""


def role_of(header: str, kind: str) -> str | None:
    words, unit = words_of(header), parse_unit(stated := split_unit(header)[1])
    if kind == "iv" and words == "id" and header != "id":  # a drain's current
        return "current"
    if not (unit or words.isdigit()):
        for role, pattern in _WHOLE.items():
            if re.fullmatch(pattern, words):
                return role
    named = [
        role for role, pattern in (_PART | _QUANTITIES).items() if re.search(rf"\b(?:{pattern})\b", words)
    ]
    if not (unit or named) and kind == "pulses" and re.search(r"\bpulses\b", words):
        return "pulse"
    if not unit or (named and named[0] in _PART):
        return named[0] if named else None
    # The unit decides, but `TIME (S)` is no conductance.
    agreeing = [role for role in named if (parse_unit(stated, UNIT_OF[role]) or unit)[1] == UNIT_OF[role]]
    return agreeing[0] if len(agreeing) == 1 else ROLE_OF[unit[1]]
