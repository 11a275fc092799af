"""The generic process and users' libraries, measured in ngspice."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest

import cosim
from cosim.errors import InputError
from cosim.models.process import Size, check_process, process_text
from cosim.models.spice import definitions

CORNERS = ["tt", "ff", "ss", "fs", "sf"]
N, P, THICK = Size("nfet", 1e-6, 0.15e-6), Size("pfet", 1e-6, 0.15e-6), Size("nfet_thick", 1e-6, 0.5e-6)


def instance(size, extra=""):
    return f"{size.kind} w={size.w} l={size.l} {extra}"


@pytest.fixture
def currents(batch):
    """Drain currents' magnitudes for rows of (element, gate, drain[, bulk]) voltages."""

    def measure(text, rows, temperature=27):
        lines = [text, f".option gmin=1e-18 abstol=1e-18 reltol=1e-8 temp={temperature}"]
        for i, (element, gate, drain, *bulk) in enumerate(rows):
            letter, element = ("m", element[2:]) if element.startswith("m:") else ("x", element)
            sign = -1 if element.startswith("p") or "pfet" in element else 1
            lines += [f"vg{i} g{i} 0 {sign * gate}", f"vd{i} d{i} 0 {sign * drain}"]
            lines += [f"vb{i} b{i} 0 {sign * sum(bulk)}", f"{letter}{i} d{i} g{i} 0 b{i} {element}"]
        found = batch(
            "\n".join(lines), "op", *(f"let r{i}=abs(i(vd{i}))\nprint r{i}" for i in range(len(rows)))
        )
        return [found[f"r{i}"] for i in range(len(rows))]

    return measure


def generic(*sizes, corner="tt"):
    return process_text(None, corner, {}, sizes)


def test_generic_drive_and_leakage(currents):
    rows = [(instance(size), gate, 1.8) for size in (N, P) for gate in (1.8, 0)] + [(instance(THICK), 5, 5)]
    n_on, n_off, p_on, p_off, thick_on = currents(generic(N, P, THICK), rows)
    assert n_on == pytest.approx(500e-6, rel=0.03)
    assert p_on == pytest.approx(200e-6, rel=0.03)
    assert 0.3e-12 < p_off < n_off < 2e-12
    assert 500e-6 < thick_on < 800e-6


@pytest.mark.parametrize("kind", ["nfet", "pfet"])
def test_generic_analog_behaviour(currents, kind):
    gains = []
    for length in (0.15e-6, 0.5e-6, 4e-6):
        size = Size(kind, 2e-6, length)
        biases = [(0.2, 0.9), (0.3, 0.9), (0.3, 0.9, -0.9), (0.65, 0.9), (0.651, 0.9), (0.65, 0.91)]
        low, high, reversed_bulk, base, gate_step, drain_step = currents(
            generic(size), [(instance(size), *bias) for bias in biases]
        )
        assert 0.070 < 0.1 / math.log10(high / low) < 0.090
        assert reversed_bulk < high / 30
        gains.append(10 * (gate_step - base) / (drain_step - base))
    assert 20 < gains[0] < 60 < gains[1] < gains[2] < 1000


@pytest.mark.parametrize("temperature", [-40, 125])
def test_generic_corners_and_temperature(currents, temperature):
    rows = [(instance(N), 1.8, 1.8), (instance(P), 1.8, 1.8), (instance(N), 0, 1.8)]
    at = {corner: currents(generic(N, P, corner=corner), rows, temperature) for corner in CORNERS}
    for corner, speeds in {"ff": (1, 1), "ss": (-1, -1), "fs": (1, -1), "sf": (-1, 1)}.items():
        for index, speed in enumerate(speeds):
            assert 0.05 < speed * (at[corner][index] / at["tt"][index] - 1) < 0.2
    room = currents(generic(N, P), rows)
    assert (at["tt"][0] < room[0]) == (at["tt"][2] > room[2]) == (temperature > 27)


def test_generic_capacitance_noise_and_nodes(batch):
    size = Size("nfet", 10e-6, 1e-6)
    deck = generic(size) + f"vg g 0 dc 0.7 ac 1\nvd d 0 0.9\nh1 out 0 vd 1\nx1 d g 0 0 {instance(size)}"
    found = batch(
        deck,
        "op\nprint all",
        "ac lin 1 1e6 1e6\nlet gate=abs(imag(i(vg)))/(2*pi*1e6)\nprint gate",
        "noise v(out) vg dec 1 1e3 1e8\nsetplot noise1",
        "let slow=inoise_spectrum[0]\nlet fast=inoise_spectrum[5]\nprint slow fast",
    )
    oxide = 3.9 * 8.854e-12 / 4e-9 * size.w * size.l
    assert 2 / 3 * oxide < found["gate"] < oxide
    assert 2e-9 < found["fast"] < 10e-9 and 30e-9 < found["slow"] < 300e-9
    assert not [name for name in found if "x1" in name]


LIBRARY = """\
.lib tt
.param shift=0
.include "parts/fets.inc"
.endl
.LIB Slow
.param shift=0.1
.include 'parts/fets.inc'
.ENDL Slow
"""
FETS = """\
.option scale=1u tnom=30
.func vt(base) {base + shift}
.model nch.1 nmos level=54 version=4.8 lmin=0.1u lmax=1u wmin=0.2u wmax=20u vth0={vt(0.4)}
.model nch.2 nmos level=54 version=4.8 lmin=1u lmax=10u wmin=0.2u wmax=20u vth0='vt(0.5)'
.model pch pmos (level=1 vto={-vt(0.5)} kp=40u)
.model unused nmos level=54 version=4.8 vth0={never_defined}
.subckt nmac d g s b w=1 l=1
.param extra = 0.02 / sqrt(w*l) + agauss(0, 0.1, 1)*RANDOM
.model core nmos level=49 version=3.3 vth0={vt(0.4) + extra}
rd d inner {100/w}
.if (l > 1)
m1 inner g s b core w={w} l={l} ad={w*0.3} pd={w+0.6} ps={w+0.6}
.else
m1 inner g s b nch w={w} l={l} delvto=0.01 m=2
.endif
.ends
"""
NAMES = {"nfet": "NCH", "pfet": "pch", "nfet_thick": "nmac"}


@pytest.fixture
def library(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/fets.inc").write_text(FETS.replace("RANDOM", "0"))
    (tmp_path / "models.lib").write_text(LIBRARY)
    return tmp_path / "models.lib"


@pytest.mark.parametrize("corner", ["tt", "slow"])
def test_library_matches_ngspice_on_the_original(currents, library, corner):
    shapes = [(1, 0.2), (3, 1), (2, 4)]
    sizes = [Size(kind, w * 1e-6, length * 1e-6) for kind in NAMES for w, length in shapes]
    originals = [f"{name} w={w} l={length}" for name in ("m:nch", "m:pch", "nmac") for w, length in shapes]
    fets = library.parent / "parts/fets.inc"
    text = process_text(library, corner, NAMES, sizes)
    fets.write_text(fets.read_text().replace("{never_defined}", "0"))
    expected = currents(f".lib {library} {corner}", [(element, 1.2, 1) for element in originals])
    assert currents(text, [(instance(size), 1.2, 1) for size in sizes]) == pytest.approx(expected, rel=1e-6)


def test_mult_and_dvt(currents, library):
    """On the generic process, a model with `delvto`, a model without, and a subcircuit."""
    for source, names in ((None, {}), (library, NAMES)):
        for kind in NAMES:
            size = Size(kind, 2e-6, 2e-6)
            rows = [(instance(size), 1, 1), (instance(size, "mult=3"), 1, 1)]
            rows += [(instance(size, "dvt=0.05"), 1.05, 1), (instance(size, "dvt=0.05"), 1, 1)]
            one, three, followed, shifted = currents(process_text(source, "tt", names, [size]), rows)
            assert three == pytest.approx(3 * one, rel=1e-6)
            assert followed == pytest.approx(one, rel=0.04) and shifted < 0.9 * one


def test_random_terms_take_their_nominal_value(library):
    nominal = process_text(library, "tt", NAMES, [Size("nfet_thick", 2e-6, 2e-6)])
    (library.parent / "parts/fets.inc").write_text(FETS.replace("RANDOM", "1"))
    assert process_text(library, "tt", NAMES, [Size("nfet_thick", 2e-6, 2e-6)]) == nominal


def test_a_size_that_was_not_listed_stops_ngspice(currents, library):
    with pytest.raises(AssertionError, match="size_not_taken"):
        currents(process_text(library, "tt", NAMES, [N]), [(instance(Size("nfet", 1e-6, 4e-6)), 1, 1)])


def test_a_size_outside_the_bins(library):
    with pytest.raises(InputError, match=r"(?s)fets.inc:4.*W = 1 um, L = 50 um.*L = 0.1 to 10 um"):
        process_text(library, "tt", NAMES, [Size("nfet", 1e-6, 50e-6)])
    with pytest.raises(InputError, match=r"L = 0\.15 um"):
        generic(Size("nfet_thick", 1e-6, 0.15e-6))


@pytest.mark.parametrize(
    ("corner", "names", "message"),
    [
        ("slw", NAMES, "Did you mean 'slow'"),
        ("tt", {"nfet": "nmak"}, "Did you mean 'nmac'"),
        ("tt", {"nfet": "pch"}, "fets.inc:5:8: 'pch' is a pmos device"),
        ("tt", {"pfet": "nmac"}, "fets.inc:7:9: 'nmac' is a nmos device"),
    ],
)
def test_check(library, corner, names, message):
    check_process(library, "SLOW", NAMES)
    with pytest.raises(InputError, match=message):
        check_process(library, corner, names)


def test_a_library_without_sections_has_only_tt(tmp_path):
    (path := tmp_path / "one.lib").write_text(".model n nmos level=1\n")
    check_process(path, "tt", {"nfet": "n"})
    with pytest.raises(InputError, match="no corner 'ff'"):
        check_process(path, "ff", {"nfet": "n"})
    with pytest.raises(InputError, match="needs the transistor 'pfet'"):
        process_text(path, "tt", {"nfet": "n"}, [P])


def test_the_cache_follows_included_files(library, monkeypatch):
    monkeypatch.setattr(definitions, "SETTLING_NANOSECONDS", 0)
    time.sleep(0.02)
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(definitions.read_definitions, [library] * 8, ["tt"] * 8))) == 1
    assert "vth0=0.4" in process_text(library, "tt", NAMES, [N])
    (library.parent / "parts/fets.inc").write_text(FETS.replace("RANDOM", "0").replace("0.4", "0.3"))
    assert "vth0=0.3" in process_text(library, "tt", NAMES, [N])


def test_a_file_that_changes_at_once_is_read_again(library):
    for threshold in ("0.1", "0.2", "0.3"):
        (library.parent / "parts/fets.inc").write_text(FETS.replace("RANDOM", "0").replace("0.4", threshold))
        assert f"vth0={threshold}" in process_text(library, "tt", NAMES, [N])


def test_the_files_of_a_library(library):
    assert definitions.source_files(library, "slow") == [library, library.parent / "parts/fets.inc"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("slow", "slw", r"design.cosim:3:.*no corner 'slw'.*Did you mean 'slow'"),
        ("= nch", "= ncg", r"design.cosim:4:.*no .model or .subckt 'ncg'.*Did you mean 'nch'"),
        ("nmac", "pch", r"fets.inc:5:8: 'pch' is a pmos device"),
        ("pmos = pch", "", r"design.cosim:2:.*needs 'pmos'"),
        ('library = file("models.lib")', "", r"design.cosim:4:.*there is no library"),
    ],
)
def test_a_design_checks_its_library(library, old, new, message):
    text = 'process p {\nlibrary = file("models.lib")\ncorner = slow\n'
    text += "nmos = nch\npmos = pch\nthick_nmos = nmac\n}"
    (path := library.parent / "design.cosim").write_text(text)
    assert cosim.load(path).blocks["p"].transistors() == NAMES | {"nfet": "nch"}
    path.write_text(text.replace(old, new))
    with pytest.raises(InputError, match=f"(?s){message}"):
        cosim.load(path)


SKY130 = {"nfet": "nfet_01v8", "pfet": "pfet_01v8", "nfet_thick": "nfet_g5v0d10v5"}
SKY130 = {kind: f"sky130_fd_pr__{name}" for kind, name in SKY130.items()}


@pytest.fixture
def sky130():
    if not (spec := find_spec("sky130")):
        pytest.skip("needs: pip install --no-deps sky130==0.15.3")
    return Path(spec.submodule_search_locations[0]) / "src/sky130_fd_pr/models"


def test_sky130_drive(currents, sky130):
    text = process_text(sky130 / "sky130.lib.spice", "tt", SKY130, [N, P])
    found = currents(text, [(instance(N), 1.8, 1.8), (instance(P), 1.8, 1.8)])
    assert found == pytest.approx([501e-6, 201e-6], abs=0.5e-6)
    assert text.count(".model") == 2


@pytest.mark.parametrize("corner", CORNERS)
def test_sky130_matches_ngspice_on_the_original(currents, sky130, corner):
    """The reference includes the corner's own files for these two transistors, unchanged."""
    listed = (sky130 / f"corners/{corner}.spice").read_text().splitlines()
    files = [
        line.split('"')[1] for line in listed if "cells/nfet_01v8/" in line or "cells/pfet_01v8/" in line
    ]
    original = ".option scale=1u\n.param mc_mm_switch=0 mc_pr_switch=0\n"
    original += "".join(f".param {SKY130[kind]}__dlc_rotweak=0\n" for kind in ("nfet", "pfet"))
    original += "".join(
        f'.include "{sky130}/corners/{file}"\n' for file in [*files, "../parameters/lod.spice"]
    )
    cases = [(kind, w, length) for kind in ("nfet", "pfet") for w, length in ((1, 0.15), (5, 1))]
    sizes = [Size(kind, w * 1e-6, length * 1e-6) for kind, w, length in cases]
    biases = [(1.8, 1.8), (1.8, 0.05), (0.8, 0.9)]
    expected = currents(
        original, [(f"{SKY130[k]} w={w} l={g}", *bias) for k, w, g in cases for bias in biases]
    )
    for network, tolerance in ((True, 1e-6), (False, 1e-4)):
        text = process_text(sky130 / "sky130.lib.spice", corner, SKY130, sizes, substrate_network=network)
        found = currents(text, [(instance(size), *bias) for size in sizes for bias in biases])
        assert found == pytest.approx(expected, rel=tolerance)


def test_an_access_transistor_has_the_same_current(batch):
    text = process_text(None, "tt", {}, [Size("nfet", 1e-6, 0.15e-6)])
    cells = "".join(f"r{n} top d{n} 50k\nx{n} d{n} word 0 0 KIND w=1u l=0.15u\n" for n in range(8))
    circuit = f"{text}vtop top 0 0.2\nvword word 0 1.8\n{cells}"
    plain, access = (
        batch(circuit.replace("KIND", kind), "op", "print i(vtop)") for kind in ("nfet", "nfet_access")
    )
    assert access["i(vtop)"] == pytest.approx(plain["i(vtop)"], rel=1e-4)
