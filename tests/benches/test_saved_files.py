"""What a bench hands back: decks that run anywhere, and rawfiles that ngspice reads."""

import json
from dataclasses import replace

import numpy as np
import pytest

import cosim
from cosim.circuits.deck import Deck, deck_files
from cosim.design.benches import TESTS
from cosim.design.memory import Memory
from cosim.reports.rawfile import rawfile
from cosim.spice import simulate

PULSE = "pulse(amplitude = 1.4 V, width = 100 ns, word = 1.8 V)"
# A small example of each test: its block, and its keys.
EXAMPLES = {
    "pulse_train": ("array", f"set = {PULSE}, set_pulses = 2"),
    "iv_loop": ("array", f"set = {PULSE}, reset = {PULSE.replace('1.4', '-1.4')}"),
    "retention": ("array", "wait = 1 ms"),
    "read_disturb": ("array", ""),
    "amplifier_ac": ("tia", ""),
    "threshold": ("cell", "points = 2"),
    "firing": ("cell", "duration = 1 us"),
    "column": ("rram", "rows = 4"),
    "stimulus": ("oxram", 'file = file("read.cir")'),
}


@pytest.mark.parametrize("keyword", [test.keyword for test in TESTS if Memory not in test.SUBJECTS])
def test_every_bench_runs_from_a_moved_folder(bench, ngspice, tmp_path, keyword):
    (tmp_path / "read.cir").write_text("V1 top 0 0.1\nV2 bottom 0 0\n.tran 1n 9n\n.meas tran i max i(v2)\n")
    of, keys = EXAMPLES[keyword]
    design = bench(of, f"{keyword}({keys})", array__device="heater")
    cosim.netlist(design, "b", tmp_path / "out")
    moved = (tmp_path / "out").rename(tmp_path / "another place")
    for deck in [moved / "b.cir", *moved.glob("b_*.cir")]:
        printed = ngspice(deck)
        assert deck.with_suffix(".raw").exists() or " = " in printed or "Index" in printed


def loaded(ngspice, raw, vectors):
    """The vectors of a rawfile's last plot, as ngspice's `load` reads them. Complex ones take two columns."""
    commands = [
        f"load {raw.name}",
        "set numdgt=17",
        "set wr_singlescale",
        f"wrdata table {' '.join(vectors)}",
    ]
    (deck := raw.with_name("load.cir")).write_text("\n".join(["*", ".control", *commands, "quit 0", ".endc"]))
    ngspice(deck)
    return np.loadtxt(raw.with_name("table"), ndmin=2)


RC = "* An RC\nv1 a 0 dc 1 ac 1 sin(0 1 1meg)\nr1 a b 1k\nc1 b 0 1n\ni1 0 b 0\nx1 b half\n"
RC += ".subckt half p\nr1 p q 1k\nr2 q 0 1k\n.ends\n"


@pytest.mark.parametrize(
    "analysis",
    ["op", "dc v1 0 1 0.1", "dc i1 0 1m 0.5m v1 0 1 1", "tran 50n 1u", "ac dec 3 1k 10meg", "noise"],
)
def test_ngspice_loads_a_rawfile_with_the_same_values(ngspice, tmp_path, analysis):
    deck = Deck("rc", RC, {}, analysis, ("v(b)", "i(v1)", "v(x1.q)", "@r1[i]")[: 3 + (analysis == "op")])
    if analysis == "noise":
        deck = replace(
            deck, analysis="noise v(b) v1 dec 3 1k 1meg", probes=("onoise_total", "onoise_spectrum")
        )
    solution = simulate(deck)
    (raw := tmp_path / "rc.raw").write_bytes(rawfile(deck, solution))
    probes = [probe for probe in deck.probes if probe != "onoise_total"]
    table = loaded(ngspice, raw, probes)
    expected = np.column_stack([solution[probe] for probe in probes]).view(float)
    assert np.array_equal(table[:, -expected.shape[1] :], expected)
    assert deck.kind == "op" or np.array_equal(table[:, 0], solution.scale)
    if analysis == "noise":
        assert loaded(ngspice, raw, ["noise1.onoise_total"])[0, -1] == solution["onoise_total"][0]


def test_a_run_saves_a_rawfile_beside_each_deck(bench, ngspice, tmp_path):
    result = cosim.run(bench("array", "column(rows = 3)"), out=tmp_path / "out")
    folder = tmp_path / "out/b"
    assert (folder / "waveforms.png").read_bytes().startswith(b"\x89PNG")
    for deck, solution in zip(result.decks, result.solutions, strict=True):
        ngspice_table = loaded(ngspice, folder / f"{deck.name}.raw", ["i(vbench_meter)"])
        assert np.array_equal(ngspice_table[:, -1], solution["i(vbench_meter)"])
        ngspice(folder / deck.file_name)


def test_includes_of_one_name_are_kept_apart(ngspice, tmp_path):
    def deck(name, inner, ohms):
        includes = {"outer.inc": f".include {inner}\n", inner: f"r1 a 0 {ohms}\n", "same.inc": "i1 0 a 1\n"}
        return Deck(name, "* test\n.include outer.inc\n.include same.inc\n", includes, "op", ("v(a)",))

    decks = [
        deck("one", "r.inc", 1),
        deck("two", "r.inc", 2),
        deck("three", "R.inc", 3),
        deck("four", "one.cir", 4),
    ]
    files = deck_files(decks)
    assert len(set(map(str.lower, files))) == len(files) == 13
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for ohms, each in enumerate(decks, 1):
        assert f"v(a) = {ohms}.000000e+00" in ngspice(tmp_path / each.file_name)


def test_benches_share_a_folder_and_each_include_is_written_once(bench, ngspice, tmp_path):
    other = "bench c {\nof = rram\ntest = column(rows = 2)\n}\n"
    design = bench("array", "column(rows = 2)", blocks=other)
    for name in "bc":
        cosim.netlist(design, name, tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").glob("*.sub")) == ["b_device.sub", "c_device.sub"]
    assert "resistor" in (tmp_path / "out/b_device.sub").read_text()
    for deck in (tmp_path / "out").glob("*.cir"):
        assert "set num_threads=1" in deck.read_text()
        ngspice(deck)


def test_saved_results_name_the_assumed_parameters(bench, tmp_path):
    design = bench("array", "column(rows = 1)", array__device="heater", heater__model__t_melt="4 ns")
    cosim.run(design, out=tmp_path)
    assumed = json.loads((tmp_path / "b/results.json").read_text())["assumed"]["heater"]
    assert "v_threshold" in assumed and not {"t_melt", "g_set"} & set(assumed)  # one is given, one is fitted
