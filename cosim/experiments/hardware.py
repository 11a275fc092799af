"""A network on one memory at one fidelity, with what its audit needs."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace

import numpy as np

from cosim.calibration.audit import Moment
from cosim.calibration.crossbar import Calibration, calibrate, needed_range
from cosim.calibration.fast_array import FastArray
from cosim.calibration.pulses import calibrate_pulses
from cosim.calibration.states import state_map
from cosim.design import Memory, Train
from cosim.networks.arrays import LockStepArray, SpiceArray
from cosim.networks.perceptron import Network
from cosim.networks.pulsed import PulsedStore
from cosim.networks.stores import Store, TypedStore
from cosim.session import Session, silent


@dataclass(frozen=True)
class Hardware:
    network: Network
    calibration: Calibration | None = None
    moments: list[Moment] = field(default_factory=list)

    @property
    def pulsed(self) -> PulsedStore | None:
        return self.network.store if isinstance(self.network.store, PulsedStore) else None

    @property
    def spent(self) -> np.ndarray:
        """So far: the joules of reads, the pulses, and the joules of those."""
        return np.array([self.network.read_energy, *(self.pulsed.totals if self.pulsed else (0, 0))])


def build_hardware(block: Train, memory: Memory, session: Session, resources: ExitStack) -> Hardware:
    """At the fidelity `spice`, circuits stay loaded until `resources` is closed."""
    store: Store = TypedStore(memory)
    if block.fidelity == "abstract" or not block.network.crossbar:
        return Hardware(Network(block.network, None, store))
    crossbar = memory.crossbar_on(block.network.crossbar)
    network, reach = replace(block.network, crossbar=crossbar), None
    if memory.device:
        pulses = calibrate_pulses(crossbar, memory, session)
        in_ngspice = replace(session, progress=silent) if block.fidelity == "spice" else None
        store, reach = PulsedStore(pulses, block.seed, in_ngspice), pulses.reach
    if block.fidelity == "calibrated":
        [calibration] = session.map("Calibrating in ngspice", lambda g: calibrate(crossbar, g), [reach])
        return Hardware(Network(network, lambda shape: FastArray(calibration, shape), store), calibration)
    states = state_map(crossbar.device, crossbar.process, *needed_range(crossbar, reach))

    def make_array(shape: tuple[int, int]) -> SpiceArray:
        if crossbar.device.compile().driven:
            return LockStepArray(crossbar, states, shape, session, resources)
        return SpiceArray(crossbar, states, shape, replace(session, progress=silent))

    return Hardware(Network(network, make_array, store))
