import re
import subprocess

import pytest


@pytest.fixture
def batch(tmp_path):
    """Run a deck and commands in plain ngspice, which must not complain. Gives what it prints, by name."""

    def run(deck, *commands):
        folder = tmp_path / "batch"
        folder.mkdir(exist_ok=True)
        control = "\n".join([".control", "set num_threads=1", "set numdgt=12", *commands, "quit", ".endc"])
        (folder / "deck.cir").write_text(f"test\n{deck}\n{control}\n.end\n")
        command = ["ngspice", "-b", "-n", "deck.cir"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, check=False)
        output = done.stdout + done.stderr
        assert not re.search("warning|error", output, re.IGNORECASE), output
        assert [path.name for path in folder.iterdir()] == ["deck.cir"]
        return {name: float(value) for name, value in re.findall(r"(?m)^(\S+) *= +([-\d.e+]+)(?!\S)", output)}

    return run
