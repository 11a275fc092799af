"""The manual's links and examples."""

import re
from pathlib import Path

import pytest

import cosim

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\(docs/(\w+\.md)", PAGES[0].read_text())) == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("page", ["language.md", "variability.md"])
def test_a_whole_design_passes(tmp_path, page):
    (path := tmp_path / "example.cosim").write_text(*examples(f"docs/{page}", "cosim"))
    assert cosim.run(cosim.load(path), fidelity="abstract").passed


def test_the_pulse_example_loads(tmp_path):
    (path := tmp_path / "pulses.cosim").write_text(*examples("docs/pulses.md", "cosim"))
    assert cosim.load(path).blocks["short_term"].cycle_spread == 0.2


def test_the_report_example_writes_its_files(command, tmp_path):
    [line] = examples("docs/reports.md", "sh")
    cosim.example("quickstart", tmp_path)
    assert command(*line.split()[1:], "--fidelity", "abstract").returncode == 0
    assert (tmp_path / "checks.xml").exists() and (tmp_path / "results/quickstart/report.html").exists()


def test_the_readme_quotes_the_quickstart(quickstart):
    [quoted] = examples("README.md", "cosim")
    lines = [
        line.partition("#")[0].split()
        for line in quickstart.read_text().replace("goal\n", "84 %\n").splitlines()
    ]
    assert all(line.split() in lines for line in quoted.splitlines())
