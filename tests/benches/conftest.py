import subprocess

import pytest

import cosim

HARDWARE = """\
device ohmic {
  model = resistor
  g_min = 1 uS
  g_max = 20 uS
}
device oxram {
  model = filament_rram
  g_min = 1 uS
  g_max = 20 uS
}
device heater {
  model = pcm
  g_min = 3.3 uS
  g_max = 33 uS
}
amplifier tia { }
neuron cell {
  device    = heater
  amplifier = tia
}
crossbar array { device = ohmic }
crossbar rram { device = oxram }
"""


@pytest.fixture
def bench(tmp_path):
    """Loads a design with the bench `b`. `array__wire=2` stands for `--set array.wire=2`."""

    def load(of, test, checks="", spice=None, blocks="", **settings):
        if spice is not None:
            (tmp_path / "own.cir").write_bytes(spice if isinstance(spice, bytes) else spice.encode())
            test = f'stimulus(file = file("own.cir"), {test})'
        path = tmp_path / "design.cosim"
        path.write_text(f"bench b {{\nof = {of}\ntest = {test}\n{checks}\n}}\n{HARDWARE}{blocks}")
        return cosim.load(path, {name.replace("__", "."): value for name, value in settings.items()})

    return load


@pytest.fixture
def measure(bench):
    return lambda *arguments, **settings: cosim.run(bench(*arguments, **settings)).measures


@pytest.fixture
def ngspice():
    """Runs a deck in plain ngspice, in its own folder, and gives what it prints."""

    def run(deck):
        command = ["ngspice", "-b", deck.name]
        done = subprocess.run(command, cwd=deck.parent, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0 and "rror" not in done.stderr, done.stdout + done.stderr
        return done.stdout

    return run
