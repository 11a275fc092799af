"""What the sources of an array deliver: power in a DC solution, and charge while word lines rise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cosim.circuits.array import (
    ROWS_PER_SUBCIRCUIT,
    Tile,
    amperes_per_probe,
    column_name,
    driver_volts,
    input_volts,
)
from cosim.circuits.deck import Deck
from cosim.circuits.parts import source_kind
from cosim.design import Crossbar

MOST_TAPS = 64  # along a sense line


@dataclass(frozen=True)
class Metering:
    """Further probes for an `array_deck` of these tiles, and what their values[step, probe] mean."""

    crossbar: Crossbar
    tiles: Sequence[Tile]

    def added_to(self, deck: Deck) -> Deck:
        drivers = [
            f"i({source_kind(volts)}{tile.name}_in{row})".lower()
            for tile in self.tiles
            for row, volts in enumerate(driver_volts(self.crossbar, tile).T)
        ]
        taps = [
            self._tap(tile, row, column)
            for tile in self.tiles
            for column in range(tile.states.shape[1])
            for row in self._tapped_rows(tile)
        ]
        supplies = [f"i({name})" for name in self._supplies]
        return replace(deck, probes=(*deck.probes, *supplies, *drivers, *taps))

    def currents(self, values: np.ndarray) -> np.ndarray:
        """[step, column] in amperes, with the tiles side by side."""
        return self._split(values)[0] * amperes_per_probe(self.crossbar)

    def supply_current(self, values: np.ndarray) -> np.ndarray:
        """[step] from the bit lines' driver, or with `drive = rows` from the word lines'."""
        return -self._split(values)[1][:, 0]

    def input_power(self, values: np.ndarray) -> np.ndarray:
        """[step] in watts, with each input's driver at its full level. A strip pays for its own cells."""
        volts = np.hstack([tile.inputs for tile in self.tiles]) * input_volts(self.crossbar)
        beyond = np.hstack([tile.beyond for tile in self.tiles])
        return np.sum(volts * (-self._split(values)[2] - beyond), axis=1)

    def power(self, values: np.ndarray) -> np.ndarray:
        """[step] in watts, from all sources."""
        return self.input_power(values) - self._split(values)[1] @ list(self._supplies.values())

    def summed_sense_voltage(self, values: np.ndarray) -> np.ndarray:
        """[step]: the sense line's voltage, summed over the selected cells of gate-driven tiles."""
        weights = []
        for tile in self.tiles:
            (rows, columns), taps = tile.states.shape, self._tapped_rows(tile)
            shares = [np.interp(np.arange(rows), taps, unit) for unit in np.eye(len(taps))]
            weights += [tile.inputs @ np.transpose(shares)] * columns
        return np.sum(np.hstack(weights) * self._split(values)[3], axis=1)

    @property
    def _supplies(self) -> dict[str, float]:
        crossbar, supply = self.crossbar, self.crossbar.process.supply
        common = {"vread": crossbar.read} if crossbar.drive == "gates" else {"vword": supply}
        return common | ({"vdd": supply / 2, "vss": -supply / 2} if crossbar.sense else {})

    def _split(self, values: np.ndarray) -> list[np.ndarray]:
        """Into the columns, supplies, drivers and taps."""
        rows, columns = np.sum([tile.states.shape for tile in self.tiles], axis=0)
        return np.split(values, np.cumsum([columns, len(self._supplies), rows]), axis=1)

    def _tapped_rows(self, tile: Tile) -> list[int]:
        """The sense node counts as one row past the last. A node between two subcircuits is left out."""
        if self.crossbar.drive == "rows":
            return []
        rows = len(tile.states)
        along = range(0, rows, -(-rows // MOST_TAPS)) if self.crossbar.wire else ()
        return [*(row for row in along if row % ROWS_PER_SUBCIRCUIT or not row), rows]

    def _tap(self, tile: Tile, row: int, column: int) -> str:
        if row == len(tile.states):
            return f"v({tile.name}_sense{column})"
        return f"v(x{column_name(tile, row, column)}.sense{row})"
