"""The microcontroller of a spiking network: the timing of each slot, in lock-step with ngspice."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from cosim.circuits.programming import EDGE_STOPS
from cosim.circuits.spiking import CHARGING_SIEMENS, DETECTOR, DETECTOR_CURRENT, SpikingCircuit
from cosim.design.pulse import Pulse
from cosim.design.spiking import DETECT_SHARE
from cosim.spice.analysis import running_integral
from cosim.spice.transient import SteeredTransient

LOGIC_EDGE = 2e-9
LINE_EDGE = 5e-4  # of a slot
WAIT_SHARE = 0.03  # of a slot, for a comparator that is slow to answer at the end of a read
APPROACH, GROWTH = 0.9, 50  # A stretch is at most these times the way to a crossing, and the last stretch.
PULSE_STOPS = 12  # Left alone, ngspice's steps scatter the crystallising pulse's width by 1 %.

type Fire = tuple[int, float]  # the neuron, and the seconds since its input began


class Controller:
    """Slot 0 lets the circuit settle."""

    def __init__(self, circuit: SpikingCircuit, transient: SteeredTransient) -> None:
        self.circuit, self.transient, self.slot = circuit, transient, circuit.block.slot
        self.slots, self.edge = 0, LINE_EDGE * self.slot

    def drive(
        self, levels: Mapping[str, float], edge: float, hold: float = 0, watching: bool = False
    ) -> None:
        sources, outs = {f"v{line}": volts for line, volts in levels.items()}, self.circuit.each("v(out{})")
        self.transient.run(sources, edge, self.transient.now + edge + hold, outs if watching else ())

    def values(self, probe: str) -> np.ndarray:
        """Of every neuron, whose number takes the place of {}."""
        return np.array([self.transient[name] for name in self.circuit.each(probe)])

    def rest(self, *lines: str) -> dict[str, float]:
        return {line: self.circuit.idle[line] for line in lines}

    def next_slot(self) -> None:
        """Lowers the word lines, and waits for the next slot to begin."""
        self.slots += 1
        wait = self.slots * self.slot - self.transient.now - self.edge
        self.drive(self.rest(*self.circuit.word_lines), self.edge, wait)

    def open_slot(self, words: Sequence[str], held: bool, adapting: bool) -> float:
        """Raises these word lines and sets the neurons' mode. Returns the detector's amperes."""
        circuit, rail = self.circuit, self.circuit.rail
        levels = dict.fromkeys(words, circuit.crossbar.process.supply) | {
            f"bit{DETECTOR}": circuit.crossbar.read
        }
        levels |= dict.fromkeys(circuit.each("inhibit{}"), rail if held else -rail)
        self.drive(
            levels | {"frozen": -rail if adapting else rail}, self.edge, DETECT_SHARE * self.slot - self.edge
        )
        return self.transient[DETECTOR_CURRENT]

    def read(self, enabled: bool, rising: float) -> Fire | None:
        """Ends the detector's read and, if enabled, lets the neurons integrate their columns.

        Their thresholds are frozen after the share `rising` of the read.
        """
        circuit, levels, seconds = self.circuit, self.rest(f"bit{DETECTOR}"), self.circuit.crossbar.read_time
        if not enabled:
            self.drive(levels | self.rest(*circuit.word_lines), self.edge)
            return None
        levels |= dict.fromkeys(circuit.each("bit{}"), circuit.crossbar.read) | {"reading": 1.0}
        if not self.edge < rising * seconds < seconds - self.edge:
            return self._integrate([(levels, seconds)])
        return self._integrate([(levels, rising * seconds), (self.rest("frozen"), (1 - rising) * seconds)])

    def charge(self, amperes: np.ndarray, seconds: float) -> Fire | None:
        """Draws steady currents from the neurons' inputs."""
        lines = self.circuit.each("charge{}")
        return self._integrate([(dict(zip(lines, amperes / CHARGING_SIEMENS, strict=True)), seconds)])

    def _integrate(self, stages: Sequence[tuple[Mapping[str, float], float]]) -> Fire | None:
        """Each stage has its changes and its seconds, and at the end those of the first are undone.

        The first fire inhibits the other neurons at once, and its own after the crystallising pulse.
        """
        circuit, begun, ended = self.circuit, self.transient.now + self.edge / 2, self.rest(*stages[0][0])
        ended |= self.rest(*circuit.word_lines)
        for changes, lasting in (*stages, (ended, WAIT_SHARE * self.slot)):
            if self._fires_within(changes, lasting):
                break
        else:
            return None
        winner, inhibits, fired = (
            int(np.argmax(self.values("v(out{})"))),
            circuit.each("inhibit{}"),
            self.transient.now,
        )
        own = inhibits.pop(winner)
        self.drive(ended | self.rest(*inhibits), LOGIC_EDGE)
        for _ in range(PULSE_STOPS):
            self.drive({}, 1.75 * circuit.neuron.set_width / PULSE_STOPS)
        self.drive(self.rest(own), LOGIC_EDGE, circuit.neuron.set_width)
        return winner, fired - begun

    def _fires_within(self, changes: Mapping[str, float], seconds: float) -> bool:
        """Slows down as a membrane nears its threshold, or one long step could land inside a fire."""
        transient, end = self.transient, self.transient.now + seconds
        before, gaps, beyond = transient.now, self._gaps(), 0.0
        self.drive(changes, self.edge, watching=True)
        while self.values("v(out{})").max() <= 0:
            if end - transient.now < LOGIC_EDGE:
                return False
            last, earlier, gaps = transient.now - before, gaps, self._gaps()
            if last < 1.5 * self.edge and changes:  # A current that ramps up gives half of its later slope.
                earlier, changes = 2 * earlier - gaps, {}
            arrival = np.min(last * gaps / np.maximum(earlier - gaps, 1e-15))
            beyond += last * (arrival <= 0)
            shortest = max(min(self.circuit.neuron.set_width, self.edge), beyond / 4)
            before, stretch = transient.now, max(min(APPROACH * arrival, GROWTH * last), shortest)
            self.drive({}, min(stretch, end - before), watching=True)
        return True

    def _gaps(self) -> np.ndarray:
        return self.values("v(xneuron{}.threshold)") - self.values("v(xneuron{}.membrane)")

    def write(self, neuron: int, words: Sequence[str], pulse: Pulse) -> None:
        """One pulse on a neuron's bit line, through the cells on these word lines."""
        bit, word = f"bit{neuron}", pulse.word or self.circuit.crossbar.process.supply
        self.drive(dict.fromkeys(words, word) | {"writing": 1.0}, self.edge, self.edge)
        shares = np.r_[0, EDGE_STOPS, 1]
        for course, hold in ((shares, pulse.width), (shares[::-1], pulse.edge)):
            for share, step in zip(course[1:], np.abs(np.diff(course)), strict=True):
                self.drive({bit: share * pulse.amplitude}, step * pulse.edge, hold * (share == course[-1]))
        self.drive(self.rest("writing", *words), self.edge)

    def weaken(self, pulse: Pulse) -> None:
        """The partial reset of every neuron's device. The neurons must be held."""
        rail = self.circuit.rail
        self.drive({"low": rail - pulse.amplitude}, self.edge, self.edge)
        self.drive({"weaken": rail}, pulse.edge, pulse.width)
        self.drive(self.rest("weaken"), pulse.edge, self.edge)
        self.drive(self.rest("low"), self.edge)

    def joules(self, times: Sequence[float]) -> np.ndarray:
        """What the supplies and bit lines delivered between each two of these times."""
        waves, supplies = self.transient.waves, self.circuit.supplies.items()
        power = -np.sum([waves[f"i({source})"] * waves[f"v({node})"] for source, node in supplies], axis=0)
        return np.diff(np.interp(times, waves.scale, running_integral(power, waves.scale)))


@contextmanager
def controlled(circuit: SpikingCircuit, name: str, slots: int) -> Iterator[Controller]:
    levels = {f"v{line}": volts for line, volts in circuit.idle.items()}
    with SteeredTransient(circuit.deck(name, slots), levels) as transient:
        yield Controller(circuit, transient)
