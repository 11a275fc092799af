import numpy as np
import pytest

from cosim.circuits.deck import Deck
from cosim.design import Device, ModelSource, built_in_models
from cosim.experiments.bench import run_bench
from cosim.language import load
from cosim.session import Session
from cosim.spice import simulate

# x rises at `rate` per volt above 1 V, falls likewise below -1 V, and decays with `tau`.
LINEAR_DEVICE = """\
.subckt linear top bottom rate=1e5 tau=1e12
Bread top bottom i={v(top,bottom)*(1u+19u*v(x))}
Cx x 0 1
Bx 0 x i={rate*(max(v(top,bottom)-1,0)-max(-v(top,bottom)-1,0))-v(x)/tau}
.ends
"""


class Bare:
    """A built-in device, with no cell around it."""

    def __init__(self, name, temperature=27, **parameters):
        source = ModelSource(built_in_models()[name], tuple(parameters.items()))
        self.model, self.temperature = Device(model=source, g_min=1e-6, g_max=2e-6).compile(), temperature
        self.nodes = [f"x1.{self.model.state_node(index)}" for index in range(len(self.model.states))]

    def _solve(self, sources, instance, analysis, probes):
        ports = "top 0 gate" if self.model.gated else "top 0"
        lines = [
            "* bare device",
            f".temp {self.temperature}",
            ".options reltol=1e-6 trtol=1 chgtol=1e-3 minbreak=1e-13",
            self.model.dynamic,
            f"X1 {ports} {self.model.name} {instance}",
            *sources,
        ]
        return simulate(Deck("bare", "\n".join(lines), {}, analysis, tuple(probes)))

    def transient(self, start, corners):
        """The times, and each state. `corners` are (time, voltage) of the gate, or else of the top."""
        curve = "\n+ ".join(f"{time:.15g} {voltage}" for time, voltage in corners)
        sources = [f"Vdrive {'gate' if self.model.gated else 'top'} 0 PWL({curve})"]
        sources += ["Vtop top 0 0"] * self.model.gated
        instance = " ".join(f"state{index}={value}" for index, value in enumerate(start))
        stop, probes = corners[-1][0], [f"v({node})" for node in self.nodes]
        solution = self._solve(sources, instance, f"tran {stop / 1e4:g} {stop:.15g} 0 {stop / 200:g}", probes)
        return solution.scale, *(solution[probe] for probe in probes)

    def pinned(self, states, top=0.0, gate=0.0):
        """The current, and the rate of each state."""
        pins = [f"Vpin{index} {node} 0 {states[index]}" for index, node in enumerate(self.nodes)]
        probes = ["i(vtop)", *(f"i(vpin{index})" for index in range(len(pins)))]
        solution = self._solve([f"Vtop top 0 {top}", f"Vgate gate 0 {gate}", *pins], "pinned=1", "op", probes)
        current, *rates = (solution[probe][0] for probe in probes)
        return -current, *rates

    @staticmethod
    def train(amplitudes, width, edge=1e-9, gap=50e-9):
        period, shape = width + 2 * edge + gap, np.cumsum([gap, edge, width, edge])
        corners = [(0, 0)]
        for index, amplitude in enumerate(amplitudes):
            corners += zip(index * period + shape, (0, amplitude, amplitude, 0), strict=True)
        return [*corners, (len(amplitudes) * period + gap, 0)]


@pytest.fixture
def bare():
    return Bare


@pytest.fixture
def bench(tmp_path):
    """Builds a bench on a crossbar of one device. `model` is a built-in one, or `linear(...)`."""
    (tmp_path / "linear.sub").write_text(LINEAR_DEVICE)

    def build(model, test, *settings):
        if model.startswith("linear"):
            parameters = model.removeprefix("linear").strip("()")
            model = f'file("linear.sub", {parameters})\n state = x\n state_range = [0, 1]'
        (tmp_path / "cell.cosim").write_text(
            "process generic { }\n"
            f"device memory {{\n model = {model}\n g_min = 1 uS\n g_max = 20 uS\n}}\n"
            "crossbar array { device = memory }\n"
            f"bench cell {{\n of = array\n test = {test}\n}}\n"
        )
        return load(tmp_path / "cell.cosim", set=list(settings)).blocks["cell"]

    return build


@pytest.fixture
def measure(bench):
    return lambda *arguments: run_bench(bench(*arguments), Session(jobs=1)).measures
