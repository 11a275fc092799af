import os

import pytest
from hypothesis import settings

settings.register_profile("cosim", derandomize=True, deadline=None, database=None)
settings.load_profile("cosim")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Keep tests out of the user's cache. Parallel test processes share one, so they calibrate once."""
    root = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "COSIM_CACHE", str((root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "cache")
        )
        yield
