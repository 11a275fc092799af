"""The commands."""

import json
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

import cosim
from cosim.api.arrays import require_passed
from cosim.api.runs import carry_out, planned
from cosim.cli import options
from cosim.cli.progress import shown_progress
from cosim.errors import CosimError
from cosim.files import check_writable
from cosim.locations import studies
from cosim.session import Session, silent

INTERRUPTED = 130

type Texts = tuple[str, ...]


def _print_json(document: Any) -> None:
    print(json.dumps(document, allow_nan=False))


def _results_folder(design: Path, out: Path | None) -> Path:
    check_writable(out := out or Path("results", design.stem))
    return out


@click.command()
@options.design_file
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.settings
@options.fidelity
@options.seed
@options.results
@options.jobs
@click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers run the points of sweeps."
)
@options.file("--junit", help="Also write the checks as JUnit XML.")
@options.as_json
def run(
    file: Path,
    names: Texts,
    settings: Texts,
    fidelity: str | None,
    seed: int | None,
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Run the named experiments, or all of them, and write their report."""
    try:
        review = planned(cosim.load(file, settings), names, fidelity, seed)
        session = Session.of(jobs, silent, _results_folder(file, out), scheduler)
    except CosimError as error:
        if junit:
            from cosim.reports.junit import write_junit_error

            write_junit_error(junit, file, str(error))
        raise
    from cosim.cli.running import announce, conclude

    if scheduler:
        import logging

        logging.disable()  # Dask logs tracebacks for a lost scheduler, which gets an error of its own.

    try:
        carry_out(review, session, junit, shown_progress, partial(announce, as_json))
    except KeyboardInterrupt as stop:
        print(str(stop) or "Interrupted.", file=sys.stderr)
        conclude(as_json, review)
        sys.exit(INTERRUPTED)
    conclude(as_json, review)
    if as_json and review.has_news:
        _print_json(review.document())
    sys.exit(review.exit_status)


@click.command()
@options.design_file
@options.settings
@options.as_json
def check(file: Path, settings: Texts, as_json: bool) -> None:
    """Validate a design without simulating."""
    cosim.check(design := cosim.load(file, settings))
    experiments = [experiment.name for experiment in design.experiments]
    if as_json:
        blocks = {name: block.keyword for name, block in design.blocks.items()}
        _print_json({"blocks": blocks, "experiments": experiments})
    else:
        print(f"{file} is valid. Experiments: {', '.join(experiments) or 'none'}.")


@click.command()
@options.design_file
@click.argument("name")
@options.out(help="The deck's folder. Default: NAME.")
@options.conductances()
@options.inputs()
@options.settings
@options.seed
@options.as_json
def netlist(
    file: Path,
    name: str,
    out: Path | None,
    conductances: Path | None,
    inputs: Path | None,
    settings: Texts,
    seed: int | None,
    as_json: bool,
) -> None:
    """Write the deck of a crossbar, a network or a train, infer or bench block, for plain ngspice."""
    design = cosim.load(file, settings)
    deck = cosim.netlist(design, name, out or Path(name), conductances=conductances, inputs=inputs, seed=seed)
    if as_json:
        _print_json({"deck": str(deck)})
    else:
        print(f"Wrote {deck}. In its folder, run: ngspice -b {deck.name}")


@click.command()
@options.design_file
@click.argument("names", nargs=-1, metavar="[CROSSBAR]...")
@options.settings
@options.results
@options.jobs
@options.as_json
def calibrate(
    file: Path, names: Texts, settings: Texts, out: Path | None, jobs: int | None, as_json: bool
) -> None:
    """Calibrate, and show each fast model against ngspice."""
    design, out = cosim.load(file, settings), _results_folder(file, out)
    from cosim.reports.saving import contents_of
    from cosim.reports.terminal import show

    with shown_progress() as progress:
        calibrations = cosim.calibrate(design, names, jobs=jobs, progress=progress)
    documents = {}
    for name, calibration in calibrations.items():
        folder, contents = cosim.save(design, calibration, out), contents_of(calibration)
        documents[name] = contents.document | {"folder": str(folder)}
        if not as_json:
            show(contents.summary)
            print(f"Saved in {folder}\n")
    if as_json:
        _print_json({"calibrations": documents})


@click.command()
@options.design_file
@click.argument("crossbar")
@options.conductances(required=True)
@options.inputs(required=True)
@options.settings
@options.fidelity
@options.seed
@options.out(help="Also save the currents and the audit here.")
@options.jobs
@options.as_json
def read(
    file: Path,
    crossbar: str,
    conductances: Path,
    inputs: Path,
    settings: Texts,
    fidelity: str | None,
    seed: int | None,
    out: Path | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Print the column currents, in amperes, for your own conductances and inputs."""
    design = cosim.load(file, settings)
    if out:
        check_writable(out)
    from cosim.reports.read import currents_csv, read_document, read_summary

    with shown_progress() as progress:
        given: dict[str, Any] = {"fidelity": fidelity or "calibrated", "seed": seed or 0, "jobs": jobs}
        result = cosim.read_result(design, crossbar, conductances, inputs, progress=progress, **given)
    if as_json:
        _print_json({"currents": result.currents.tolist(), **read_document(result)})
    else:
        sys.stdout.writelines(currents_csv(result))
    print(read_summary(result), file=sys.stderr)
    if out:
        print(f"Saved in {cosim.save(design, result, out)}", file=sys.stderr)
    require_passed(result)


@click.command()
@click.argument("name", required=False)
@options.as_json
def example(name: str | None, as_json: bool) -> None:
    """List the shipped studies, or copy one into this folder."""
    if name:
        path = cosim.example(name)
        print(json.dumps({"file": str(path)}) if as_json else f"Wrote {path}. Next: cosim run {path}")
        return
    titles = {
        name: path.read_text("utf-8").partition("\n")[0].strip("# ") for name, path in studies().items()
    }
    width = max(map(len, titles))
    print(
        json.dumps({"examples": titles})
        if as_json
        else "\n".join(f"{n:{width}}  {t}" for n, t in titles.items())
    )


@click.command()
@options.as_json
def doctor(as_json: bool) -> None:
    """Say what is installed, what is missing, and how to fix it."""
    from cosim.doctor import diagnose

    findings = diagnose()
    ready = all(finding.ok for finding in findings if finding.required)
    if as_json:
        _print_json({"ready": ready, "findings": [asdict(finding) for finding in findings]})
    else:
        for finding in findings:
            state = "ok" if finding.ok else "MISSING" if finding.required else "optional"
            print(f"{state:9}{finding.name}: {finding.detail}")
            if finding.fix:
                print(f"{'':9}Fix: {finding.fix}")
        print("cosim is ready." if ready else "cosim cannot run until that is fixed.")
    sys.exit(0 if ready else 3)
