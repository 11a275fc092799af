"""Whatever a design or a model file holds, it gives a result or an error that says where.

COSIM_FUZZ_ROUNDS makes a longer search, and COSIM_FUZZ_SEED another.
"""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

import cosim
from cosim.design.device import built_in_models
from cosim.locations import studies

SAMPLE = Path(__file__).with_name("sample")
ROUNDS = int(os.environ.get("COSIM_FUZZ_ROUNDS", 15))
SEED = os.environ.get("COSIM_FUZZ_SEED", "")

TOKEN = re.compile(rb'"[^"\n]*"|[`$.]?(?:\de-|[\w.])+|\(\*|\*\)|<\+|[<>=!]=|\n|[^\s]')
NUMBERS = b"0 -1 0.5 1e308 -1e308 1e-320 1e999 nan inf 99999999999999999999 4294967296".split()
STRAYS = [
    *rb"""( ) [ ] { } , ; : ? = + - * / ** . " ' ` \ # % $ & | ! none .ends .endl .if .else end""".split(),
    *(b"\n", b"\r", b"\n+", b"\0", b"\xff", b"\xef\xbb\xbf", "é²٣\u2028".encode(), b"x" * 300),
    *(b"(" * 400, b"[" * 400, b"-" * 400, b"9" * 5000, b"1+" * 400),
]


def damaged(text, rng):
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        text = text or b"x"
        tokens = list(TOKEN.finditer(text)) or [re.match(b"", text)]
        numbers = [token for token in tokens if token[0][:1].isdigit()] or tokens
        lines = list(re.finditer(rb".+\n?", text)) or tokens
        old, new = rng.choice(
            [
                (rng.choice(tokens), b""),
                (rng.choice(tokens), rng.choice(tokens)[0]),
                (rng.choice(tokens), rng.choice(STRAYS)),
                (rng.choice(numbers), rng.choice(NUMBERS)),
                (rng.choice(lines), rng.choice([b"", rng.choice(lines)[0], rng.choice(lines)[0] * 2])),
            ]
        )
        text = text[: old.start()] + new + text[old.end() :]
    return text[: rng.randrange(len(text) + 1)] if rng.random() < 0.03 else text


def fuzz(path, use):
    original, rng, refused = path.read_bytes(), random.Random(path.name + SEED), 0
    use()
    original = re.sub(rb"(?m)^\s*(#|//|\* ).*\n", b"", original)
    for _ in range(ROUNDS):
        path.write_bytes(damaged(original, rng))
        try:
            use()
        except cosim.InputError as error:
            assert error.location or error.message == f"{path} defines no blocks", (
                f"{error}\nThe file is {path}"
            )
            refused += 1
    assert refused


@pytest.mark.parametrize("name", studies())
def test_studies(tmp_path, name):
    path = cosim.example(name, tmp_path)
    fuzz(path, lambda: cosim.load(path))


@pytest.mark.parametrize("name", built_in_models())
def test_verilog_a(tmp_path, name):
    model, design = Path(shutil.copy(built_in_models()[name], tmp_path)), tmp_path / "design.cosim"
    design.write_text(f'device cell {{\n model = file("{model.name}")\n g_min = 1 uS\n g_max = 9 uS\n}}')
    fuzz(model, lambda: cosim.load(design))


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLE.iterdir()))
def test_spice_files_as_far_as_the_decks(tmp_path, name):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)

    def export():
        design = cosim.load(tmp_path / "design.cosim")
        # The ramp's deck needs ngspice to find the device's state, which is slow for a new device.
        for bench in {"loop", "ramp" if name == "ramp.sp" else "loop"} & design.blocks.keys():
            cosim.netlist(design, bench, tmp_path / "decks")

    fuzz(tmp_path / name, export)
