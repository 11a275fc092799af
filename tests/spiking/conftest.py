import re
from pathlib import Path

import pytest

import cosim

MANUAL = Path(__file__).parents[2] / "docs" / "spiking.md"


@pytest.fixture(scope="session")
def manual(tmp_path_factory):
    """Loads an example of the manual with further blocks. `pair__noise=0` stands for `--set pair.noise=0`."""
    examples = dict(
        zip(
            ("abstract", "circuit"), re.findall(r"(?ms)^```cosim\n(.*?)^```", MANUAL.read_text()), strict=True
        )
    )

    def load(example, blocks="", **settings):
        path = tmp_path_factory.mktemp("manual") / f"{example}.cosim"
        path.write_text(f"{examples[example]}\n{blocks}")
        return cosim.load(path, {name.replace("__", "."): value for name, value in settings.items()})

    return load
