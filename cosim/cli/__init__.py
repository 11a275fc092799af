"""The command line. It parses arguments, calls the Python interface, and prints."""

import atexit
import gc
import sys
import warnings

import click

from cosim.cli import commands
from cosim.cli.fit import fit
from cosim.errors import CosimError

COMMANDS = (
    commands.run,
    commands.check,
    commands.netlist,
    commands.calibrate,
    commands.read,
    fit,
    commands.example,
    commands.doctor,
)


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in order of use, not of the alphabet

    def invoke(self, ctx: click.Context) -> None:
        warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
        # Collecting garbage among the imports, as they load and at the exit, is up to a third of a command.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        try:
            super().invoke(ctx)
        except CosimError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(error.exit_status)
        except KeyboardInterrupt:
            sys.exit(commands.INTERRUPTED)


@click.group(cls=_Program, commands=COMMANDS, context_settings={"terminal_width": 110})
@click.version_option(package_name="cosim", message="cosim %(version)s")
def main() -> None:
    """A co-simulator for memristive neural hardware, calibrated and audited in ngspice.

    Exit status: 0 all passed, 1 a check or an audit failed, 2 bad input, 3 the simulator failed.
    """
