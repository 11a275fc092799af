"""Passive arrays of resistors with wires, against badcrossbar and SciPy's sparse LU."""

from functools import partial

import numpy as np

import cosim
from benchmarks.comparison import Comparison, Outcome, agreed_currents, least_seconds
from benchmarks.environments import BADCROSSBAR, SCIPY, Peer
from cosim.calibration.fast_array import FastArray
from cosim.locations import studies

G_MIN, G_MAX, VOLTS = 1e-6, 1e-4, 0.2


def compare(peer: Peer, side: int, vectors: int, wire: float) -> Outcome:
    random = np.random.default_rng(0)
    conductances, inputs = random.uniform(G_MIN, G_MAX, (side, side)), random.random((vectors, side))
    device = {"oxram.model": "resistor", "oxram.g_min": G_MIN, "oxram.g_max": G_MAX}
    crossbar = {"array.access": None, "array.tile": None, "array.wire": wire, "array.read": VOLTS}
    calibration = cosim.calibrate(cosim.load(studies()["quickstart"], device | crossbar))["array"]

    def ours() -> np.ndarray:
        array = FastArray(calibration, conductances.shape)
        array.write(conductances / G_MAX)
        return array.read(inputs) * calibration.amperes

    theirs = peer.run(conductances=conductances, volts=inputs * VOLTS, wire=wire)
    agreement = agreed_currents(ours(), theirs["currents"])
    return Outcome(float(theirs["seconds"]), least_seconds(ours, 5), agreement)


def _row(peer: Peer, goal: float, side: int, vectors: int, wire: float) -> Comparison:
    work = f"Passive {side} x {side}, {wire} ohm wires, {vectors:,} vector{'s' * (vectors > 1)}"
    return Comparison(work, peer.title, goal, partial(compare, peer, side, vectors, wire))


ROWS = [
    *(_row(BADCROSSBAR, 10, side, vectors, 1) for side in (128, 256) for vectors in (1, 1000)),
    _row(BADCROSSBAR, 10, 256, 1000, 10),
    *(_row(SCIPY, 50, 256, 1, wire) for wire in (1, 10)),
]
