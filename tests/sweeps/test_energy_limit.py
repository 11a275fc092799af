import pytest

import cosim

SEARCH = """
train frugal {
  network = digits
  dataset = mnist_sample
  limit   = 20
  check read_energy <= 100 pJ
}

tolerance longest_read {
  of      = frugal
  find    = array.read_time
  between = [10 ns, 100 us]
  trials  = 1
}
"""


def test_a_search_holds_an_energy_limit(design_with):
    """A read's energy is proportional to its time, so one run gives the limit."""
    design = design_with(SEARCH, array__audit_cells=256)
    watts = cosim.run(design, "frugal").measures["read_energy"] / design.blocks["array"].read_time
    assert cosim.run(design, "longest_read").measures["limit"] == pytest.approx(100e-12 / watts, rel=0.03)
