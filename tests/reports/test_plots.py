"""What a sweep's figures show."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import cosim
from cosim.design import Check
from cosim.reports.datasheet import Sheet
from cosim.reports.histograms import histogram

LONG = "a_memory_with_a_rather_long_name"
TOGETHER = f"""
memory {LONG} {{ sigma = 0 }}
perceptron digits {{ sizes = [784, 10] }}
train training {{
  network  = digits
  dataset  = mnist_sample
  fidelity = abstract
  memory   = {LONG}
  limit    = 50
}}
sweep s {{
  of = training
  vary [{LONG}.sigma, {LONG}.init_sigma, {LONG}.retention] = [[0, 0, 100 %], [0.1, 0.1, 99 %]]
}}"""


@pytest.fixture(scope="module")
def together():
    return cosim.run(cosim.build(TOGETHER), "s", jobs=1)


@pytest.fixture
def drawn(together):
    def draw(values, limit):
        sheet, plot = Sheet(together), Figure().add_subplot()
        limits = [(Check("x", "<=", limit), np.full(2, limit))]
        histogram(sheet, plot, replace(sheet.series[0], values=np.tile(values, (2, 1)), limits=limits))
        return plot

    return draw


def test_keys_that_go_in_step_are_named_inside_the_figure(together):
    [plot] = together.plots.values()  # and no curves, which would have one point each
    FigureCanvasAgg(figure := plot.draw()).draw()
    for axes in figure.axes:
        assert axes.get_xlabel().count(LONG) == 3
        assert all(figure.bbox.contains(*corner) for corner in axes.xaxis.label.get_window_extent().corners())


def test_a_far_limit_does_not_hide_the_distribution(drawn):
    plot = drawn(np.linspace(0.100, 0.101, 50), 0.9)
    assert np.ptp(plot.get_xlim()) < 0.002 and [text.get_text() for text in plot.texts] == ["limit 90 % →"]


def test_equal_values_reach_past_no_limit(drawn):
    plot = drawn(np.zeros(50), 1e-4)
    assert not plot.patches and [line.get_xdata()[0] for line in plot.lines] == [0, 1e-4]
    assert np.ptp(plot.get_xlim()) < 2e-4


@pytest.mark.parametrize("seed", range(5))
def test_the_bars_beyond_a_limit_hold_the_trials_that_miss_it(drawn, seed):
    values = np.random.default_rng(seed).normal(0.5, 0.1, 60)
    counts, edges, _ = drawn(values, 0.55).patches[0].get_data()
    assert (counts.sum(), counts[edges[1:] > 0.55 + 1e-12].sum()) == (60, (values > 0.55).sum())
