"""Solutions as binary rawfiles, which ngspice's `load` and other waveform viewers read."""

import numpy as np

from cosim.circuits.deck import Deck
from cosim.spice import Solution

# ngspice tells the kind of a plot from these words.
PLOT_NAMES = {
    "op": "Operating Point",
    "dc": "DC transfer characteristic",
    "tran": "Transient Analysis",
    "ac": "AC Analysis",
    "noise": "Noise Spectral Density Curves",
}
# The start of a vector's name -> its type.
VECTOR_TYPES = {
    "v(": "voltage",
    "i(": "current",
    "time": "time",
    "frequency": "frequency",
    "temp-sweep": "temp-sweep",
    "res-sweep": "res-sweep",
}
SWEEP_NAMES = {"v": "v(v-sweep)", "i": "i(i-sweep)", "t": "temp-sweep", "r": "res-sweep"}


def rawfile(deck: Deck, solution: Solution) -> bytes:
    """Every probe, to the last bit. A noise analysis's totals come first, in a plot of their own."""
    title = deck.text.partition("\n")[0].strip("* ")
    points = len(solution.scale)
    curves = {name: values for name, values in solution.vectors.items() if len(values) == points}
    totals = {name: values for name, values in solution.vectors.items() if name not in curves}
    if deck.kind != "op":
        curves = {_scale_name(deck): solution.scale} | curves
    return _plot(title, "Integrated Noise", totals) + _plot(title, PLOT_NAMES[deck.kind], curves)


def _scale_name(deck: Deck) -> str:
    if deck.kind == "dc":
        return SWEEP_NAMES[deck.sweeps()[0].source[0].lower()]
    return "time" if deck.kind == "tran" else "frequency"


def _plot(title: str, name: str, vectors: dict[str, np.ndarray]) -> bytes:
    if not vectors:
        return b""
    table = np.column_stack(list(vectors.values()))
    header = [
        f"Title: {title[:200]}",
        "Date: none",  # The same run gives the same bytes.
        f"Plotname: {name}",
        f"Flags: {'complex' if np.iscomplexobj(table) else 'real'}",
        f"No. Variables: {len(vectors)}",
        f"No. Points: {len(table)}",
        "Variables:",
        *(f"\t{index}\t{vector}\t{_type_of(vector)}" for index, vector in enumerate(vectors)),
        "Binary:\n",
    ]
    return "\n".join(header).encode() + table.tobytes()


def _type_of(vector: str) -> str:
    return next((kind for start, kind in VECTOR_TYPES.items() if vector.startswith(start)), "notype")
