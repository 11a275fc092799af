import pytest

import cosim

DESIGN = """
device cell {
  model = gated_rram(t_write = 2 us, t_short = 100 us, consolidation = 0, window_decay = 1)
  g_min = 1 uS
  g_max = 20 uS
}
device lasting {
  model = gated_rram(t_write = 2 us, t_short = 10 ms, consolidation = 0, levels = 8, window_decay = 0.01)
  g_min = 1 uS
  g_max = 20 uS
}
crossbar array {
  device = cell
  wire = 5 ohm
  set = pulse(amplitude = 1.2 V, width = 40 ns, word = 3.8 V)
  reset = pulse(amplitude = -1.2 V, width = 40 ns, word = 3.8 V)
  audit_pulses = 60
}
memory short_term {
  device = cell
  period = 300 ns
}
memory long_term {
  device = lasting
  period = 300 ns
}
memory ideal { }
perceptron small {
  sizes = [16, 2]
  crossbar = array
}
train training {
  network = small
  dataset = mnist_sample
  image_side = 4
  classes = [0, 1]
  memory = short_term
  rate = 1
  limit = 200
}
"""


@pytest.fixture
def pulsed(tmp_path):
    """Loads a small network on gated RRAM. `array__wire=2` stands for `--set array.wire=2`."""
    (path := tmp_path / "pulsed.cosim").write_text(DESIGN)
    return lambda **settings: cosim.load(path, {name.replace("__", "."): x for name, x in settings.items()})
