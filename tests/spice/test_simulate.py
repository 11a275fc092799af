import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from cosim.circuits.deck import Deck
from cosim.errors import InputError
from cosim.spice import LockStep, lockstep, ngspice_version, simulate

HALF = ".subckt half a b\nR1 a x 500\nR2 x b 500\nR3 b 0 1k\n.ends\n"
DIVIDER = Deck(
    "Divider",
    "An error-free divider\n.include Half.sub\nVin in 0 dc 2 ac 1\nX1 in out half\nC1 out 0 1n",
    {"Half.sub": HALF},
    "op",
    ("v(out)", "v(x1.x)", "I(Vin)"),
)
TAU = 500 * 1e-9


def test_operating_point():
    solution = simulate(DIVIDER)
    assert [solution[probe].item() for probe in DIVIDER.probes] == pytest.approx([1, 1.5, -1e-3])
    assert int(ngspice_version()) >= 39


@pytest.mark.parametrize(
    ("sweep", "volts"),
    [
        ("0 9 1", np.arange(10)),
        ("0 0 1", [0]),
        ("1 -1 -500m", [1, 0.5, 0, -0.5, -1]),
        ("0 1 0.3", [0, 0.3, 0.6, 0.9]),
        ("0 300 0.1", np.linspace(0, 300, 3001)),
    ],
)
def test_sweep_has_every_point_and_its_time(sweep, volts):
    solution = simulate(replace(DIVIDER, analysis=f"dc vin {sweep}"))
    assert solution.scale == pytest.approx(volts)
    assert solution["v(out)"] == pytest.approx(np.divide(volts, 2))
    assert len(solution.point_seconds) == len(volts)
    assert 0 < solution.point_seconds.sum() <= solution.seconds


def test_nested_sweep_numbered_nodes_and_device_parameters():
    deck = Deck("two", "t\nVa 1 0 0\nVb 2 0 0\nR1 1 2 2", {}, "dc va 0 2 1 vb 0 1 1", ("v(1)", "@r1[i]"))
    solution = simulate(deck)
    assert solution["v(1)"] == pytest.approx([0, 1, 2, 0, 1, 2])
    assert solution["@r1[i]"] == pytest.approx([0, 0.5, 1, -0.5, 0, 0.5])


def test_transient():
    solution = simulate(replace(DIVIDER, analysis="tran 1n 2us uic"))
    assert solution["v(out)"] == pytest.approx(1 - np.exp(-solution.scale / TAU), abs=1e-4)


@pytest.mark.parametrize("spacing", ["dec 20 1 1e9", "oct 3 1k 5meg", "lin 7 1 1meg", "lin 1 1k 1k"])
def test_ac(spacing):
    solution = simulate(replace(DIVIDER, analysis=f"ac {spacing}"))
    assert solution["v(out)"] == pytest.approx(0.5 / (1 + 2j * np.pi * solution.scale * TAU))


def test_noise():
    probes = ("onoise_spectrum", "onoise_total")
    solution = simulate(replace(DIVIDER, analysis="noise v(out) vin dec 20 1 1e10", probes=probes))
    kt = 1.380649e-23 * 300.15
    assert len(solution.scale) == len(solution["onoise_spectrum"])
    assert solution["onoise_spectrum"][0] == pytest.approx(np.sqrt(4 * kt * 500), rel=1e-3)
    assert solution["onoise_total"] == pytest.approx([np.sqrt(kt / 1e-9)], rel=1e-2)


def test_options_do_not_reach_the_next_deck():
    deck = Deck("warm", "t\nV1 a 0 1\nR1 a 0 1 tc1=0.01", {}, "op", ("i(v1)",))
    assert simulate(replace(deck, text=deck.text + "\n.options temp=127"))["i(v1)"] == pytest.approx([-0.5])
    assert simulate(deck)["i(v1)"] == pytest.approx([-1])


def test_threads_get_their_own_answers():
    def half_of(volts):
        return simulate(replace(DIVIDER, text=DIVIDER.text.replace("dc 2", f"dc {volts}")))["v(out)"].item()

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(half_of, range(40))) == pytest.approx(np.arange(40) / 2)


def test_thousands_of_probes():
    chain = "\n".join(f"R{k} n{k} n{k + 1} 1" for k in range(3000))
    probes = tuple(f"v(n{k})" for k in range(3000))
    solution = simulate(Deck("chain", f"t\nV1 n3000 0 3000\nV0 n0 0 0\n{chain}", {}, "op", probes))
    assert [solution[probe].item() for probe in probes] == pytest.approx(np.arange(3000))


def test_lock_step_follows_its_sources_across_restarts_of_the_sweep(monkeypatch):
    monkeypatch.setattr(lockstep, "STORED_VALUES", 21)
    text = "t\n.options reltol=1e-7\nVa a 0\n+ dc 5\nVb b 0 external\nR1 a m 1\nB1 m b i=v(m,b)*abs(v(m,b))"
    with LockStep(Deck("pair", text, {}, "op", ("v(m)", "i(vb)")), ["vb", "VA"]) as run:
        for low, rise in np.random.default_rng(0).uniform(0.1, 3, (50, 2)):
            drop = (np.sqrt(1 + 4 * rise) - 1) / 2
            assert run.solve(np.array([low, low + rise])) == pytest.approx([low + drop, drop**2])


def test_lock_step_refuses_a_source_that_the_deck_lacks():
    with pytest.raises(ValueError, match="vnone"), LockStep(DIVIDER, ["vnone"]):
        pass


@pytest.mark.parametrize(
    ("analysis", "printed"),
    [
        ("op", "v(x1.x) = 1.500000e+00"),
        ("dc vin 0 9 1", "6.750000e+00"),
        ("dc vin 0 9 1m", "Divider.raw"),
        ("tran 1n 1u", "Divider.raw"),
        ("ac dec 5 1 1e9", "Divider.raw"),
        ("noise v(out) vin dec 5 1 1e9", "Divider.raw"),
    ],
)
def test_files_run_in_plain_ngspice(tmp_path, analysis, printed):
    for name, text in replace(DIVIDER, analysis=analysis).files().items():
        (tmp_path / name).write_text(text)
    run = subprocess.run(["ngspice", "-b", "Divider.cir"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0
    assert printed in run.stdout
    assert (tmp_path / "Divider.raw").exists() == printed.endswith(".raw")


@pytest.mark.parametrize(
    "change",
    [
        {"name": "../up"},
        {"includes": {".spiceinit": ""}},
        {"includes": {"divider.cir": ""}},
        {"includes": {"a.lib": "* fine\n*# echo hello"}},
        {"text": "t\n .CONTROL\n.endc"},
        {"analysis": "op\necho hello"},
        {"probes": ("v(a) > file",)},
    ],
)
def test_deck_refuses_text_that_would_not_stay_text(change):
    with pytest.raises(InputError):
        replace(DIVIDER, **change)


def test_lock_step_agrees_with_separate_solves_of_a_transistor_cell():
    text = (
        "t\n.options reltol=1e-6\n.model n nmos level=54 version=4.8\n"
        "Vg g 0 {}\nVd d 0 {}\nR1 d m 5k\nM1 m g s 0 n w=1u l=0.15u\nVs s 0 0"
    )
    with LockStep(Deck("cell", text.format(0, 0), {}, "op", ("i(vs)",)), ["vg", "vd"]) as run:
        for volts in [(1.8, 0.2), (0, 0.2), (1.8, -0.3), (0.5, 1.8), (0.5, 1.8), (1.8, 0)]:
            alone = simulate(Deck("cell", text.format(*volts), {}, "op", ("i(vs)",)))["i(vs)"]
            assert run.solve(np.array(volts)) == pytest.approx(alone, rel=1e-5, abs=1e-12)
