import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cosim.design import Check, Crossbar, Device, Perceptron, Process, Train, Transistor, built_in_models
from cosim.errors import InputError
from cosim.language import format_quantity, load, with_settings, write_design
from cosim.language.reference import reference_page
from cosim.locations import studies


def test_quickstart(quickstart):
    (train,) = quickstart.experiments
    array = train.network.crossbar
    assert array is quickstart.get("array", Crossbar)
    assert (array.device.g_min, array.device.g_max, array.read, array.wire) == (1e-6, 20e-6, 0.2, 0.5)
    assert (array.access, array.tile, array.process) == (Transistor(w=1e-6, l=0.15e-6), (256, 256), Process())
    assert (train.epochs, train.fidelity, train.limit) == (3, "calibrated", None)
    (check,) = train.checks
    assert check.text == "accuracy >= 84 %"
    assert [check.holds(x) for x in (0.83, 0.84, float("nan"))] == [False, True, False]
    assert not Check("accuracy", "!=", 0.5).holds(float("nan"))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: f"# 20 µS à 27 °C\n{text}".encode("latin-1"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "\xa0").strip(),
        lambda text: text.replace(" {", "\n{").replace("\n", "  # note\n \n"),
        lambda text: text.replace("[256, 256]", "[\n 256, # rows\n 256,\n]"),
    ],
)
def test_ways_of_saving(change, quickstart, quickstart_text, load_text):
    assert load_text(change(quickstart_text)) == quickstart


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        *((f"array.wire={text}", 1500) for text in ("1.5kohm", "1.5 kOhm", "1.5k\u2126", "1.5 k\u03a9")),
        *((f"oxram.g_max={text}", 33e-6) for text in ("33uS", "33 \u00b5S", "33\u03bcS", ".033e-3 S")),
        ("array.wire=1 Mohm", 1e6),
        ("array.wire=1 mohm", 1e-3),
        ("array.wire=1 V / 2 mA - 2 * (40 ohm + 10 ohm)", 400),
        ("array.wire=1 ns / 1 pF", 1000),
        ("array.wire=1 J * 1 Hz / 1 W / 4 S", 0.25),
        ("array.read=-3 * 0.1 V", -0.3),
        ("array.read=-(goal * 1 V)", -0.84),
        ("array.wire=1 year / 1 day * 1 ohm", 365.25),
        ("array.wire=(2 hours + 1minute) / 1 F", 7260),
        ("array.access=none", None),
        ("array.tile=[2 * 32, 1e2]", (64, 100)),
        ("process.temperature=-40degC", -40),
        ("process.temperature=85 °C", 85),
        ("process.temperature=300 K", 26.85),
        ("process.temperature=27 degC + 10 K", 37),
        ("process.corner='ff'", "ff"),
    ],
)
def test_values(setting, expected, quickstart):
    block, key = setting.partition("=")[0].split(".")
    assert getattr(with_settings(quickstart, [setting]).blocks[block], key) == expected


def test_settings_reach_blocks_that_refer_to_them(quickstart):
    design = with_settings(quickstart, ["goal=80%", "array.access.w=2um", "training.limit=5"])
    design = with_settings(
        design, {"oxram.model.i0": "2mA", "training.limit": 7, "array.wire": np.float32(2)}
    )
    design = with_settings(pickle.loads(pickle.dumps(design)), {"array.tile": np.array([8, 4])})
    train = design.get("training", Train)
    array = train.network.crossbar
    assert (train.checks[0].limit, train.limit, train.test_limit) == (0.8, 7, 7)
    assert (array.access, array.wire, array.tile) == (Transistor(w=2e-6, l=0.15e-6), 2, (8, 4))
    assert array.device.model.parameters == (("i0", 2e-3),)


def test_params(load_text):
    text = """
    param total = 2 * pitch
    param pitch = 1 ohm
    param rows = 16
    param shape = [rows, 8]
    device d {
      model = resistor
      g_min = 1 uS
      g_max = 2 uS
    }
    crossbar a {
      device = d
      drive = rows
      wire = total
      tile = shape
    }
    """
    array = load_text(text, {"pitch": 2.5, "a.access.l": 1e-6}).get("a", Crossbar)
    assert (array.drive, array.wire, array.tile) == ("rows", 5, (16, 8))
    assert array.access == Transistor(w=1e-6, l=1e-6)


def test_paths_follow_the_text_that_gives_them(tmp_path, monkeypatch):
    (tmp_path / "parts").mkdir()
    for folder in (tmp_path, tmp_path / "parts"):
        (folder / "models.lib").write_text(".model nch nmos\n.model p.1 pmos\n")
    shutil.copy(built_in_models()["filament_rram"], tmp_path / "parts/cell.va")
    (tmp_path / "parts/base.cosim").write_text(
        'process fab {\n library = file("models.lib")\n nmos = nch\n pmos = "p.1"\n}\n'
        'device d {\n model = file("cell.va", i0 = 1 mA)\n g_min = 1 uS\n g_max = 20 uS\n}\n'
    )
    (tmp_path / "parts/left.cosim").write_text('import "base.cosim"')
    (tmp_path / "top.cosim").write_text(
        'import "parts/left.cosim"\nimport "parts/base.cosim"\ncrossbar a { device = d }'
    )
    design = load(tmp_path / "top.cosim")
    assert design.get("a", Crossbar).process.library == tmp_path / "parts/models.lib"
    monkeypatch.chdir(tmp_path)
    assert with_settings(design, ['fab.library=file("models.lib")']).blocks["fab"].library.parent == tmp_path

    Path("written.cosim").write_text(write_design(design))
    assert load("written.cosim") == design
    Path("moved").mkdir()
    text = write_design(design, lambda path: Path(shutil.copy(path, "moved")).name)
    Path("moved/design.cosim").write_text(text)
    assert load("moved/design.cosim").get("d", Device).model.path == tmp_path / "moved/cell.va"


def test_blocks_built_in_python_are_validated(quickstart):
    array = quickstart.get("array", Crossbar)
    assert hash(replace(array, tile=[256, 256])) == hash(array)
    for wrong in (
        {"wire": -1},
        {"read": float("nan")},
        {"device": "oxram"},
        {"wire": True},
        {"name": "../a"},
    ):
        with pytest.raises(InputError, match=f"'{next(iter(wrong))}' must be"):
            replace(array, **wrong)
    with pytest.raises(InputError, match="Did you mean 'accuracy'"):
        replace(quickstart.experiments[0], checks=(Check("acuracy", ">", 0.5),))
    with pytest.raises(InputError, match="no perceptron named 'array', which is a crossbar"):
        quickstart.get("array", Perceptron)


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (2e-5, "S", "20 uS"),
        (0.99996, "V", "1 V"),
        (0.000123456, "%", "0.01235 %"),
        (180001, "", "180001"),
        (0, "ohm", "0 ohm"),
        (float("nan"), "s", "nan s"),
    ],
)
def test_format_quantity(value, unit, text):
    assert format_quantity(value, unit) == text


def test_reference_page_is_current():
    assert (Path(__file__).parents[2] / "docs/reference.md").read_text(encoding="utf-8") == reference_page()


def test_loading_imports_no_numerical_library(quickstart):
    code = "import sys, cosim.language as l; l.load(sys.argv[1]); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, quickstart.path]).returncode == 0


def test_parts_are_set_at_any_depth():
    design = load(studies()["blocks"], ["pcm_set.test.set.amplitude=1.3 V", "pcm_set.test.transistor.w=7 um"])
    test = design.blocks["pcm_set"].test
    assert (test.set.amplitude, test.set.width, test.transistor.w) == (1.3, 200e-9, 7e-6)
