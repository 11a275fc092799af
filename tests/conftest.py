import gc
import os
import subprocess
import sys

import pytest
from hypothesis import settings

import cosim
from cosim.locations import studies

gc.set_threshold(100_000)  # as the command line does
settings.register_profile("cosim", derandomize=True, deadline=None, database=None)
settings.load_profile("cosim")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Keep tests out of the user's cache. Parallel test processes share one, so they calibrate once."""
    root = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "COSIM_CACHE", str((root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "cache")
        )
        yield


@pytest.fixture(scope="session")
def quickstart():
    return studies()["quickstart"]


@pytest.fixture
def design_with(tmp_path, quickstart):
    """Loads the quickstart with further blocks. `array__wire=2` stands for `--set array.wire=2`."""

    def load(blocks="", **settings):
        path = tmp_path / "design.cosim"
        path.write_text(f"{quickstart.read_text()}\n{blocks}")
        return cosim.load(path, {name.replace("__", "."): value for name, value in settings.items()})

    return load


@pytest.fixture
def command(tmp_path):
    """Runs the command line in a scratch folder. Whatever the outcome, there must be no traceback."""

    def run(*arguments, **environment):
        words = [sys.executable, "-m", "cosim", *map(str, arguments)]
        done = subprocess.run(
            words, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
