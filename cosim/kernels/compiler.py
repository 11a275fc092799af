"""The one way in which kernels are compiled."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., object])

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]

# Kernels allocate nothing, so they need no reference counting. NaN and infinity keep their meaning.
OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "nsz", "reassoc"}}


def kernel(function: Function) -> Function:
    """Compiles a function that Python calls, and keeps the result on disk."""
    # Numba notices a change to the function's own file only. The name covers the files that it calls.
    function.__qualname__ += f"_{_DIGEST}"
    return numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def routine(function: Function) -> Function:
    """Compiles a function that only kernels call, which is quicker without a Python entry point."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def shared(function: Function) -> Function:
    """A function that kernels compile, and that also runs as plain Python."""
    return register_jitable(**OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A routine for an inner loop."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **OPTIONS)(function)
