"""The page of a run, as a parser and as a browser see it."""

import csv
import hashlib
import json
import os
import shlex
import shutil
import subprocess
from base64 import b64decode
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread
from xml.etree import ElementTree

import pytest

import cosim

SECTIONS = ["verdicts", "datasheet", "learning", "model", "audit", "assumed", "architecture", "reproduce"]
# Loads the page at two widths, and writes what the browser made of it into its own body.
PROBE = """<iframe src="report.html" width="1100"></iframe><iframe src="report.html" width="400"></iframe>
<script>
onload = () => document.body.textContent = JSON.stringify([frames[0], frames[1]].map(page => ({
  images: [...page.document.images].map(image => image.naturalWidth),
  overflow: page.document.documentElement.scrollWidth - page.innerWidth,
  loaded: page.performance.getEntriesByType("resource").length,
  first: page.document.querySelector(".banner strong").innerText,
})))</script>"""


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.section = [], {}, ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.section = dict(attributes)["id"] if tag == "section" else self.section

    def handle_data(self, data):
        self.texts.setdefault(self.section, []).extend(data.split())

    def text(self, section):
        return " ".join(self.texts[section])

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


@pytest.fixture(scope="module")
def review(quickstart, tmp_path_factory):
    short = {"training.limit": 200, "array.tile": [32, 20], "array.wire": 2, "goal": "99 %"}
    return cosim.run_all(cosim.load(quickstart, short), seed=3, out=tmp_path_factory.mktemp("out"))


def test_the_page_has_the_runs_numbers_in_order(review):
    page, measures = Page(review.page.read_text()), review["training"].measures
    assert list(page.texts)[1:] == SECTIONS
    accuracy, error = (f"{100 * measures[name]:.4g} %" for name in ("accuracy", "audit_error"))
    assert page.text("verdicts").startswith("Verdicts Failed 0 of 1 experiment passed. 2 of 3 checks held.")
    assert f"accuracy >= 99 % {accuracy} fail" in page.text("verdicts")
    assert f"audit_error <= 0.1 % {error} pass" in page.text("audit")
    assert "oxram.model.gap_max 2.2 nm Greatest gap" in page.text("assumed")
    assert "array.read_time 100 ns" in page.text("assumed")
    assert "wire = 2 ohm" in page.text("architecture")
    model = review.design["oxram"].model.path.read_bytes()
    assert hashlib.sha256(model).hexdigest() in page.text("reproduce")


def test_it_holds_all_that_it_shows(review):
    page, folder = Page(review.page.read_text()), review.page.parent / "training"
    assert {link[1:] for link in page.values("href") if link != "data:,"} <= set(page.values("id"))
    saved = {path.read_bytes(): path.stem for path in folder.iterdir()}
    shown = {saved[b64decode(source.partition(",")[2])] for source in page.values("src")}
    assert shown == {"learning_curve", "weights", "device_state", "selected_cell", "audit"}
    for name in (*shown, "architecture"):
        assert ElementTree.parse(folder / f"{name}.svg").getroot().tag.endswith("svg")
    assert review.page.stat().st_size < 1e6


def test_its_command_and_its_design_repeat_the_run(review, tmp_path):
    page = Page(review.page.read_text())
    _, _, file, *options = shlex.split(page.text("reproduce").partition(" The same")[0])[1:]
    assert cosim.load(file, options[1::2]) == review.design
    text = review.page.read_text().partition('<pre class="design">')[2].partition("</pre>")[0]
    assert cosim.build(unescape(text)) == review.design


def test_users_text_stays_text(mixed, tmp_path):
    review = cosim.run_all(cosim.load(mixed, ["most=1uA"]), out=tmp_path / "out", junit=tmp_path / "j.xml")
    page = Page(review.page.read_text())
    assert not {"script", "i"} & {tag for tag, _ in page.tags} and not page.values("onerror")
    assert "<i>chip&" in page.text("") and "<img src=x onerror=alert(1)>" in page.text("reproduce")
    assert "Gain <script>alert(1)</script> (a guess)" in page.text("assumed")
    assert "part.g_min 1 uS <b>assumed</b>" in page.text("assumed")
    assert 'part.model, in models file("part.va") … file("=1+<img' in page.text("assumed")
    assert ElementTree.parse(tmp_path / "j.xml").find("testsuite").get("name") == "<i>chip&.ohm"
    files = list(tmp_path.rglob("*.csv"))
    cells = [cell for file in files for row in csv.reader(file.read_text().splitlines()) for cell in row]
    assert any("onerror" in cell for cell in cells) and not any(cell.startswith(("=", "@")) for cell in cells)


@pytest.mark.long
def test_a_thousand_points_make_a_small_page(tmp_path):
    design = cosim.build(
        cosim.block("memory", "m", sigma=0.01),
        cosim.block("bench", "b", of="m", test=cosim.part("write_noise", writes=100)),
        cosim.block("sweep", "s", of="b", trials=20, vary={"m.sigma": "linear(0.01, 0.1, 50)"}),
    )
    review = cosim.run_all(design, "s", out=tmp_path, jobs=1)
    assert len(review["s"].points) == 1000 and review.page.stat().st_size < 2e6


def test_figures_beyond_the_budget_are_named(review, monkeypatch, tmp_path):
    monkeypatch.setattr("cosim.reports.page.figures.MOST_BYTES", 50_000)
    text = (cosim.save(review.design, replace(review), tmp_path) / "report.html").read_text()
    assert len(text) < 110_000 and "only in" in text and "training/selected_cell.svg" in text


@pytest.fixture
def chromium(tmp_path):
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    quiet = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags = ["headless", *quiet.split(), "disable-sync", f"user-data-dir={tmp_path / 'profile'}"]
    flags += ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def run(*words):
        command = [program, *(f"--{flag}" for flag in flags), *words]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout

    return run


def test_a_browser_shows_it_and_asks_for_nothing_else(review, chromium, tmp_path):
    shutil.copy(review.page, tmp_path)
    (tmp_path / "probe.html").write_text(PROBE)
    asked = set()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.add(self.path)

    with HTTPServer(("127.0.0.1", 0), lambda *given: Handler(*given, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            found = chromium("--dump-dom", f"http://127.0.0.1:{server.server_port}/probe.html")
        finally:
            server.shutdown()
    assert asked - {"/favicon.ico"} == {"/probe.html", "/report.html"}
    for seen in json.loads(Page(found).text("")):
        assert len(seen["images"]) == 5 and min(seen["images"]) > 300
        assert seen["overflow"] <= 0 and (seen["loaded"], seen["first"]) == (0, "Failed")


def test_it_prints_on_a_few_pages(review, chromium, tmp_path):
    chromium(f"--print-to-pdf={tmp_path / 'page.pdf'}", review.page.as_uri())
    assert 3 <= (tmp_path / "page.pdf").read_bytes().count(b"/Type /Page\n") <= 7
