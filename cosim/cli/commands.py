"""The commands."""

import atexit
import gc
import json
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import cosim
from cosim.api.arrays import require_passed
from cosim.api.runs import carry_out, planned
from cosim.cli.options import (
    CONDUCTANCES,
    INPUTS,
    DesignFile,
    Fidelity,
    Jobs,
    Json,
    Results,
    Scheduler,
    Seed,
    Settings,
)
from cosim.cli.progress import shown_progress
from cosim.errors import CosimError
from cosim.files import check_writable
from cosim.locations import studies
from cosim.session import Session, silent

app = Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("cosim", version("cosim"))
        raise Exit


def _print_json(document: Any) -> None:
    print(json.dumps(document, allow_nan=False))


def _results_folder(design: Path, out: Path | None) -> Path:
    check_writable(out := out or Path("results", design.stem))
    return out


@app.callback()
def overview(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """A co-simulator for memristive neural hardware, calibrated and audited in ngspice.

    Exit status: 0 all passed, 1 a check or an audit failed, 2 bad input, 3 the simulator failed.
    """


@app.command()
def run(
    file: DesignFile,
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Experiments.")] = None,
    settings: Settings = None,
    fidelity: Fidelity = None,
    seed: Seed = None,
    out: Results = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the checks as JUnit XML.", readable=False)
    ] = None,
    as_json: Json = False,
) -> None:
    """Run the named experiments, or all of them, and write their report."""
    try:
        review = planned(cosim.load(file, settings or ()), names or (), fidelity, seed)
        session = Session.of(jobs, silent, _results_folder(file, out), scheduler)
    except CosimError as error:
        if junit:
            from cosim.reports.junit import write_junit_error

            write_junit_error(junit, file, str(error))
        raise
    from cosim.cli.running import announce, conclude

    try:
        carry_out(review, session, junit, shown_progress, partial(announce, as_json))
    except KeyboardInterrupt as stop:
        print(str(stop) or "Interrupted.", file=sys.stderr)
        conclude(as_json, review)
        raise Exit(130) from None
    conclude(as_json, review)
    if as_json and review.has_news:
        _print_json(review.document())
    raise Exit(review.exit_status)


@app.command()
def check(file: DesignFile, settings: Settings = None, as_json: Json = False) -> None:
    """Validate a design without simulating."""
    # Collecting garbage among the imports, as they load and at the exit, would be a third of the time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    cosim.check(design := cosim.load(file, settings or ()))
    experiments = [experiment.name for experiment in design.experiments]
    if as_json:
        blocks = {name: block.keyword for name, block in design.blocks.items()}
        _print_json({"blocks": blocks, "experiments": experiments})
    else:
        print(f"{file} is valid. Experiments: {', '.join(experiments) or 'none'}.")


@app.command()
def netlist(
    file: DesignFile,
    name: Annotated[str, Argument(help="A crossbar, a network, a training run or a bench.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The deck's folder. Default: NAME.", readable=False)
    ] = None,
    conductances: Annotated[Path | None, CONDUCTANCES] = None,
    inputs: Annotated[Path | None, INPUTS] = None,
    settings: Settings = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Write a block's deck, for plain ngspice."""
    design = cosim.load(file, settings or ())
    deck = cosim.netlist(design, name, out or Path(name), conductances=conductances, inputs=inputs, seed=seed)
    if as_json:
        _print_json({"deck": str(deck)})
    else:
        print(f"Wrote {deck}. In its folder, run: ngspice -b {deck.name}")


@app.command()
def calibrate(
    file: DesignFile,
    names: Annotated[list[str] | None, Argument(metavar="[CROSSBAR]...", help="Default: all.")] = None,
    settings: Settings = None,
    out: Results = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Calibrate, and show each fast model against ngspice."""
    design, out = cosim.load(file, settings or ()), _results_folder(file, out)
    from cosim.reports.saving import contents_of
    from cosim.reports.terminal import show

    with shown_progress() as progress:
        calibrations = cosim.calibrate(design, names or (), jobs=jobs, progress=progress)
    documents = {}
    for name, calibration in calibrations.items():
        folder, contents = cosim.save(design, calibration, out), contents_of(calibration)
        documents[name] = contents.document | {"folder": str(folder)}
        if not as_json:
            show(contents.summary)
            print(f"Saved in {folder}\n")
    if as_json:
        _print_json({"calibrations": documents})


@app.command()
def read(
    file: DesignFile,
    crossbar: Annotated[str, Argument(help="The crossbar's name.")],
    conductances: Annotated[Path, CONDUCTANCES],
    inputs: Annotated[Path, INPUTS],
    settings: Settings = None,
    fidelity: Fidelity = None,
    seed: Seed = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also save the currents and the audit here.", readable=False)
    ] = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Print the column currents, in amperes, for your own conductances and inputs."""
    design = cosim.load(file, settings or ())
    if out:
        check_writable(out)
    from cosim.reports.read import currents_csv, read_document, read_summary

    with shown_progress() as progress:
        options: dict[str, Any] = {"fidelity": fidelity or "calibrated", "seed": seed or 0, "jobs": jobs}
        result = cosim.read_result(design, crossbar, conductances, inputs, progress=progress, **options)
    if as_json:
        _print_json({"currents": result.currents.tolist(), **read_document(result)})
    else:
        sys.stdout.writelines(currents_csv(result))
    print(read_summary(result), file=sys.stderr)
    if out:
        print(f"Saved in {cosim.save(design, result, out)}", file=sys.stderr)
    require_passed(result)


@app.command()
def example(
    name: Annotated[str | None, Argument(help="The study to copy.")] = None, as_json: Json = False
) -> None:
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


@app.command()
def doctor(as_json: Json = False) -> None:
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
    raise Exit(0 if ready else 3)
