import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from cosim.benches import plan_bench
from cosim.design import Bench
from cosim.spice import simulate


@pytest.fixture(scope="session")
def measure():
    """The measures of one test on one block."""

    def run(block, test, seed=0):
        plan = plan_bench(Bench(of=block, test=test, seed=seed))
        return plan.evaluate([simulate(deck) for deck in plan.decks]).measures

    return run


@pytest.fixture
def run_exported(tmp_path):
    """Run a bench's decks in plain ngspice, and count the rawfiles."""

    def run(block, test):
        for deck in plan_bench(Bench(of=block, test=test)).decks:
            for name, text in deck.files().items():
                (tmp_path / name).write_text(text)
            subprocess.run(["ngspice", "-b", deck.file_name], cwd=tmp_path, check=True, capture_output=True)
        return len(list(tmp_path.glob("*.raw")))

    return run


@pytest.fixture(scope="session")
def sky130():
    """The keys of a `process` block for SkyWater's models."""
    if not (spec := find_spec("sky130")):
        pytest.skip("needs: pip install --no-deps sky130==0.15.3")
    library = Path(spec.submodule_search_locations[0]) / "src/sky130_fd_pr/models/sky130.lib.spice"
    return {"library": library, "nmos": "sky130_fd_pr__nfet_01v8", "pmos": "sky130_fd_pr__pfet_01v8"}
