"""Measures the rows of a table that hold all the words, and puts them into docs/performance.md."""

import argparse
import sys
from subprocess import CalledProcessError

from benchmarks import noisy_step, passive, reads, stdp, threads, wide
from benchmarks.comparison import HEADING, Failure
from benchmarks.page import record

TABLES = {
    "peers": (HEADING, [*reads.ROWS, *noisy_step.ROWS, *stdp.ROWS, *passive.ROWS, *threads.ROWS]),
    "wide": (wide.HEADING, wide.ROWS),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("words", nargs="*")
    arguments, failed = parser.parse_args(), False
    heading, rows = TABLES[arguments.table]
    chosen = [row for row in rows if all(word in " ".join(row.name) for word in arguments.words)]
    if not chosen:
        parser.error(
            "no row holds these words. The rows are:\n" + "\n".join(": ".join(row.name) for row in rows)
        )
    for row in chosen:
        try:
            cells = row.measure()
        except Failure as problem:
            cells, failed = [f"Failed: {problem}"], True
        except CalledProcessError:  # The peer has printed why.
            cells, failed = ["Failed: the peer did not install or run"], True
        print(*row.name, *cells, sep=" | ", flush=True)
        record(arguments.table, heading, [each.name for each in rows], row.name, cells)
    return failed


if __name__ == "__main__":
    sys.exit(main())
