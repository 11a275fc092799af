"""The report as one HTML page, which has no script and loads nothing."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cosim.design import Block, Crossbar, Design, format_quantity
from cosim.design.links import with_parts
from cosim.reports.assumed import assumptions
from cosim.reports.exhibits import Data
from cosim.reports.page.diagram import laid_out
from cosim.reports.page.evidence import audit_rows, model_rows
from cosim.reports.page.figures import TOPICS, embedded
from cosim.reports.page.provenance import provenance_of
from cosim.reports.page.summary import summary_parts
from cosim.reports.points import counted, shown
from cosim.reports.review import Outcome, Review
from cosim.reports.saving import Contents, versions

MOST_PASSES_LISTED = 10  # among the verdicts. The datasheet has every check.
MOST_ROWS_INLINE = 20
MOST_SCHEMATICS = 8


def review_page(review: Review) -> str:
    outcomes, design = review.outcomes, review.design
    contents = [each.contents for each in outcomes if each.contents]
    blocks = with_parts(block for each in outcomes for block in _subjects(each))
    return _render(
        "review.html",
        title=design.path.stem,
        **_verdicts(review),
        parts={each.name: summary_parts(each.summary, each.meanings) for each in contents},
        figures=embedded(contents),
        models=model_rows(contents),
        audits=audit_rows(outcomes),
        assumed=assumptions(blocks),
        diagram=laid_out(_nominal(design, blocks)),
        crossbars=[each for each in _nominal(design, blocks) if isinstance(each, Crossbar)][:MOST_SCHEMATICS],
        provenance=provenance_of(review, blocks),
    )


def contents_page(contents: Contents) -> str:
    """For what is no experiment: a read, a calibration or a fit."""
    return _render("contents.html", title=contents.name, **_alone(contents))


def inline_result(outcome: Outcome) -> str:
    """For a notebook, which gets the PNG of each figure because not all show an SVG in HTML."""
    assert outcome.contents
    return _render("inline.html", outcome=outcome, **_alone(outcome.contents, "png"))


def inline_review(review: Review) -> str:
    return _render("inline.html", outcome=None, **_verdicts(review))


def inline_data(data: Data) -> str:
    return _render("data.html", data=data, rows=data.rows, most=MOST_ROWS_INLINE)


def architecture_svg(design: Design, blocks: Sequence[Block]) -> str:
    return _render("diagram.svg", diagram=laid_out(_nominal(design, blocks)))


def _nominal(design: Design, blocks: Sequence[Block]) -> list[Block]:
    """The blocks and their parts as the design has them, and not as a sweep varies them."""
    return with_parts(design.blocks.get(block.name, block) for block in blocks)


def _subjects(outcome: Outcome) -> Sequence[Block]:
    return outcome.report.subjects() if outcome.report else [outcome.experiment]


def _alone(contents: Contents, kind: str | None = None) -> dict[str, Any]:
    return {
        "summary": summary_parts(contents.summary, contents.meanings),
        "figures": embedded([contents], kind),
    }


def _verdicts(review: Review) -> dict[str, Any]:
    findings = [(outcome, finding) for outcome in review.outcomes for finding in outcome.findings]
    few = len(findings) <= MOST_PASSES_LISTED
    return {
        "review": review,
        "states": Counter(outcome.state for outcome in review.outcomes),
        "checks": Counter(finding.state for _, finding in findings),
        "listed": [(outcome, finding) for outcome, finding in findings if few or finding.state != "pass"],
    }


def _render(template: str, **values: Any) -> str:
    made = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    text = _environment().get_template(template).render(values, made=made)
    return text.encode(errors="replace").decode()  # A file's name need not be UTF-8.


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, quantity=format_quantity, shown=shown)
    environment.globals.update(topics=TOPICS, versions=versions)
    return environment
