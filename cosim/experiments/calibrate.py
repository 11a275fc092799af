"""Every calibration of a design's crossbars."""

from collections.abc import Sequence

from cosim.calibration.crossbar import Calibration, calibrate
from cosim.calibration.pulses import PulseCalibration, calibrate_pulses
from cosim.design import Crossbar, Design, Memory, Perceptron, Spiking, Train
from cosim.errors import InputError
from cosim.session import Session


def calibrate_design(
    design: Design, names: Sequence[str], session: Session
) -> dict[str, Calibration | PulseCalibration]:
    """The reads of each named crossbar, and its writes: for each memory trained on it, or its own."""
    every = [name for name, block in design.blocks.items() if isinstance(block, Crossbar)]
    crossbars = [design.get(name, Crossbar) for name in dict.fromkeys(names or every)]
    if not crossbars:
        raise InputError(f"{design.path.name} has no crossbar, so there is nothing to calibrate.")
    done: list[Calibration | PulseCalibration] = [
        *session.map("Calibrating in ngspice", calibrate, crossbars)
    ]
    # A spiking network's pulses are calibrated with its neurons, by the run that shows their tables.
    synaptic = [block.crossbar for block in design.blocks.values() if isinstance(block, Spiking)]
    for crossbar in crossbars:
        trains = [
            each
            for each in design.experiments
            if isinstance(each, Train)
            and isinstance(each.network, Perceptron)
            and each.network.crossbar == crossbar
        ]
        used = [
            memory
            for each in trains
            for memory in (each.training_memory, each.offload)
            if memory and memory.device
        ]
        own = [Memory(device=crossbar.device)] * (bool(crossbar.pulses) and crossbar not in synaptic)
        for memory in dict.fromkeys(used or own):
            done.append(calibrate_pulses(memory.crossbar_on(crossbar), memory, session))
    return {each.name if isinstance(each, PulseCalibration) else each.crossbar.name: each for each in done}
