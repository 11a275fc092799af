"""A network on one memory at one fidelity, with what its audit needs."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from cosim.calibration.audit import Moment
from cosim.calibration.crossbar import Calibration, calibrate, needed_range
from cosim.calibration.fast_array import FastArray
from cosim.calibration.states import state_map
from cosim.design import Memory, Train
from cosim.networks.arrays import LockStepArray, SpiceArray
from cosim.networks.perceptron import Network
from cosim.networks.stores import TypedStore
from cosim.session import Session, silent


@dataclass(frozen=True)
class Hardware:
    network: Network
    calibration: Calibration | None = None
    moments: list[Moment] = field(default_factory=list)


def build_hardware(block: Train, memory: Memory, session: Session, resources: ExitStack) -> Hardware:
    """At the fidelity `spice`, circuits stay loaded until `resources` is closed."""
    store = TypedStore(memory)
    if block.fidelity == "abstract" or not block.network.crossbar:
        return Hardware(Network(block.network, None, store))
    crossbar = memory.crossbar_on(block.network.crossbar)
    network, reach = replace(block.network, crossbar=crossbar), None
    if block.fidelity == "calibrated":
        [calibration] = session.map("Calibrating in ngspice", lambda g: calibrate(crossbar, g), [reach])
        return Hardware(Network(network, lambda shape: FastArray(calibration, shape), store), calibration)
    states = state_map(crossbar.device, crossbar.process, *needed_range(crossbar, reach))

    def make_array(shape: tuple[int, int]) -> SpiceArray:
        if crossbar.device.compile().driven:
            return LockStepArray(crossbar, states, shape, session, resources)
        return SpiceArray(crossbar, states, shape, replace(session, progress=silent))

    return Hardware(Network(network, make_array, store))
