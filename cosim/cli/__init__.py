"""The command line. It parses arguments, calls the Python interface, and prints."""

import sys
import warnings

from cosim.cli.commands import app
from cosim.cli.fit import fit
from cosim.errors import CosimError

app.command()(fit)


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app()
    except CosimError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
