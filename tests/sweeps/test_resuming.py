"""What a stored point is keyed by, and what may happen to the store."""

import errno
import gzip
import json
import os
import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from pytest import approx

import cosim
from cosim.benches.plan import Axis, Panel, Trace
from cosim.design import Check
from cosim.errors import CosimWarning, InputError
from cosim.experiments.jobs import toolchain, worker
from cosim.experiments.jobs.runs import Run
from cosim.experiments.jobs.store import Store
from cosim.experiments.result import Result, Verdict
from cosim.experiments.run import run_experiment
from cosim.locations import shipped
from cosim.session import Session

SWEEP = "sweep s { of = ohm;vary process.supply = [1 V, 2 V, 3 V] }"
SEARCH = (
    "tolerance t { of = ohm;trials = 1;find = process.supply;between = [1 V, 9 V];require current < 50 uA }"
)
BOOST = "<+ (V(top, bottom) > 0.5 ? {} : 1) *"  # It leaves the conductance at 0.1 V as it is.


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def kept(run, out):
    return lambda text, set=(), **options: run(text, set, out=out, **{"jobs": 1} | options)


@pytest.fixture
def folder(design_of):
    return design_of("").path.parent


def currents(result):
    return [result.measures_at(point)["current"] for point in result.points]


def resumed(result):
    return [point.runs[0].resumed for point in result.points]


def test_only_new_points_are_computed(kept, in_process, monkeypatch):
    first = kept(SWEEP)
    wider = kept(SWEEP.replace("2 V", "4 V, 2 V").replace("of =", "trials = 2;of ="))
    assert resumed(wider) == [True, False, False, False, True, False, True, False]
    assert (first.resumed, wider.resumed) == (0, 3)
    assert currents(wider)[::2] == approx([10e-6, 40e-6, 20e-6, 30e-6], rel=1e-5)
    monkeypatch.setattr(worker, "run_experiment", None)
    stricter = kept(SWEEP.replace(" }", ";check current > 15 uA }"), ["most=25 uA"])
    assert currents(stricter) == currents(first)
    assert [row.passed for row in stricter.checks] == [False, False]


@pytest.mark.parametrize(
    "setting", ["g=20 uS", "ohm.seed=1", "process.temperature=30 degC", "part.model.gain=2"]
)
def test_another_key_or_seed_is_another_point(setting, kept):
    kept(SWEEP)
    assert kept(SWEEP, [setting]).resumed == 0


def test_files_count_by_their_contents_and_with_their_includes(kept, folder, out, tmp_path):
    model, included = folder / "part.va", folder / "gain.vams"
    model.write_text('`include "gain.vams"\n' + model.read_text().replace("<+", BOOST.format("`GAIN")))
    included.write_text("`define GAIN 1\n")
    first, times = currents(kept(SWEEP)), included.stat()
    moved = cosim.load(
        shutil.copytree(folder, tmp_path / "moved", copy_function=shutil.copy) / "design.cosim"
    )
    assert run_experiment(moved, moved.blocks["s"], Session(1, out=out)).resumed == 3
    included.write_text("`define GAIN 2\n")
    os.utime(included, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert currents(kept(SWEEP)) == approx([2 * each for each in first], rel=1e-5)
    included.write_text("`define GAIN 1\n")
    assert kept(SWEEP).resumed == 3


def test_a_library_counts_with_what_its_corner_includes(kept, folder):
    shutil.copy(shipped("netlists") / "generic_process.lib", folder)
    sections = (
        f".lib {name}\n.lib generic_process.lib {name}\n.inc {name}.inc\n.endl\n" for name in ("tt", "ss")
    )
    (folder / "top.lib").write_text("".join(sections))
    for name in ("tt", "ss"):
        (folder / f"{name}.inc").write_text(".param spare=1\n")
    process = 'process p { library = file("top.lib");nmos = generic_nfet;pmos = generic_pfet };'
    text = process + "sweep s { of = ohm;vary p.corner = [tt, ss] }"
    kept(text)
    (folder / "ss.inc").write_text(".param spare=2\n")
    assert resumed(kept(text)) == [True, False]


def test_a_file_that_changed_since_the_design_was_loaded_is_read_again(design_of, folder, out):
    design, stimulus = design_of("sweep s { of = ohm;vary most = 1 mA }"), folder / "drive.cir"
    stimulus.write_text(stimulus.read_text().replace("{supply}", "5"))
    assert currents(run_experiment(design, design.blocks["s"], Session(1, out=out))) == approx(
        [50e-6], rel=1e-5
    )


def test_a_file_that_changes_during_a_run_stops_it_and_spoils_nothing(kept, folder):
    model, sweep = folder / "part.va", "sweep s { of = ohm;vary process.supply = linear(1 V, 12 V, 12) }"
    original = model.read_text()

    def writing(text):
        return lambda stage, done, total: done == 2 and model.write_text(text)

    with pytest.raises(InputError, match=r"part\.va changed during the run"):
        kept(sweep, progress=writing(original.replace("<+", BOOST.format(2))))
    model.write_text(original)
    result = kept(sweep, progress=writing(original))  # Saving it unchanged does no harm.
    assert result.resumed == 2 and currents(result) == approx(np.arange(1, 13) * 10e-6, rel=1e-5)


def test_cosim_and_ngspice_are_part_of_the_key(kept, in_process, monkeypatch, tmp_path):
    kept(SWEEP)
    for name in ("netlists", "veriloga"):
        shutil.copytree(shipped(name), tmp_path / name)
    monkeypatch.setattr(toolchain, "shipped", tmp_path.joinpath)
    assert kept(SWEEP).resumed == 3
    for name in ("netlists/opamp.sub", "veriloga/pcm.va"):
        (tmp_path / name).write_text("edited")
        assert kept(SWEEP).resumed == 0
    monkeypatch.setattr(toolchain, "ngspice_version", lambda: "1")
    assert kept(SWEEP).resumed == 0
    monkeypatch.setitem(toolchain._loaded(), "cosim's code", "edited")
    assert kept(SWEEP).resumed == 0


def test_a_worker_with_other_software_is_refused(kept, monkeypatch, out):
    monkeypatch.setattr(toolchain, "ngspice_version", lambda: "1")
    with pytest.raises(InputError, match=r"differs from this run in ngspice \(\d+, not 1\)"):
        kept(SWEEP)
    assert not out.exists()


def test_an_audited_run_is_another_point_and_keeps_its_verdicts(design_of, out, in_process):
    array = "crossbar array { device = part;access = none;audit_cells = 256;tile = [64, 4] };"
    changes = ["digits.crossbar=array", "training.fidelity=calibrated", "training.limit=5"]
    design = design_of(array + "sweep s { of = training;vary training.rate = 0.2 }", changes)
    plain, audited, again = (
        run_experiment(design, design.blocks["s"], Session(1, audit=audit, out=out)).points[0].runs[0]
        for audit in (False, True, True)
    )
    assert [(bool(run.audit), run.resumed) for run in (plain, audited)] == [(False, False), (True, False)]
    assert again.resumed and again.audit == audited.audit and repr(again.measures) == repr(audited.measures)
    assert np.array_equal(again.curve, audited.curve)


def test_a_search_resumes_alone_and_inside_a_sweep(kept):
    first, again = kept(SEARCH), kept(SEARCH)
    assert (first.resumed, again.resumed) == (0, first.measures["runs"])
    assert again.measures["limit"] == first.measures["limit"] == approx(5, rel=0.021)
    assert kept(SEARCH.replace("50 uA", "20 uA")).measures["limit"] == approx(2, rel=0.021)
    swept = kept(SEARCH + ";sweep s { of = t;vary g = [10 uS, 20 uS] }")
    assert resumed(swept) == [True, False]
    assert [swept.measures_at(point)["limit"] for point in swept.points] == approx([5, 2.5], rel=0.021)


def test_an_ignored_model_parameter_is_named_also_when_resumed(kept, folder):
    (folder / "own.lib").write_text(".model n nmos level=1 vto=0.5\n.model p pmos level=1 vto=-0.5 kpp=1\n")
    process = 'process own { library = file("own.lib");nmos = n;pmos = p };amplifier amp {};'
    for count in (0, 1):
        with pytest.warns(CosimWarning, match="ignores the parameter 'kpp'"):
            result = kept(process + "bench loop { of = amp;test = amplifier_ac };sweep s { of = loop }")
        assert result.resumed == count


def test_a_failed_point_is_tried_again(kept):
    sweep = SWEEP.replace("2 V", "60 V")
    kept(sweep)
    result = kept(sweep)
    assert resumed(result) == [True, False, True] and result.exit_status == 3
    assert result.points[1].runs[0].deck.is_file()


def test_damaged_entries_are_set_aside_and_computed_again(kept, out):
    sweep = "sweep s { of = ohm;vary process.supply = linear(1 V, 7 V, 7) }"
    first = currents(kept(sweep))
    paths = sorted(out.glob("finished-points/v1/*/*.json.gz"))
    data = [path.read_bytes() for path in paths]
    flipped = bytearray(gzip.compress(gzip.decompress(data[2]), 0))
    flipped[flipped.index(b'"current": ') + 13] ^= 1
    later = gzip.compress(json.dumps(json.loads(gzip.decompress(data[4])) | {"format": 2}).encode())
    damaged = [b"", data[1][:-5], bytes(flipped), data[0], later, b"my own notes"]
    for path, spoilt in zip(paths, damaged, strict=False):
        path.write_bytes(spoilt)
    result = kept(sweep)
    assert (result.resumed, currents(result)) == (1, first)
    assert [path.read_bytes() for path in sorted(out.rglob("*.damaged-*"))] == damaged
    assert kept(sweep).resumed == 7


@pytest.mark.parametrize("text", [SWEEP, SEARCH + ";sweep s { of = t;vary g = [10 uS, 20 uS] }"])
def test_a_full_disk_stops_the_run_and_keeps_what_was_stored(text, kept, out, monkeypatch):
    room = [1, 2]

    def write(descriptor):
        if not room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        room.pop()

    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left on device"):
        patch.setattr(os, "fsync", write)
        kept(text)
    assert [path.suffix for path in out.rglob("*") if path.is_file()] == [".gz", ".gz"]
    assert kept(text).passed


def test_a_file_in_the_stores_place_is_left_alone(kept, out):
    out.mkdir()
    (out / "finished-points").write_text("mine")
    with pytest.raises(InputError, match="finished-points is not a folder"):
        kept(SWEEP)
    assert (out / "finished-points").read_text() == "mine"


def test_a_result_hands_small_arrays_to_its_sweep(kept, in_process, monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Counted(Result):
        sweep_arrays: dict

    def count(design, block, session):
        offered = {
            "confusion": np.eye(2, 3, dtype=np.int32) * int(block.test.process.supply),
            "vast": np.ones(10**6),
        }
        return Counted(experiment=block, measures={"current": np.float32(0)}, sweep_arrays=offered)

    monkeypatch.setattr(worker, "run_experiment", count)
    for result in (kept(SWEEP), kept(SWEEP)):
        assert {name: each.tolist() for name, each in result.points[2].runs[0].arrays.items()} == {
            "confusion": [[3, 0, 0], [0, 3, 0]]
        }
    assert result.resumed == 3


NUMBERS = arrays.arrays(
    st.sampled_from(["?", "u1", "i8", "f4", "f8"]), arrays.array_shapes(min_dims=0, min_side=0)
)


@settings(max_examples=40)
@given(
    st.dictionaries(st.from_regex(r"\w+", fullmatch=True), st.floats() | st.integers()), st.floats(), NUMBERS
)
def test_a_stored_run_comes_back_exactly(tmp_path_factory, measures, error, array):
    store = Store(tmp_path_factory.getbasetemp() / "exact")
    audit = [Verdict.of(Check("audit_error", "<=", 1e-3, "text"), {"audit_error": error})]
    panel = Panel("µ", Axis("x", "s", True), Axis("y"), [Trace("t", array, array, "points")])
    run = Run(7, measures, audit, array, panels=[panel], arrays={"a": array}, warnings=["w"])
    store.put("key", "name", run)
    with np.printoptions(floatmode="unique"):
        assert repr(store.get("key")) == repr(replace(run, resumed=True))
