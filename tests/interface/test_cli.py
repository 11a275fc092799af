"""The commands, as a user runs them."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import cosim
from cosim.locations import studies

SHORT = ("--set", "training.limit=200", "--set", "array.tile=[32, 20]")
PNG = b"\x89PNG"


@pytest.fixture
def matrices(tmp_path):
    random = np.random.default_rng(0)
    conductances, inputs = random.uniform(1e-6, 2e-5, (6, 4)), random.random((3, 6))
    np.savetxt(tmp_path / "g.csv", conductances, delimiter=",")
    np.save(tmp_path / "x.npy", inputs)
    return conductances, inputs


def test_run_saves_all_that_repeats_it(command, quickstart, tmp_path):
    done = command("run", quickstart, *SHORT, "--set", "goal=10%", "--seed", 3, "--json", "--out", "out")
    assert done.returncode == 0
    assert "Training digits" in done.stderr
    training = json.loads(done.stdout)["experiments"]["training"]
    assert training["passed"] and 0 < training["measures"]["audit_error"] < 1e-3

    folder = tmp_path / "out" / "training"
    saved = json.loads((folder / "results.json").read_text())
    assert (saved["measures"], saved["seed"]) == (training["measures"], 3)
    assert saved["versions"]["numpy"] == np.__version__ and saved["versions"]["ngspice"]
    assert all(
        (folder / f"{plot}.png").read_bytes().startswith(PNG)
        for plot in ("audit", "weights", "learning_curve")
    )
    repeated = cosim.run(cosim.load(folder / "design.cosim"))
    assert np.array_equal(repeated.conductances[0], np.load(folder / "conductances.npy"))


def test_a_failed_check_exits_with_1(command, quickstart, tmp_path):
    done = command("run", quickstart, *SHORT, "--fidelity", "abstract")
    assert done.returncode == 1
    assert re.search(r"accuracy +[\d.]+ % +>= 84 % +FAIL", done.stdout)
    assert (tmp_path / "results" / "quickstart" / "training" / "results.json").exists()


def test_a_run_keeps_files_that_are_not_its_own(command, quickstart, tmp_path):
    (own := tmp_path / "out" / "training" / "results.json").parent.mkdir(parents=True)
    own.write_text("mine")
    done = command("run", quickstart, *SHORT, "--fidelity", "abstract", "--out", "out")
    assert own.read_text() == "mine"
    assert "training-2" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["trainig"], "Did you mean 'training'"),
        (["array"], "which is a crossbar"),
        (["--fidelity", "spise"], "Did you mean 'spice'"),
        (["--seed", "-1"], "seed"),
        (["--jobs", "0"], "jobs"),
        (["--set", "array.wire=2 V"], "resistance"),
        (["--set", "oxram.g_max=0.5 S"], "500 mS"),
        (["--out", __file__], "not a folder"),
    ],
)
def test_bad_input_exits_with_2(command, quickstart, arguments, cause):
    done = command("run", quickstart, "--json", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_simulator_that_hangs_exits_with_3_and_saves_the_deck(command, quickstart, tmp_path):
    done = command(
        "calibrate", quickstart, COSIM_SPICE_TIMEOUT="0.000001", COSIM_CACHE=str(tmp_path / "cache")
    )
    assert done.returncode == 3
    [deck] = (tmp_path / "cache").rglob("*.cir")
    assert "no answer" in done.stderr and str(deck) in done.stderr


def test_doctor_explains_a_missing_ngspice(command):
    assert command("doctor").returncode == 0
    done = command("doctor", NGSPICE_LIBRARY_PATH="/nowhere/libngspice.so")
    assert done.returncode == 3
    assert re.search(r"MISSING +ngspice library.*\n +Fix: \S", done.stdout)


def test_read_agrees_with_python(command, quickstart, matrices, tmp_path):
    arguments = ("read", quickstart, "array", "--conductances", "g.csv", "--inputs", "x.npy")
    expected = cosim.read(cosim.load(quickstart), "array", *matrices)
    document = json.loads(command(*arguments, "--json").stdout)
    assert np.array_equal(document["currents"], expected)
    assert document["solve_seconds"] > 0 and 0 < document["audit_error"] < 1e-3
    printed = command(*arguments, "--out", "out").stdout
    assert np.loadtxt(printed.splitlines(), delimiter=",") == pytest.approx(expected, rel=1e-8)
    assert (tmp_path / "out" / "read-array" / "currents.csv").read_text() == printed


@pytest.mark.parametrize(
    ("conductances", "inputs", "cause"),
    [
        ([[1e-6, np.nan]], [1], "nan in row 1, column 2"),
        ([[1e-6], [-1e-6]], [1, 1], "row 2, column 1"),
        ([[20.0]], [1], "siemens"),
        ([[1e-6], [1e-6]], [[1], [1]], "transpose"),
        ([[1e-6]], [255], "from 0 to 1"),
        ([[1e-6], [1e-6, 1e-6]], [1], "differ in length"),
        ([], [1], "shape"),
    ],
)
def test_bad_matrices_are_refused(design_with, conductances, inputs, cause):
    with pytest.raises(cosim.InputError, match=cause):
        cosim.read(design_with(), "array", conductances, inputs)


def test_calibrate_shows_and_plots_each_model(command, design_with, tmp_path):
    design = design_with("amplifier tia {\n}")
    done = command(
        "calibrate", design.path, "--set", "array.drive=gates", "--set", "array.sense=tia", "--out", "out"
    )
    assert re.search(r"selected cell +[\d.]+ % +0\.1 % +1 uS to 20 uS, 0 V to 20\d mV", done.stdout)
    plots = {path.stem for path in (tmp_path / "out" / "calibration-array").glob("*.png")}
    assert plots == {"device_state", "selected_cell", "unselected_cell", "amplifier"}


def test_an_example_never_replaces_an_edited_file(command, tmp_path):
    assert "quickstart" in command("example").stdout
    assert command("example", "quickstart").returncode == 0
    (tmp_path / "quickstart.cosim").write_text("edited")
    assert command("example", "quickstart").returncode == 2
    assert (tmp_path / "quickstart.cosim").read_text() == "edited"


@pytest.mark.parametrize("name", studies())
def test_check_passes_each_study_without_numpy(name):
    script = "import sys, cosim.cli; cosim.load(sys.argv[1]); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, studies()[name]]).returncode == 0


def plain_ngspice(deck):
    done = subprocess.run(
        ["ngspice", "-b", deck.name], cwd=deck.parent, capture_output=True, text=True, check=True
    )
    return [float(value) for value in re.findall(r"^i\(\w+\) = (\S+)", done.stdout, re.MULTILINE)]


@pytest.mark.parametrize("drive", ["rows", "gates"])
def test_a_moved_deck_gives_the_same_currents(design_with, matrices, tmp_path, drive):
    design, inputs = design_with(array__drive=drive, array__wire=100), [1, 0, 1, 1, 0, 1]
    deck = cosim.netlist(design, "array", tmp_path / "here", conductances=matrices[0], inputs=inputs)
    moved = shutil.move(deck.parent, tmp_path / "some where")
    assert plain_ngspice(moved / "array.cir") == pytest.approx(
        cosim.read(design, "array", matrices[0], inputs)[0], rel=3e-4
    )


def test_a_deck_takes_its_size_from_the_network_and_shares_its_folder(command, design_with, tmp_path):
    path = design_with().path
    small = ("--set", "digits.sizes=[784, 1, 10]", "--set", "array.tile=[400, 20]", "--out", "decks")
    assert command("netlist", path, "array", *small).returncode == 0
    first = {file: file.read_bytes() for file in (tmp_path / "decks").glob("array*")}
    assert command("netlist", path, "digits", *small, "--set", "process.corner=ss").returncode == 0
    assert {file: file.read_bytes() for file in first} == first
    assert (tmp_path / "decks" / "array.cir").read_text().count("\nXcell") == 785 * 2 + 2 * 20
    assert len(plain_ngspice(tmp_path / "decks" / "array.cir")) == 2 * 2 + 20


def test_an_example_brings_its_folder_or_nothing(monkeypatch, tmp_path):
    (tmp_path / "shipped" / "demo" / "data").mkdir(parents=True)
    for name in ("demo.cosim", "demo/cell.va", "demo/data/loop.csv"):
        (tmp_path / "shipped" / name).write_text(name)
    monkeypatch.setattr("cosim.api.designs.studies", lambda: {"demo": tmp_path / "shipped" / "demo.cosim"})
    (own := tmp_path / "here" / "demo" / "data" / "loop.csv").parent.mkdir(parents=True)
    own.write_text("mine")
    with pytest.raises(cosim.InputError, match=r"loop\.csv exists and differs"):
        cosim.example("demo", tmp_path / "here")
    assert [path for path in (tmp_path / "here").rglob("*") if path.is_file()] == [own]
    own.unlink()
    assert cosim.example("demo", tmp_path / "here").read_text() == "demo.cosim"
    assert own.read_text() == "demo/data/loop.csv"
