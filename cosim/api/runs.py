"""Running experiments and saving their results."""

from __future__ import annotations  # so that `inspect.signature` needs none of the late imports

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from cosim.api.designs import select
from cosim.errors import CosimError, CosimWarning, InputError, suggestion
from cosim.files import check_writable, write_results
from cosim.session import Cluster, Progress, Session, silent

if TYPE_CHECKING:
    from cosim.calibration.crossbar import Calibration
    from cosim.design import Design, Experiment
    from cosim.experiments.read import ReadResult
    from cosim.experiments.result import Result
    from cosim.reports.review import Outcome, Review


def run(
    design: Design,
    name: str | None = None,
    *,
    fidelity: str | None = None,
    seed: int | None = None,
    out: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | Cluster | None = None,
    progress: Progress = silent,
) -> Result:
    """Run one experiment. Its `measures`, `checks` and `passed` are on the result. `out` gets its files."""
    design, experiments = select(design, () if name is None else (name,), fidelity=fidelity, seed=seed)
    if len(experiments) > 1:
        hint = suggestion("", (each.name for each in experiments))
        raise InputError(f"{design.path.name} has several experiments: name one.", hint=hint)
    name = experiments[0].name
    review = run_all(design, name, out=out, jobs=jobs, scheduler=scheduler, progress=progress)
    if review.errors:
        raise review.errors[name]
    return review[name]


def run_all(
    design: Design,
    names: Sequence[str] = (),
    *,
    fidelity: str | None = None,
    seed: int | None = None,
    out: Path | str | None = None,
    junit: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | Cluster | None = None,
    progress: Progress = silent,
) -> Review:
    """Run the named experiments, or all, as `cosim run` does. `out` gets their files and one page.

    An experiment that cannot finish does not stop the others. It is in `errors`, and `passed` is then false.
    """
    review = planned(design, [names] if isinstance(names, str) else names, fidelity, seed)
    return carry_out(review, Session.of(jobs, progress, out, scheduler), junit)


def planned(design: Design, names: Sequence[str], fidelity: str | None, seed: int | None) -> Review:
    design, experiments = select(design, names, fidelity=fidelity, seed=seed)
    from cosim.reports.review import Outcome, Review

    return Review(design, [Outcome(each) for each in experiments])


def carry_out(
    review: Review,
    session: Session,
    junit: Path | str | None,
    watch: Callable[[], AbstractContextManager[Progress]] | None = None,
    ended: Callable[[Outcome], None] | None = None,
) -> Review:
    """Each experiment runs inside `watch`, which gives its progress. What ends before Ctrl-C is reported."""
    from cosim.experiments.jobs.blocks import copied
    from cosim.experiments.jobs.inputs import Inputs
    from cosim.reports.junit import write_junit

    def record() -> None:
        if junit is not None:
            write_junit(Path(junit), review)

    if session.out is not None:
        check_writable(session.out)
    record()  # so that a run which is killed leaves no earlier run's verdicts
    experiments, inputs = [each.experiment for each in review.outcomes], Inputs()
    for experiment in experiments:
        with suppress(InputError):  # The experiment says what is wrong with a file.
            copied(experiment, inputs.bundle)
    try:
        for at, experiment in enumerate(experiments):
            with watch() if watch else nullcontext(session.progress) as progress:
                watched = replace(session, progress=progress)
                review.outcomes[at] = _attempt(review.design, experiment, watched, inputs.verify)
            record()
            if ended:
                ended(review.outcomes[at])
    finally:
        if session.out is not None and review.has_news:
            _save_page(review, session.out)
    return review


def _attempt(
    design: Design, experiment: Experiment, session: Session, verify_files: Callable[[], None]
) -> Outcome:
    from cosim.experiments.run import run_experiment
    from cosim.reports.review import Outcome

    started, outcome = perf_counter(), Outcome(experiment)
    try:
        verify_files()
        with _noting_warnings() as noted:
            result = replace(run_experiment(design, experiment, session), design=design)
        verify_files()
        outcome = Outcome(experiment, result, seconds=perf_counter() - started, warnings=list(noted))
        if session.out is not None:
            _save_folder(design, outcome, session.out)
    except CosimError as error:
        outcome.error = error
    return outcome


@contextmanager
def _noting_warnings() -> Iterator[dict[str, None]]:
    """cosim's warnings are shown as ever, and also kept for the page."""
    noted: dict[str, None] = {}
    with warnings.catch_warnings():
        show = warnings.showwarning

        def note(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
            if category is CosimWarning:
                noted[str(message)] = None
            show(message, category, *place, **more)

        warnings.showwarning = note
        yield noted


def save(design: Design, result: Result | Review | ReadResult | Calibration, out: Path | str) -> Path:
    """Write a result's measures, design, data, plots and page under `out`, and return its own folder.

    An experiment is saved with the design that it ran in, which has any `fidelity` and `seed` of its run.
    """
    from cosim.experiments.result import Result
    from cosim.reports.review import Outcome, Review
    from cosim.reports.saving import contents_of

    if isinstance(result, Result):
        review = Review(result.design or design, [Outcome(result.experiment, result)])
    elif isinstance(result, Review):
        review = result
    else:
        contents = contents_of(result)
        return write_results(Path(out, contents.name), contents.files(design))
    folders = [_save_folder(review.design, each, Path(out)) for each in review.outcomes if each.result]
    _save_page(review, Path(out))
    return Path(out) if review is result else folders[0]


def _save_folder(design: Design, outcome: Outcome, out: Path) -> Path:
    from cosim.reports.page import architecture_svg

    assert outcome.contents
    diagram = {"architecture.svg": architecture_svg(design, [outcome.experiment])}
    outcome.folder = write_results(
        out / outcome.name, {**outcome.contents.files(design, page=False), **diagram}
    )
    return outcome.folder


def _save_page(review: Review, out: Path) -> None:
    from cosim.reports.page import review_page

    review.page = write_results(out, {review.page_name: review_page(review)}, keep=True) / review.page_name
