"""One layer of neurons: its weights, the memory that holds them, and the array that reads them.

Compiled, `weigh` uses ideal arithmetic or a calibrated array, and `learn` a typed memory or tables of pulses.
As plain Python they ask any array that has `write` and `read`, and any `pulser`, such as ngspice.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.kernels.array import read, write_conductances, write_slot
from cosim.kernels.compiler import compiled_as, routine, shared
from cosim.kernels.lanes import ONE, ZERO, Floats, Lanes, gather, larger
from cosim.kernels.memory import decay, update
from cosim.kernels.pulses import PulsedCells, pass_sample, request_pulses, scatter_steps, sense_states


class Layer(NamedTuple):
    array: Any  # None for ideal arithmetic
    memory: Any  # a TypedMemory or PulsedCells
    pulser: Any  # None, or what takes the place of `pass_sample`
    weights: Floats  # [output, input], with the bias last
    inputs: Floats  # [input], ending in the bias's 1
    currents: Floats  # [2 * output], in units of read * g_max
    outputs: Floats  # [output]
    steps: Floats  # [output], the learning rate times dE/dy
    g_min: np.float32  # in units of g_max
    binary: bool  # whether inputs are rounded to 0 or 1, as word lines need


@shared
def conductance(weight: Lanes, g_min: np.float32) -> Lanes:
    """Of the first cell of a pair, in units of g_max. The second has that of -weight."""
    return g_min + larger(weight, ZERO) * (ONE - g_min)


def conductances(layer: Layer) -> NDArray[np.float64]:
    """[row, column] in units of g_max."""
    if isinstance(layer.memory, PulsedCells):
        return layer.memory.conductances.T.astype(float)
    return pair_conductances(layer.weights.T.astype(float), layer.g_min)


def pair_conductances(weights: NDArray[Any], g_min: np.float32) -> NDArray[Any]:
    """[row, 2 * output] from weights[row, output]."""
    return conductance(np.stack([weights, -weights], axis=-1), g_min).reshape(len(weights), -1)


def weigh(layer: Layer) -> bool:
    """Leaves y in the layer's outputs. False if the read did not converge."""
    layer.currents[:] = layer.array.read(layer.inputs[np.newaxis])[0]
    _subtract_pairs(layer)
    return True


def advance(layer: Layer, learning: bool) -> None:
    """Lets one sample pass, with or without an update, and puts the outcome on the array."""
    if isinstance(layer.memory, PulsedCells):
        _advance_pulsed(layer, learning)
    else:
        _advance_typed(layer, learning)
    layer.array.write(conductances(layer))


def _give_pulses(layer: Layer) -> None:
    (layer.pulser or pass_sample)(layer.memory)


def _is_ideal(layer_type: Any) -> bool:
    return str(layer_type[0]) == "none"


@compiled_as(weigh)
def _compiled_weigh(layer: Any) -> Any:
    return (lambda layer: _multiply(layer)) if _is_ideal(layer) else (lambda layer: _read_pairs(layer))


@compiled_as(advance)
def _compiled_advance(layer: Any, learning: Any) -> Any:
    def ideal(layer: Layer, learning: bool) -> None:
        _advance_typed(layer, learning)

    def typed(layer: Layer, learning: bool) -> None:
        _advance_typed(layer, learning)
        _write_pairs(layer)

    def pulsed(layer: Layer, learning: bool) -> None:
        _advance_pulsed(layer, learning)
        write_conductances(layer.array, layer.memory.conductances)

    return ideal if _is_ideal(layer) else pulsed if layer[1].instance_class is PulsedCells else typed


@compiled_as(_give_pulses)
def _compiled_give_pulses(layer: Any) -> Any:
    return lambda layer: pass_sample(layer.memory)


@shared
def _advance_typed(layer: Layer, learning: bool) -> None:
    if learning:
        update(layer.memory, layer.weights, layer.inputs, layer.steps)
    else:
        decay(layer.memory, layer.weights)


@shared
def _advance_pulsed(layer: Layer, learning: bool) -> None:
    if learning:
        request_pulses(layer.memory, layer.inputs, layer.steps)
    else:
        layer.memory.pulses.fill(0)
    scatter_steps(layer.memory)
    _give_pulses(layer)
    sense_states(layer.memory, layer.weights)


@routine
def _write_pairs(layer: Layer) -> None:
    array = layer.array
    for output in range(len(layer.weights)):
        for slot in range(len(array.row_of)):
            weight = gather(layer.weights[output], array.row_of[slot])
            write_slot(array, 2 * output, slot, conductance(weight, layer.g_min))
            write_slot(array, 2 * output + 1, slot, conductance(ZERO - weight, layer.g_min))


@routine
def _read_pairs(layer: Layer) -> bool:
    converged = read(layer.array, layer.inputs, layer.currents)
    _subtract_pairs(layer)
    return converged


@shared
def _subtract_pairs(layer: Layer) -> None:
    for j in range(len(layer.outputs)):
        layer.outputs[j] = (layer.currents[2 * j] - layer.currents[2 * j + 1]) / (ONE - layer.g_min)


@routine
def _multiply(layer: Layer) -> bool:
    for j in range(len(layer.outputs)):
        weights, y = layer.weights[j], ZERO
        for i in range(len(weights)):
            y += weights[i] * layer.inputs[i]
        layer.outputs[j] = y
    return True
