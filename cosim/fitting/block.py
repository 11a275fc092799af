"""The block that a fit writes, and its check in ngspice."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import wrap

from cosim.design import Device, Process, format_quantity
from cosim.errors import InputError
from cosim.fitting.options import Options
from cosim.fitting.result import Fit
from cosim.language import load
from cosim.language.spelling import write_value

AUDIT_TOLERANCE = {"iv": 0.001, "pulses": 0.02}
LINE_WIDTH = 108


def rounded(value: float) -> float:
    return float(f"{value:.6g}")


def checked_block(
    fit: Fit, options: Options, hint: str = "", audit: Callable[[Device, Process], float] | None = None
) -> Fit:
    """The fit with its block, or with why it has none. `hint` is for a model that does not fit."""
    if fit.misfit > options.max_misfit:
        missed, limit = (format_quantity(share, "%", 3) for share in (fit.misfit, options.max_misfit))
        failure = f"The fit misses the data by {missed} beyond their noise, and --max-misfit is {limit}."
        return replace(fit, failure=f"{failure} {hint}".strip())
    text = "\n".join(_lines(fit, options)) + "\n"
    with TemporaryDirectory() as folder:
        (path := Path(folder, "block.cosim")).write_text(text, encoding="utf-8")
        try:
            device = load(path).get(options.name, Device)
        except InputError as error:
            return replace(fit, failure=f"No device can have these values: {error.message}. {hint}".strip())
    if audit:
        fit = replace(fit, audit_error=audit(device, Process(temperature=options.temperature)))
        if not fit.audit_error <= AUDIT_TOLERANCE[fit.kind]:
            missed = format_quantity(fit.audit_error, "%", 3)
            cause = "A fit moves only the first state, and lets inner nodes settle at once."
            return replace(fit, failure=f"ngspice differs from the fitted curve by {missed}. {cause}")
    return replace(fit, block=text)


def _lines(fit: Fit, options: Options) -> Iterator[str]:
    keys = dict(fit.keys) | {
        name: value for name in ("state", "state_range") if (value := getattr(options, name))
    }
    for name, value in (keys | dict(fit.extras)).items():
        if not isinstance(value, str):
            value = write_value(Device.key(name).kind, rounded(value) if isinstance(value, float) else value)
        yield f"param {options.name}_{name} = {value}"
    yield f"\ndevice {options.name} {{"
    yield from (f"  {name:{max(map(len, keys))}} = {options.name}_{name}" for name in keys)
    yield "}"


def preface(fit: Fit) -> str:
    """Comments on where the block came from."""
    error = format_quantity(fit.error, "%", 3)
    remarks = [f"Written by 'cosim fit {fit.kind}' from {', '.join(path.name for path in fit.files)}."]
    remarks += [f"Error on held-out points: {error}.", *fit.assumptions]
    if fit.undetermined:
        remarks.append(f"NOT determined by the data: {', '.join(fit.undetermined)}.")
    printable = ("".join(c if c.isprintable() else " " for c in remark) for remark in remarks)
    return "".join(f"# {line}\n" for remark in printable for line in wrap(remark, LINE_WIDTH)) + "\n"
