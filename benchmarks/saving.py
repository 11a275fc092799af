"""The share of a warm quickstart that saving takes, and the time of the two quickest commands."""

import subprocess
import sys
import tempfile
from time import perf_counter

from cosim.locations import studies

REPEATS = 3
QUICKSTART = str(studies()["quickstart"])
UNSAVED = "import cosim, sys; cosim.run(cosim.load(sys.argv[1]))"


def best(*words: str) -> float:
    times = []
    for _ in range(REPEATS):
        started = perf_counter()
        subprocess.run([sys.executable, *words], check=True, capture_output=True)
        times.append(perf_counter() - started)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as out:
        whole = best("-m", "cosim", "run", QUICKSTART, "--out", out)
    saving = whole - best("-c", UNSAVED, QUICKSTART)
    print(f"cosim run: {whole:.1f} s (target 15 s), of which saving {saving:.1f} s, {saving / whole:.0%}")
    for words in (["--help"], ["check", QUICKSTART]):
        print(f"cosim {words[0]}: {best('-m', 'cosim', *words):.2f} s (target 0.5 s)")


if __name__ == "__main__":
    main()
