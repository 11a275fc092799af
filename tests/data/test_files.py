import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cosim import files
from cosim.errors import InputError
from cosim.files import MANIFEST, check_writable, write_atomically, write_results


def listing(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


def test_new_set_replaces_only_what_is_still_ours(tmp_path):
    write_results(tmp_path, {"a": "1", "plots/stale": b"1", "edited": "1"})
    (tmp_path / "edited").write_text("mine")
    (tmp_path / "notes").write_text("mine")
    assert write_results(tmp_path, {"a": "2"}) == tmp_path
    assert listing(tmp_path) == {"a": "2", "edited": "mine", "notes": "mine"}


@pytest.mark.parametrize("obstacle", ["a", "plots", "a/inside", MANIFEST])
def test_users_file_sends_the_set_next_door(tmp_path, obstacle):
    write_atomically(tmp_path / "out" / obstacle, b"mine")
    for text in "12":
        results = {"a": text, "plots/b": text}
        assert write_results(tmp_path / "out", results) == tmp_path / "out-2"
        assert listing(tmp_path / "out-2") == results
    assert (tmp_path / "out" / obstacle).read_text() == "mine"


def test_current_folder_keeps_the_set_inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_text("mine")
    write_results(".", {"a": "1"})
    assert listing(tmp_path) == {"a": "mine", "results-2/a": "1"}


def test_links_and_manifest_entries_do_not_lead_outside(tmp_path):
    out, kept = tmp_path / "out", tmp_path / "kept"
    write_results(out, {"plots/a": "1"})
    (out / "plots").rename(kept)
    (out / "plots").symlink_to(kept)
    (out / "dangling").symlink_to(kept / "new")
    manifest = json.loads((out / MANIFEST).read_text())
    manifest["sha256"]["../kept/a"] = manifest["sha256"]["plots/a"]
    (out / MANIFEST).write_text(json.dumps(manifest))
    assert write_results(out, {"plots/a": "2"}) != out
    assert write_results(out, {"dangling": "2"}) != out
    assert write_results(out, {"other": "2"}) == out
    assert listing(kept) == {"a": "1"}


def test_run_after_an_interrupted_one_uses_the_same_folder(tmp_path, monkeypatch):
    def stop_at_b(path, data):
        if path.name == "b":
            raise KeyboardInterrupt
        write_atomically(path, data)

    write_results(tmp_path, {"a": "1", "b": "1"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "write_atomically", stop_at_b)
        write_results(tmp_path, {"a": "2", "b": "2"})
    assert write_results(tmp_path, {"a": "3", "b": "3"}) == tmp_path


@pytest.mark.parametrize("name", ["../a", "/a", "", MANIFEST])
def test_names_stay_inside(tmp_path, name):
    with pytest.raises(InputError, match="plain path"):
        write_results(tmp_path, {name: "1"})


def test_unwritable_places(tmp_path):
    (tmp_path / "file").write_text("mine")
    check_writable(tmp_path / "new/deeper")
    with pytest.raises(InputError, match="not a folder"):
        check_writable(tmp_path / "file/out")
    with pytest.raises(InputError, match="Cannot write"):
        write_atomically(tmp_path / "file/out", b"")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@given(st.lists(st.tuples(st.booleans(), st.sets(st.sampled_from(["a", "b", "c/d"]))), max_size=6))
def test_no_history_loses_a_users_file(tmp_path_factory, history):
    out, users = tmp_path_factory.mktemp("history") / "out", {}
    for turn, (by_user, names) in enumerate(history):
        contents = dict.fromkeys(names, str(turn))
        if by_user:
            users |= contents
            for name, text in contents.items():
                write_atomically(out / name, text.encode())
        else:
            assert contents.items() <= listing(write_results(out, contents)).items()
        assert users.items() <= listing(out).items()
