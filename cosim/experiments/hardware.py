"""A network on one memory at one fidelity, with what its audit needs."""

from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from cosim.calibration.audit import Auditor
from cosim.calibration.crossbar import Calibration, calibrate, needed_range
from cosim.calibration.fast_array import FastArray
from cosim.calibration.pulses import calibrate_pulses
from cosim.calibration.reach import covering_span
from cosim.calibration.states import state_map
from cosim.design import Memory, Train
from cosim.design.effects import EFFECTS, active, left_out_of_training, only
from cosim.networks.arrays import Array, IdealArray, LockStepArray, SpiceArray
from cosim.networks.deployed.cells import Cells
from cosim.networks.deployed.trainable import TrainableArray, error_factor
from cosim.networks.perceptron import Network
from cosim.networks.precompile import compile_side_by_side
from cosim.networks.pulsed import PulsedStore
from cosim.networks.stores import Store, TypedStore
from cosim.session import Session, silent


@dataclass(frozen=True)
class Hardware:
    network: Network
    calibration: Calibration | None = None
    auditor: Auditor | None = None

    @property
    def pulsed(self) -> PulsedStore | None:
        return self.network.store if isinstance(self.network.store, PulsedStore) else None

    @property
    def spent(self) -> np.ndarray:
        """So far: the joules of reads, the pulses, and the joules of those."""
        return np.array([self.network.read_energy, *(self.pulsed.totals if self.pulsed else (0, 0))])


def build_hardware(block: Train, memory: Memory, session: Session, resources: ExitStack) -> Hardware:
    """The audit goes on, and circuits at the fidelity `spice` stay loaded, until `resources` is closed."""
    store: Store = TypedStore(memory)
    if not block.network.crossbar:
        return Hardware(Network(block.network, None, store))
    crossbar = memory.crossbar_on(block.network.crossbar)
    crossbar = only(crossbar, EFFECTS.keys() - left_out_of_training(bool(memory.device)))
    network, reach, span, calibration = replace(block.network, crossbar=crossbar), None, None, None
    if block.fidelity == "abstract" and not active(crossbar):
        return Hardware(Network(network, None, store))
    if memory.device:
        pulses = calibrate_pulses(crossbar, memory, session)
        in_ngspice = replace(session, progress=silent) if block.fidelity == "spice" else None
        store, reach = PulsedStore(pulses, block.seed, in_ngspice), pulses.reach
        crossbar = pulses.for_reads
    elif block.fidelity != "abstract" and (device := crossbar.device).programming_error:
        factor = error_factor(device.programming_error)
        span = covering_span(crossbar, device.g_min / device.g_max / factor, factor)
        reach = span * device.g_max
    if block.fidelity == "calibrated":
        [calibration] = session.map("Calibrating in ngspice", lambda g: calibrate(crossbar, g), [reach])
        if session.jobs > 1 and not memory.device and not active(crossbar):
            session.map("Loading the kernels", partial(compile_side_by_side, network), [calibration])
        session.map("Loading the kernels", FastArray.warm_up, [calibration])

    def circuit(shape: tuple[int, int]) -> Array:
        if block.fidelity == "abstract":
            return IdealArray()
        if calibration:
            return FastArray(calibration, shape)
        states = state_map(crossbar.device, crossbar.process, *needed_range(crossbar, reach))
        if crossbar.device.compile().driven:
            return LockStepArray(crossbar, states, shape, session, resources)
        return SpiceArray(crossbar, states, shape, replace(session, progress=silent))

    depths = count()

    def imperfect(shape: tuple[int, int]) -> Array:
        seeds = block.seed, next(depths), memory is block.offload
        return TrainableArray(Cells(crossbar, shape, seeds), circuit, span)

    auditor = (
        resources.enter_context(closing(Auditor(calibration, block.seed, session))) if calibration else None
    )
    return Hardware(Network(network, imperfect if active(crossbar) else circuit, store), calibration, auditor)
