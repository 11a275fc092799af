"""The deck of a block, for a designer to read and run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cosim.benches import plan_bench
from cosim.calibration.crossbar import needed_range
from cosim.calibration.states import state_map
from cosim.circuits.array import Tile, array_deck, cut
from cosim.circuits.deck import Deck, deck_files
from cosim.design import Bench, Block, Crossbar, Design, Infer, Perceptron, Spiking, Train
from cosim.errors import InputError
from cosim.experiments.images import images_of
from cosim.experiments.operands import checked_conductances, checked_inputs
from cosim.session import Session


def block_decks(design: Design, block: Block, conductances: Any = None, inputs: Any = None) -> Sequence[Deck]:
    """The block's own deck, then any others that it runs."""
    if conductances is not None:
        crossbar, matrix = design.get(block.name, Crossbar), checked_conductances(conductances)
        vectors = checked_inputs(crossbar, np.ones(len(matrix)) if inputs is None else inputs, len(matrix))
        return [_matrix_deck(block.name, crossbar, [matrix], [vectors])]
    if inputs is not None:
        raise InputError("Inputs need conductances to go with them.")
    if isinstance(block, Bench):
        return plan_bench(block).decks
    if isinstance(getattr(block, "network", block), Spiking):
        return [_spiking_deck(design, block)]
    if isinstance(block, Crossbar | Perceptron | Train):
        return [_network_deck(design, block)]
    if isinstance(block, Infer):
        return [_inference_deck(block)]
    hint = "Name a crossbar, a network, a run or a bench. For one point of a sweep, add its --set."
    raise block.error("", "it has no deck of its own", hint)


def export_files(decks: Sequence[Deck]) -> dict[str, str]:
    """Each include is named after the block, so that the decks of several blocks can share a folder."""
    return deck_files(decks, prefix=f"{decks[0].name}_")


def _spiking_deck(design: Design, block: Block) -> Deck:
    """The untrained network, with its lines as they go for the first image."""
    from cosim.experiments.spiking import first_image_deck

    users = (each for each in design.experiments if isinstance(each, Train) and each.network == block)
    training = block if isinstance(block, Train) else next(users, None)
    if not training:
        raise block.error("", "no train block uses it, so it has no size")
    return replace(first_image_deck(training), name=block.name)


def _inference_deck(block: Infer) -> Deck:
    from cosim.experiments.deployment import first_reads
    from cosim.experiments.infer import task_of

    task, _ = task_of(block, Session(audit=False))
    return _matrix_deck(block.name, block.crossbar, *first_reads(block, task))


def _network_deck(design: Design, block: Crossbar | Perceptron | Train) -> Deck:
    """A network's arrays as they stand before training, reading one image."""
    from cosim.networks.perceptron import Network, first_weights

    network = _network_of(design, block)
    if not network.crossbar:
        raise network.error("", "it has no crossbar, so it has no circuit")
    trainings = (other for other in (block, *design.experiments) if isinstance(other, Train))
    training = next((other for other in trainings if other.network == network), None)
    if training:
        image = images_of(training).train_images[:1]
    else:
        image = np.full((1, network.sizes[0]), 255, np.uint8)
    ideal = Network(network)
    ideal.write(first_weights(network, training.seed if training else 0))
    return _matrix_deck(block.name, network.crossbar, ideal.conductances, ideal.layer_inputs(image))


def _network_of(design: Design, block: Crossbar | Perceptron | Train) -> Perceptron:
    if not isinstance(block, Crossbar):
        return block.network if isinstance(block, Train) else block
    users = [
        other for other in design.blocks.values() if isinstance(other, Perceptron) and other.crossbar == block
    ]
    if not users:
        raise block.error(
            "", "no network uses it, so it has no size", "Give it a matrix with --conductances."
        )
    if len({user.sizes for user in users}) > 1:
        names = ", ".join(user.name for user in users)
        raise block.error("", "networks of different sizes use it", f"Name one of them instead: {names}.")
    return users[0]


def _matrix_deck(name: str, crossbar: Crossbar, layers: list[np.ndarray], inputs: list[np.ndarray]) -> Deck:
    """Each layer's conductances[row, column] in siemens, read with its inputs[vector, row]."""
    every_cell = np.concatenate([matrix.ravel() for matrix in layers])
    state_of = state_map(crossbar.device, crossbar.process, *needed_range(crossbar, every_cell))
    tiles = []
    for depth, (matrix, vectors) in enumerate(zip(layers, inputs, strict=True)):
        prefix = f"l{depth}" * (len(layers) > 1)
        for at, (rows, columns) in enumerate(cut(crossbar, matrix.shape)):
            origin = rows.start, columns.start
            tiles.append(
                Tile(f"{prefix}t{at}", state_of(matrix[rows, columns]), vectors[:, rows], origin=origin)
            )
    return array_deck(name, crossbar, tiles)
