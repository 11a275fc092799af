import numpy as np
import pytest

from cosim.circuits.deck import Deck
from cosim.locations import shipped
from cosim.spice import simulate


@pytest.fixture
def read_error():
    """The worst error of a read, as the audit defines it."""

    def error(found, expected, floor=0.0):
        scale = np.maximum(np.abs(expected).max(axis=1, keepdims=True), floor)
        return (np.abs(found - expected) / scale).max()

    return error


@pytest.fixture
def converged():
    """A twin with a twentieth of the tolerance that leaves out no cell."""

    def strict_twin(array):
        twin = array.twin()
        technology = twin.memory.technology
        leakage = np.float32(technology.gate_driven)
        strict = technology._replace(tolerance=technology.tolerance / np.float32(20), leakage=leakage)
        twin.memory = twin.memory._replace(technology=strict)
        return twin

    return strict_twin


@pytest.fixture
def operands():
    """Seeded conductances in the device's window, and dense, sparse and full inputs."""

    def draw(design, shape):
        random, crossbar = np.random.default_rng(shape), design.blocks["array"]
        conductances = random.uniform(crossbar.device.g_min, crossbar.device.g_max, shape)
        inputs = random.random((3, shape[0]))
        inputs[1] *= inputs[1] >= np.quantile(inputs[1], 0.8)
        inputs[2] = 1
        return conductances, np.ceil(inputs - 0.1) if crossbar.drive == "gates" else inputs

    return draw


@pytest.fixture
def flat_circuit():
    """Solves the documented circuit, written here without cosim's builders, model lowering or state map."""

    def solve(conductances, drivers, drive, wire, analysis):
        rows, columns = conductances.shape
        lines = ["* flat", ".options reltol=1e-6 gmin=1e-18", ".lib generic_process.lib tt", "Vdd vdd 0 1.8"]
        lines += [f"Vin{i} r{i}_-1 0 {value}" for i, value in enumerate(drivers)]
        for j in range(columns):
            lines += [f"Vs{j} s{rows}_{j} 0 0", f"Vb{j} b{rows}_{j} 0 0.2"]
        for (i, j), g in np.ndenumerate(conductances):
            top, gate, feed = (f"r{i}_{j}", "vdd", f"r{i}_{j - 1}")
            if drive == "gates":
                top, gate, feed = f"b{i}_{j}", f"r{i}_-1", f"b{i + 1}_{j}"
            lines += [
                f"Rtop{i}_{j} {feed} {top} {wire}",
                f"B{i}_{j} {top} d{i}_{j} I={g * 0.1 / np.sinh(0.4)}*sinh(v({top},d{i}_{j})/0.25)",
                f"M{i}_{j} d{i}_{j} {gate} s{i}_{j} 0 generic_nfet w=1u l=0.15u",
                f"Rs{i}_{j} s{i}_{j} s{i + 1}_{j} {wire}",
            ]
        library = {"generic_process.lib": (shipped("netlists") / "generic_process.lib").read_text()}
        probes = [f"i(v{line}{j})" for line in "sb" for j in range(columns)]
        probes += [f"i(vin{i})" for i in range(rows)]
        return simulate(
            Deck("flat", "\n".join(lines).replace("_-1", "_in"), library, analysis, tuple(probes))
        )

    return solve
