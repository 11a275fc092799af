"""The package as it is installed, outside the checkout."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest


@pytest.mark.long  # .ci/run installs the package and runs the quickstart too
def test_the_quickstart_runs_from_a_wheel(command, tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, Path(__file__).parents[2]]
    subprocess.run(build, check=True, capture_output=True)  # by way of the source archive
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    installed = {"PYTHONPATH": str(site)}
    where = [sys.executable, "-c", "from cosim.locations import shipped; print(shipped('veriloga'))"]
    assert subprocess.check_output(where, cwd=tmp_path, env=os.environ | installed, text=True).startswith(
        str(site)
    )

    assert command("example", "quickstart", **installed).returncode == 0
    cold = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels"), "NUMBA_DEBUG_CACHE": "1"}
    done = command("run", "quickstart.cosim", "--jobs", 2, "--out", "out", **installed, **cold)
    assert done.returncode == 0
    assert json.loads((tmp_path / "out/training/results.json").read_text())["measures"]["accuracy"] >= 0.84
    # Another process compiled the training loop.
    assert re.findall(r"data (saved|loaded) .*run_images", done.stdout) == ["loaded"]
