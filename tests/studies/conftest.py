import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


def words(text):
    """The words of each line, without the numbers, whose last digits depend on ngspice's version."""
    return [re.sub(r"\d+\.\d+", "", line).split() for line in text.splitlines()]


@pytest.fixture
def follow(tmp_path):
    """Does what a page's blocks say, in order. Gives what each command printed."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "COLUMNS": "200",
    }

    def run(blocks, files):
        printed = {}
        for language, text in blocks:
            if language in files:
                with (tmp_path / files[language]).open("a") as file:
                    file.write(text)
            elif language == "text":
                assert all(line in words([*printed.values()][-1]) for line in words(text))
            for line in text.splitlines() if language == "sh" else ():
                command, _, status = map(str.strip, line.partition("# exit status"))
                done = subprocess.run(
                    command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
                )
                assert done.returncode == int(status or 0), f"{command}\n{done.stdout}{done.stderr}"
                printed[command] = done.stdout
        return printed

    return run
