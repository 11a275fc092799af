"""A run of several experiments: JUnit, and what is left when one of them does not finish."""

import json
import warnings
from xml.etree import ElementTree

import pytest

import cosim
from cosim.errors import CosimWarning


def cases(path):
    """(experiment, case) -> its outcome. The counts on each level must agree."""
    root = ElementTree.parse(path).getroot()
    for level in (root, *root):
        tags = [case[0].tag for case in level.iter("testcase")]
        counts = [int(level.get(name)) for name in ("tests", "failures", "errors", "skipped")]
        assert counts == [len(tags), *map(tags.count, ("failure", "error", "skipped"))]
    return {
        (case.get("classname").rpartition(".")[2], case.get("name")): case[0].tag.replace(
            "system-out", "pass"
        )
        for case in root.iter("testcase")
    }


def test_junit_has_each_check(mixed, tmp_path):
    review = cosim.run_all(cosim.load(mixed, ["most=1uA"]), ["ohm", "training"], junit=tmp_path / "j.xml")
    assert review.exit_status == 1
    assert cases(tmp_path / "j.xml") == {
        ("ohm", "runs"): "pass",
        ("ohm", "current <= 1 uA"): "failure",
        ("training", "runs"): "pass",
        ("training", "accuracy >= 5 %"): "pass",
        ("training", "audit_error <= 1 %"): "skipped",
    }
    assert ElementTree.parse(tmp_path / "j.xml").find(".//failure").get("message") == "current <= 1 uA: 18 uA"


def test_what_finished_is_reported_when_the_simulator_fails(command, mixed, tmp_path):
    options = ("--set", "process.supply=60 V", "--out", "out", "--junit", "ci/j.xml", "--json")
    done = command("run", mixed, *options)
    document = json.loads(done.stdout)
    ohm, training, _ = document["experiments"].values()
    assert done.returncode == 3 and not document["passed"]
    assert not ohm["passed"] and ohm["error"] in done.stderr
    assert training["passed"] and (tmp_path / training["folder"] / "weights.npy").exists()
    page = (tmp_path / document["report"]).read_text()
    assert "1 did not finish" in page and "2 of 2 points gave no result" in page and "sheet-training" in page
    found = cases(tmp_path / "ci" / "j.xml")
    assert [found[name, "runs"] for name in ("ohm", "training", "models")] == ["error", "pass", "error"]


def test_an_interrupted_run_reports_what_ended(mixed, tmp_path):
    def interrupt(stage, done, total):
        if "models" in stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cosim.run_all(cosim.load(mixed), out=tmp_path, junit=tmp_path / "j.xml", progress=interrupt)
    page = (tmp_path / "report.html").read_text()
    assert "Incomplete" in page and "2 of 3 experiments passed" in page
    assert cases(tmp_path / "j.xml")["models", "runs"] == "error"


def test_bad_input_leaves_no_earlier_verdicts(command, mixed, tmp_path):
    cosim.run_all(cosim.load(mixed), "ohm", junit=tmp_path / "j.xml")
    assert command("run", mixed, "--set", "most=\x1b", "--junit", "j.xml").returncode == 2
    assert list(cases(tmp_path / "j.xml").values()) == ["error"]


def test_junit_replaces_no_other_file(command, mixed):
    before = mixed.read_bytes()
    done = command("run", mixed, "--junit", mixed)
    assert (done.returncode, done.stdout, mixed.read_bytes()) == (2, "", before)


def test_one_experiment_leaves_the_whole_runs_page_and_a_users_own(mixed, tmp_path):
    (own := tmp_path / "out" / "report.html").parent.mkdir()
    own.write_text("mine")
    whole = cosim.run_all(design := cosim.load(mixed), out=own.parent).page
    text = whole.read_text()
    cosim.run(design, "ohm", out=own.parent)
    assert (own.read_text(), whole.read_text()) == ("mine", text)
    assert "sheet-ohm" in own.with_name("report-ohm.html").read_text()


def test_a_warning_is_shown_and_reaches_the_page(mixed, tmp_path):
    def warn(stage, done, total):
        warnings.warn("ngspice ignores 'vtho0'", CosimWarning, stacklevel=1)

    with pytest.warns(CosimWarning):
        review = cosim.run_all(cosim.load(mixed), "ohm", out=tmp_path, progress=warn)
    assert review.page.read_text().count("vtho0") == 1
