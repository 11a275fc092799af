import itertools

import pytest

from cosim.circuits.deck import Deck
from cosim.models import load_device
from cosim.spice import simulate

OPTIONS = "reltol=1e-6 vntol=1e-9 abstol=1e-16 trtol=1 gmin=1e-12"
MODULE = """`include "disciplines.vams"
`include "constants.vams"
{before}
module cell(p, n);
inout p, n;
electrical p, n;
parameter real s = 0.5;
{body}
endmodule
"""


@pytest.fixture
def load(tmp_path):
    """Load a whole file's text or bytes, by default with the parameter `s` as its state."""
    count = itertools.count()

    def load(text, parameters=None, state=("s",), state_range=((0, 1),)):
        path = tmp_path / f"cell{next(count)}.va"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load_device(path, parameters or {}, state, state_range)

    return load


@pytest.fixture
def module(load):
    """Load the body of a module with the ports `p`, `n` and the parameter `s`. It starts on line 8."""
    return lambda body, before="", **options: load(MODULE.format(before=before, body=body), **options)


@pytest.fixture(scope="session")
def spice():
    def spice(subcircuit, circuit, analysis, *probes, options=OPTIONS):
        text = f"* test\n.options {options}\n{subcircuit}\n{circuit}\n"
        return simulate(Deck("test", text, {}, analysis, probes))

    return spice


@pytest.fixture(scope="session")
def currents(spice):
    """The current of each of a one-state model's three forms, at each voltage."""

    def currents(model, voltages, state=0.5, celsius=27):
        forms = {
            model.frozen: f"{model.name} state0={state}",
            model.dynamic: f"{model.name} state0={state}",
            model.driven: f"state {model.name}",
        }
        probes = [f"i(v{index})" for index in range(len(voltages))]
        results = []
        for text, instance in forms.items():
            cells = [f"v{i} a{i} 0 {v}\nx{i} a{i} 0 {instance}" for i, v in enumerate(voltages)]
            circuit = "\n".join([f".temp {celsius}", f"vstate state 0 {state}", *cells])
            solution = spice(text, circuit, "op", *probes)
            results.append([-solution[probe][0] for probe in probes])
        return results

    return currents
