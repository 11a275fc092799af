"""A user's own stimulus on each kind of block, against closed forms."""

import math
import re

import pytest

import cosim
from cosim.errors import InputError, SimulatorError

# The device is 20 uS, so this is an RC of 1 us.
RC = """\
* A step into an RC
.PARAM tau = 1u  high = 2
Vin top 0 DC=0 AC 1 PULSE(0 {high} 0 1p 1p 1 2)
C1 bottom 0 {tau*20u} ; the load
"""
FULL = "conductance = 20 uS"
TRANSIENT = {
    "half when v( bottom ) = {high/2} rise=1": (math.log(2) * 1e-6, "s"),
    "at_tau find v(bottom) at=tau": (2 - 2 / math.e, "V"),
    "at_end find v(bottom) at={5*tau}": (2 - 2 * math.exp(-5), "V"),
    "delay trig v(top) val=1 rise=1 targ v(bottom) val=1 rise=last": (math.log(2) * 1e-6, "s"),
    "crossing find i(vin) when v(bottom)=1": (-20e-6, "A"),
    "across max v(top,bottom) from=1u": (2 / math.e, "V"),
    "narrow max v(bottom) from=1.001u to=1.002u": (2 - 2 * math.exp(-1.002), "V"),
    "mean avg v(bottom) from=0.51u to=0.75u": (2 - 2 * (math.exp(-0.51) - math.exp(-0.75)) / 0.24, "V"),
    "when_least min_at v(top,bottom) from=1u to=2u": (2e-6, "s"),
    "energy integ par('-v(top)*i(vin)')": (80e-12 * (1 - math.exp(-5)), "J"),
    "charge integ i(vin) to=1u": (-40e-12 * (1 - 1 / math.e), ""),
    "weight max v(state)": (20e-6, ""),
    "ratio param='half / delay'": (1, ""),
    "ohms param='abs(at_tau / crossing)'": ((2 - 2 / math.e) / 20e-6, "ohm"),
    "draw param='-supply * crossing'": (36e-6, "W"),
    "stated param='-high * crossing' ; unit = W": (40e-6, "W"),
    "share param='half / tau' $ unit: %": (math.log(2), "%"),
}
AC = {
    "corner when vdb(bottom)=-3.0103": (1e6 / math.tau, "Hz"),
    "phase find vp(bottom) at=159155": (-45, "deg"),
    "level find vdb(top,bottom) at=159155": (-3.0103, "dB"),
    "current find im(vin) at=159155": (20e-6 / math.sqrt(2), "A"),
    "real find vr(bottom) at=159155": (0.5, "V"),
    "first max vm(bottom)": (1, "V"),
}
DC = {
    "last find i(vin) at=1": (-20e-6, "A"),
    "reached when i(vin)=-7u": (0.35, "V"),
    "least min i(vin) from=0.1 to=0.3": (-6e-6, "A"),
    "most max i(vin) from=0.8": (-16e-6, "A"),
    "area integ i(vin)": (-10e-6, "W"),
}
HELD = "Vin top 0 0\nVmeter bottom 0 0\n"


def lines(analysis, measures):
    return "".join([f".{analysis}\n", *(f".meas {analysis.split()[0]} {line}\n" for line in measures)])


@pytest.mark.parametrize(
    ("circuit", "analysis", "cases"),
    [(RC, "tran 10n {5*tau}", TRANSIENT), (RC, "ac dec 100 100 10meg", AC), (HELD, "dc vin 0 1 0.1", DC)],
    ids=["tran", "ac", "dc"],
)
def test_values_and_units_here_and_in_plain_ngspice(bench, ngspice, tmp_path, circuit, analysis, cases):
    design = bench("ohmic", FULL, spice=circuit + lines(analysis, cases))
    expected = {line.split()[0]: pytest.approx(value, rel=5e-4) for line, (value, _) in cases.items()}
    result = cosim.run(design)
    assert result.measures == expected
    assert [each.unit for each in design.blocks["b"].measures().values()] == [u for _, u in cases.values()]
    printed = dict(re.findall(r"(?m)^(\w+) *= +(\S+)", ngspice(cosim.netlist(design, "b", tmp_path / "out"))))
    assert {name: float(printed[name]) for name in expected} == expected
    assert result.panels[0].title in next(iter(cases)).replace("( ", "(").replace(" )", ")")


def test_checks_take_natural_units(bench):
    spice = RC + lines("tran 10n 5u", TRANSIENT)
    checks = "check delay < 700 ns\ncheck energy < 79 pJ\ncheck share > 69 %\ncheck ohms > 60 kohm"
    verdicts = cosim.run(bench("ohmic", FULL, checks, spice)).checks
    assert [verdict.passed for verdict in verdicts] == [True, False, True, True]


@pytest.mark.parametrize(
    ("circuit", "analysis", "line"),
    [
        (RC, "tran 10n 5u", "lost when v(bottom)=5"),
        (RC, "tran 10n 5u", "lost find v(bottom) at=6u"),
        (RC, "tran 10n 5u", "lost trig v(top) val=1 rise=1 targ v(bottom) val=1 rise=2"),
        (RC, "tran 10n 5u", "lost param='1/(kept-kept)'"),
        (HELD, "dc vin 0 1 0.1", "lost max v(top) from=0.31 to=0.39"),
    ],
)
def test_a_measure_that_fails_fails_its_checks(bench, circuit, analysis, line):
    spice = circuit + lines(analysis, ["kept max v(top)", line, "follows param='0*lost+1' ; unit = V"])
    result = cosim.run(bench("ohmic", FULL, "check follows != 7 V", spice))
    assert [math.isnan(value) for value in result.measures.values()] == [False, True, True]
    assert not result.passed


def test_no_short_pulse_is_lost(measure):
    spice = "Vin top 0 pulse(0 1 1u 1n 1n 9n 10u)\nVmeter bottom 0 0\n"
    spice += lines("tran 10u 1m", ["area integ v(top)", "last when v(top)=0.5 rise=100"])
    spice += ".meas tran one integ v(top) from=11u to=11.011u\n"
    expected = {"area": 1e-6, "last": 991.0005e-6, "one": 1e-8}
    assert measure("ohmic", "", spice=spice) == pytest.approx(expected, rel=1e-4)


def test_a_device_is_written(measure, tmp_path):
    (tmp_path / "mem.sub").write_text(
        ".subckt mem p n\nbx 0 x i=1e6*v(p,n)*(1-v(x))\ncx x 0 1\nbm p n i=v(p,n)*20u*v(x)\n.ends\n"
    )
    own = 'device own {\nmodel = file("mem.sub")\nstate = x\nstate_range = [0, 1]\n'
    own += "g_min = 2 uS\ng_max = 20 uS\n}"
    spice = "Vin top 0 1\nVb bottom 0 0\n" + lines("tran 10n 1u", ["x find v(state_x) at=1u"])
    assert measure("own", "", spice=spice, blocks=own)["x"] == pytest.approx(1 - 0.9 / math.e, rel=1e-3)


def test_a_cell_follows_the_supply_and_the_temperature(measure):
    spice = "Vword word 0 {supply}\nVin in0 0 0\nVsense sense 0 0\n"
    spice += lines("dc vin 0 {read} 0.05", ["cell find i(vsense) at=read", "device find v(device0) at=read"])
    found = measure("array", FULL, spice=spice)
    assert found["cell"] == pytest.approx(
        measure("array", "column(rows = 1)")["full_scale_current"], rel=1e-5
    )
    assert found["cell"] == pytest.approx(20e-6 * found["device"], rel=1e-5)
    for change in ({"process__supply": 1.4}, {"process__temperature": 125}):
        assert measure("array", FULL, spice=spice, **change)["cell"] < 0.999 * found["cell"]


def test_a_column_with_its_amplifier(measure):
    spice = "Vbit bit 0 {read}\nVa in0 0 {supply}\nVb in3 0 pulse(0 {supply} 10n 1n)\nCload out 0 1p\n"
    spice += lines("tran 2n 400n", ["one find v(out) at=5n", "two find v(out) at=400n"])
    found = measure("array", f"rows = 4, {FULL}", spice=spice, array__drive="gates", array__sense="tia")
    assert found == pytest.approx({"one": -4e-3, "two": -8e-3}, rel=0.03)


def test_an_amplifier_and_its_comparator(measure):
    spice = "Iin sense 0 0\nVlevel level 0 0.1\n"
    spice += lines("dc iin 0 200u 0.5u", ["out find v(out) at=150u", "trip when v(above)=0"])
    assert measure("tia", "", spice=spice) == pytest.approx({"out": 0.15, "trip": 100e-6}, rel=0.01)


def test_a_neuron_fires_when_its_charge_reaches_the_threshold(measure):
    spice = "Iin in 0 pulse(0 0.5u 1u 1n)\n"
    taken = ["level find v(threshold) at=0.9u", "fire when v(out)=0 rise=1", "growth pp v(state)"]
    found = measure(
        "cell", "conductance = 10 uS", spice=spice + lines("tran 20n 5u", taken), tia__feedback=50e3
    )
    assert found["level"] == pytest.approx(0.15, rel=0.1) and found["growth"] > 0
    assert found["fire"] == pytest.approx(1e-6 + 10e-12 * found["level"] / 0.5e-6, rel=0.05)


CLEAN = RC + lines("tran 10n 5u", list(TRANSIENT)[:6])


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        b"* 1 \xb5s\n" + CLEAN.upper().replace(" ", "\t").encode() + b".END",
        CLEAN.replace(" rise", "\n* a note\n+ rise").replace("1u", "1µs"),
    ],
)
def test_a_file_as_people_save_it(measure, saved):
    assert measure("ohmic", FULL, spice=saved) == measure("ohmic", FULL, spice=CLEAN)


def train(period):
    """100 pulses of 1.2 V, with an area of 25 ns each."""
    shape = ((10e-9, 0), (15e-9, 1.2), (35e-9, 1.2), (40e-9, 0))
    return " ".join(f"{pulse * period + at:.12g} {volts}" for pulse in range(100) for at, volts in shape)


@pytest.mark.parametrize(
    ("waveform", "stop", "area"),
    [
        (f"pwl(0 0 {train(61e-9)})", 0.49, 100 * 1.2 * 25e-9),  # ngspice alone applies 17 of them
        ("pwl(0 0 2m 0 2.000005m 1.2 2.000025m 1.2 2.00003m 0 4.9m 0) r=0", 0.49, 100 * 1.2 * 25e-9),  # and 1
        ("pwl(0 0 1u 0 2u 0.2 3u 0) r=1u td=1u", 10e-6, 4 * 0.2e-6),
        ("pwl(0 0 1u 0.4) r=0", 10e-6, 10 * 0.2e-6),
    ],
    ids=["then a wait", "repeated", "delayed", "sawtooth"],
)
def test_no_corner_of_a_pwl_is_lost(measure, waveform, stop, area):
    spice = f"Vg gate 0 {waveform}\nVt top 0 0.1\nVb bottom 0 0\n.tran {stop / 100} {stop}\n"
    spice += ".measure tran area integ v(gate)\n"
    found = measure("oxram", "", spice=spice, oxram__model="gated_rram")
    assert found["area"] == pytest.approx(area, rel=1e-3)


def test_a_transient_that_skips_a_corner_gives_no_result(measure, monkeypatch):
    monkeypatch.setattr("cosim.benches.stimulus.pacers", lambda phases: [])
    spice = f"Vg gate 0 pwl(0 0 {train(61e-9)})\nVt top 0 0.1\nVb bottom 0 0\n.tran 4.9m 0.49\n"
    monkeypatch.setattr("cosim.benches.stimulus.MERGED", 1e3)
    with pytest.raises(SimulatorError, match="stepped over"):
        measure("oxram", "", spice=spice + ".measure tran peak max v(gate)\n", oxram__model="gated_rram")


@pytest.mark.parametrize(
    ("waveform", "message"),
    [
        ("pwl(0 0 2n 1 1n 0)", "times that rise"),
        ("pwl(0 0 2n)", "TIME VALUE"),
        ("pwl(0 0 1u 1 2u 0) r=0.5u", "one of the waveform's times"),
        ("pwl(0 0 1p 1 2p 0) r=0", "at most 2,000 times"),
    ],
)
def test_a_pwl_that_cannot_be_applied_is_refused(bench, waveform, message):
    spice = f"Vin top 0 {waveform}\nVb bottom 0 0\n.tran 1u 10u\n.measure tran peak max v(top)\n"
    with pytest.raises(InputError, match=f"own.cir:1:.*{message}"):
        bench("ohmic", "", spice=spice)


def test_a_filament_that_switches_abruptly_converges(measure):
    spice = "Vin in 0 pulse(0.1 3.3 1u 1n 1n 1u)\nR1 in top 2k\nVb bottom 0 0\n.tran 10n 3u\n"
    found = measure("oxram", "", spice=spice + ".measure tran after find i(Vb) at=3u\n")
    assert found["after"] > 20e-6 * 0.1
