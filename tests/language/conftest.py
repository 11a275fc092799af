import pytest

from cosim.language import load
from cosim.locations import shipped


@pytest.fixture(scope="session")
def quickstart_text():
    return (shipped("studies") / "quickstart.cosim").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def quickstart():
    return load(shipped("studies") / "quickstart.cosim")


@pytest.fixture(scope="session")
def load_text(tmp_path_factory):
    path = tmp_path_factory.mktemp("design") / "design.cosim"

    def loader(text, set=()):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load(path, set)

    return loader
