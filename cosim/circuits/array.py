"""Tiles of a crossbar as circuits: cells, columns, wires, drivers and sense nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from PySpice.Spice.Netlist import Netlist, SubCircuit

from cosim.circuits.amplifier import amplifier_files, amplifier_sizes, rails
from cosim.circuits.deck import Deck
from cosim.circuits.parts import (
    RISE_ANALYSIS,
    cell_files,
    number,
    rising,
    section,
    stepped_deck,
    stepped_source,
    wrapped,
)
from cosim.design import Crossbar

ROWS_PER_SUBCIRCUIT = 400  # ngspice 39 allows a subcircuit about 1,000 ports
GATES_PER_TAP = 16  # with all gates on one node, ngspice takes three times as long to order its matrix


@dataclass(frozen=True)
class Tile:
    """A physical array, or a strip of its columns, and the inputs that are stepped through it.

    A row-driven strip sees the rest of its tile through `loads[step, row, column]`, the currents of all
    the tile's cells, in which it starts at column `offset`.
    """

    name: str
    states: np.ndarray  # [row, column]
    inputs: np.ndarray  # [step, row]
    loads: np.ndarray | None = None
    offset: int = 0
    origin: tuple[int, int] = (0, 0)  # of its first cell in the whole matrix
    rising: bool = False  # whether its one input vector rises from 0, in a transient

    @property
    def beyond(self) -> np.ndarray:
        """[step, row]: the current of the cells after a strip."""
        if self.loads is None:
            return np.zeros(self.inputs.shape)
        return self.loads[..., self.offset + self.states.shape[1] :].sum(axis=-1)

    @property
    def sources(self) -> list[str]:
        """In a driven deck: the source of each input, then of each state, row by row."""
        inputs = [f"v{self.name}_in{row}" for row in range(len(self.states))]
        return inputs + [f"v{self.name}_state{row}_{column}" for row, column in np.ndindex(self.states.shape)]


def cut(crossbar: Crossbar, shape: tuple[int, ...]) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of each tile of a matrix."""
    rows, columns = shape
    height, width = crossbar.tile or shape
    for top in range(0, rows, height):
        for left in range(0, columns, width):
            yield slice(top, min(top + height, rows)), slice(left, min(left + width, columns))


def column_name(tile: Tile, row: int, column: int) -> str:
    """Of the subcircuit that holds a cell."""
    part = f"_from{row - row % ROWS_PER_SUBCIRCUIT}" * (len(tile.states) > ROWS_PER_SUBCIRCUIT)
    return f"{tile.name}_column{column}{part}"


def input_volts(crossbar: Crossbar) -> float:
    """The voltage of a driver whose input is 1."""
    return crossbar.process.supply if crossbar.drive == "gates" else crossbar.read


def driver_volts(crossbar: Crossbar, tile: Tile) -> np.ndarray:
    """[step, row]. The cells before a strip lower its Thevenin source, each by its current times its wire."""
    volts = tile.inputs * input_volts(crossbar)
    if tile.loads is None:
        return volts
    return volts - crossbar.wire * tile.loads[..., : tile.offset] @ np.arange(1, tile.offset + 1)


def amperes_per_probe(crossbar: Crossbar) -> float:
    """Turns a probe of an `array_deck` into its column's current."""
    return -1 / crossbar.sense.feedback if crossbar.sense else 1


def array_deck(name: str, crossbar: Crossbar, tiles: Sequence[Tile], driven: bool = False) -> Deck:
    """Reads of some tiles. There is a probe for each column. If `driven`, sources hold the states."""
    supplies = Netlist()
    if crossbar.drive == "gates":
        supplies.V("read", "read", 0, number(crossbar.read))
    else:
        supplies.V("word", "word", 0, number(crossbar.process.supply))
    what = "Every bit line's driver" if crossbar.drive == "gates" else "Every word line is at the supply"
    wire = f"* One wire segment, in ohms\n.param wire={number(crossbar.wire)}\n" * (crossbar.wire > 0)
    sense = crossbar.sense
    files = cell_files(crossbar, driven, amplifier_sizes(sense) if sense else ())
    shared = [wire, section(what, supplies), *([rails(crossbar.process)] if sense else [])]
    probe = "v({}_out{})" if sense else "i(v{}_sense{})"
    kind = "1T1R" if crossbar.access else "passive"
    deck = stepped_deck(
        name,
        f"Crossbar {crossbar.name}: {kind} cells of device {crossbar.device.name}, "
        f"inputs on the {crossbar.drive}",
        crossbar.process,
        files | (amplifier_files(sense) if sense else {}),
        [*shared, *(_TileWriter(crossbar, tile, driven).text() for tile in tiles)],
        (probe.format(tile.name, column) for tile in tiles for column in range(tile.states.shape[1])),
        steps=len(tiles[0].inputs),
    )
    return replace(deck, analysis=RISE_ANALYSIS) if tiles[0].rising else deck


@dataclass(frozen=True)
class _TileWriter:
    crossbar: Crossbar
    tile: Tile
    driven: bool

    def text(self) -> str:
        rows, columns = self.tile.states.shape
        top, left = self.tile.origin
        place = f"rows {top} to {top + rows - 1} and columns {left} to {left + columns - 1} of the matrix"
        sections = [
            f"**** Tile {self.tile.name}: {place}, numbered from 0 within the tile\n",
            self._drivers(),
        ]
        if self.crossbar.drive == "rows" and self.crossbar.wire:
            sections.append(self._row_wires())
        return "\n".join([*sections, *map(self._column, range(columns))])

    def _node(self, name: str) -> str:
        return f"{self.tile.name}_{name}"

    def _input_nodes(self, column: int) -> list[str]:
        """Where each row's input reaches a column. Column -1 is the driver."""
        name, rows = self.tile.name, range(len(self.tile.states))
        if column >= 0 and self.crossbar.drive == "rows" and self.crossbar.wire:
            return [f"{name}_r{row}c{column}" for row in rows]
        return [f"{name}_in{row}" for row in rows]

    def _drivers(self) -> str:
        tile, netlist = self.tile, Netlist()
        volts = driver_volts(self.crossbar, tile)
        for row, node in enumerate(self._input_nodes(-1)):
            if tile.rising:
                netlist.V(node, node, 0, rising(0, volts[0, row]))
            else:
                stepped_source(netlist, node, node, volts[:, row])
        return section("Input drivers", netlist)

    def _row_wires(self) -> str:
        tile, netlist = self.tile, Netlist()
        columns = tile.states.shape[1]
        nodes = list(zip(*map(self._input_nodes, range(-1, columns)), strict=True))
        values = [f"{{{tile.offset + 1}*wire}}" if tile.offset else "{wire}", *["{wire}"] * (columns - 1)]
        netlist.raw_spice = "\n".join(
            f"R{end} {start} {end} {value}"
            for row in nodes
            for (start, end), value in zip(pairwise(row), values, strict=True)
        )
        if tile.loads is not None:
            for row, beyond in enumerate(tile.beyond.T):
                stepped_source(netlist, self._node(f"load{row}"), nodes[row][-1], beyond, "I")
        return section("Row wires, from the drivers on", netlist)

    def _column(self, column: int) -> str:
        """A column, as a chain of subcircuits from row 0 down to the sense node."""
        rows, netlist = len(self.tile.states), Netlist()
        gates, sense = self.crossbar.drive == "gates", self._node(f"sense{column}")
        inputs, ends = self._input_nodes(column), [sense, "read"][: 1 + gates]
        definitions: list[str] = []
        before: list[str] = []
        for first in range(0, rows, ROWS_PER_SUBCIRCUIT):
            part = range(first, min(first + ROWS_PER_SUBCIRCUIT, rows))
            name = column_name(self.tile, first, column)
            joined = self.crossbar.wire and part.stop < rows
            after = [f"{name}_{line}" for line in ("sense", "bit")[: len(ends)]] if joined else ends
            ports = [*inputs[first : part.stop], *before, *after, *["word"] * (not gates)]
            if self.driven:
                for row in part:
                    ports.append(state := self._node(f"state{row}_{column}"))
                    netlist.V(state, state, 0, number(self.tile.states[row, column]))
            definitions.append(str(self._column_part(name, column, part)))
            netlist.X(name, name, wrapped(ports))
            before = after if joined else []
        if self.crossbar.sense:
            output = self._node(f"out{column}")
            netlist.X(output, "transimpedance", sense, output, "vdd", "vss")
            netlist.raw_spice = f".nodeset v({sense})=0 v({output})=0"  # many amplifiers start badly without
        else:
            netlist.V(sense, sense, 0, 0)
        end = "amplifier" if self.crossbar.sense else "virtual ground"
        return f"* Column {column}, and the {end} that measures it\n{''.join(definitions)}{netlist}"

    def _column_part(self, name: str, column: int, rows: range) -> SubCircuit:
        gates, wired = self.crossbar.drive == "gates", self.crossbar.wire > 0
        lines = ("sense", "bit")[: 1 + gates]

        def node(line: str, row: int) -> str:
            return f"{line}{row}" if wired and row < rows.stop else line

        before = [node(line, rows.start) for line in lines if wired and rows.start]
        controls = [f"state{row}" for row in rows if self.driven]
        ports = [*(f"in{row}" for row in rows), *before, *lines, *["word"] * (not gates), *controls]
        part, elements = SubCircuit(name, wrapped(ports)), []
        for row, state in zip(rows, self.tile.states[rows, column].tolist(), strict=True):
            tap = f"tap{row // GATES_PER_TAP}"
            top, word = (node("bit", row), f"in{row}") if gates else (f"in{row}", tap)
            if not gates and (row == rows.start or not row % GATES_PER_TAP):
                elements.append(f"V{tap} {tap} word 0")
            rest = f"state{row} cell" if self.driven else f"0 cell state={number(state)}"
            elements.append(f"Xcell{row} {top} {node('sense', row)} {word} {rest}")
            for line in lines if wired else ():
                elements.append(f"R{line}{row} {node(line, row)} {node(line, row + 1)} {{wire}}")
        part.raw_spice = "\n".join(elements)  # as text, since a PySpice element costs 30 times as much
        return part
