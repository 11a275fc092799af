"""What can go wrong while kernels compile."""

import ctypes
import os
import signal
import subprocess
import sys

import pytest
from numba.core.compiler_lock import global_compiler_lock

import cosim.kernels.compiler  # noqa: F401


def test_ctrl_c_survives_a_callback_of_the_compiler():
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), global_compiler_lock:
            ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, handler)


def test_kernels_run_where_no_cache_can_be_written():
    program = """
import numpy as np
from cosim.kernels import compiler, noise
noise.fill_gaussian(noise.new_stream(0), values := np.zeros(4000, np.float32))
print(round(float(values.std()), 1), compiler.is_new(noise.fill_gaussian))
"""
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": os.devnull}
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | nowhere, capture_output=True, text=True
    )
    assert done.stdout == "1.0 False\n"
    assert done.stderr.count("set NUMBA_CACHE_DIR") == 1
