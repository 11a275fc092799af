"""A transient that is steered as it runs."""

import math

import pytest

from cosim.circuits.deck import Deck
from cosim.errors import SimulatorError
from cosim.spice import simulate
from cosim.spice.transient import SteeredTransient

TEXT = "* RC\n.options reltol=1e-5 trtol=1 minbreak=1e-13\nVin in 0 0\nR1 in out 1k\nC1 out 0 1n\n"


def test_a_short_pulse_after_a_long_wait_and_its_recording():
    deck = Deck("rc", f"{TEXT}B1 over 0 v=v(out)-0.8", {}, "tran 1u 0.1 0 1m", ("v(out)", "v(over)"))
    with SteeredTransient(deck, {"Vin": 0}) as transient:
        transient.run({}, 1e-9, 0.05)
        transient.run({"Vin": 1}, 1e-9, 0.05 + 0.5e-6)
        assert transient["v(out)"] == pytest.approx(1 - math.exp(-0.5), rel=5e-3)
        transient.run({}, 1e-9, 0.06, watch=["v(over)"])
        assert transient.now - 0.05 == pytest.approx(1e-6 * math.log(5), rel=0.1)
        transient.run({"Vin": 0}, 1e-9, 0.06)
    assert simulate(transient.recording)["v(out)"].max() == pytest.approx(
        transient.waves["v(out)"].max(), rel=0.01
    )


def test_a_failure_saves_the_recording():
    deck = Deck("rc", f"{TEXT}B1 bad 0 v=v(in)>0.5 ? (v(bad)>0 ? -1 : 1) : 0", {}, "tran 1u 1m", ("v(out)",))
    with (
        pytest.raises(SimulatorError, match="found no solution") as failure,
        SteeredTransient(deck, {"Vin": 0}) as transient,
    ):
        transient.run({"Vin": 1}, 1e-6, 1e-4)
    assert "PWL(0 0  1e-06 1)" in failure.value.deck.read_text()
