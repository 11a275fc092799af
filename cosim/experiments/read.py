"""Column currents for the user's own conductances and inputs."""

from dataclasses import dataclass
from functools import partial
from time import perf_counter

import numpy as np

from cosim.calibration.audit import READS_PER_MOMENT, Audit, audit, capture, moment_count
from cosim.calibration.crossbar import calibrate, needed_range
from cosim.calibration.fast_array import FastArray
from cosim.calibration.states import state_map
from cosim.design import Crossbar
from cosim.language.selection import checked_option
from cosim.networks.arrays import Array, IdealArray, SpiceArray
from cosim.session import Session

CELL_READS_PER_JOB, LEAST_VECTORS_PER_JOB = 50_000_000, 256


@dataclass(frozen=True)
class ReadResult:
    crossbar: Crossbar
    fidelity: str
    seed: int
    currents: np.ndarray  # [vector, column] in amperes
    solve_seconds: float
    read_energy: float | None = None  # joules, the mean over the vectors. The fidelity 'abstract' has none.
    audit: Audit | None = None

    @property
    def audit_error(self) -> float | None:
        return self.audit.error if self.audit else None

    @property
    def passed(self) -> bool:
        return not self.audit or self.audit.passed


def run_read(
    crossbar: Crossbar,
    conductances: np.ndarray,
    inputs: np.ndarray,
    fidelity: str,
    seed: int,
    session: Session,
) -> ReadResult:
    """The matrices come from `cosim.experiments.operands`."""
    checked_option("seed", seed)
    if checked_option("fidelity", fidelity) == "calibrated":
        return _read_calibrated(crossbar, conductances, inputs, seed, session)
    array: Array = IdealArray()
    if fidelity == "spice":
        states = state_map(crossbar.device, crossbar.process, *needed_range(crossbar, conductances))
        array = SpiceArray(crossbar, states, conductances.shape, session)
    started = perf_counter()
    array.write(conductances / crossbar.device.g_max)
    currents = array.read(inputs) * (crossbar.read * crossbar.device.g_max)
    energy = array.energy / len(inputs) if isinstance(array, SpiceArray) else None
    return ReadResult(crossbar, fidelity, seed, currents, perf_counter() - started, energy)


def _read_calibrated(
    crossbar: Crossbar, conductances: np.ndarray, inputs: np.ndarray, seed: int, session: Session
) -> ReadResult:
    [calibration] = session.map("Calibrating in ngspice", lambda g: calibrate(crossbar, g), [conductances])
    batches = _batches(len(inputs), conductances.size)
    warm_up = partial(FastArray.warm_up, calibration, conductances.shape)
    session.map("Loading the kernels", warm_up, [batches[0].stop])
    started = perf_counter()
    scaled = conductances / crossbar.device.g_max
    array = FastArray(calibration, conductances.shape)
    array.write(scaled)
    currents = np.empty((len(inputs), array.shape[1]))

    def read_batch(batch: slice) -> float:
        twin = array.twin()
        np.multiply(twin.read(inputs[batch]), calibration.amperes, out=currents[batch], dtype=float)
        return twin.energy

    energy = sum(session.map("Reading", read_batch, batches)) / len(inputs)
    seconds = perf_counter() - started
    moments = [
        capture(
            array,
            f"input {' and '.join(map(str, chosen + 1))}",
            scaled,
            inputs[chosen],
            among=batches[0].stop,
        )
        for chosen in _audited_vectors(crossbar, currents, conductances.size, seed)
    ]
    audited = audit(calibration, moments, seed, session)
    return ReadResult(crossbar, "calibrated", seed, currents, seconds, energy, audited)


def _batches(vectors: int, cells: int) -> list[slice]:
    """Of about one size, whatever the number of threads, so that the answer does not depend on that."""
    count = -(-vectors // max(LEAST_VECTORS_PER_JOB, CELL_READS_PER_JOB // max(cells, 1000)))
    return [slice(vectors * at // count, vectors * (at + 1) // count) for at in range(count)]


def _audited_vectors(crossbar: Crossbar, currents: np.ndarray, cells: int, seed: int) -> list[np.ndarray]:
    """Groups of vectors from the start to the end of the batch, with the one that draws most among them."""
    count, random = moment_count(crossbar), np.random.default_rng([seed, 1])
    drawn = np.abs(currents).max(axis=1)
    live = np.flatnonzero(drawn) if drawn.any() else np.arange(len(drawn))
    stretches = np.array_split(live, min(count, -(-len(live) // READS_PER_MOMENT)))
    groups = []
    for stretch in stretches:
        heaviest = stretch[drawn[stretch].argmax()]
        others = random.permutation(stretch[stretch != heaviest])[: READS_PER_MOMENT - 1]
        groups.append(np.sort([heaviest, *others]))
    # With few vectors, the rest of the budget goes to other tiles or strips.
    in_one_deck = cells <= crossbar.audit_cells and not crossbar.tile
    return groups if in_one_deck else [groups[at % len(groups)] for at in range(count)]
