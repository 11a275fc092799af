"""The one way in which kernels are compiled."""

import hashlib
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

from cosim.kernels.interrupts import hold_interrupts_while_compiling

hold_interrupts_while_compiling()

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]

# Kernels allocate nothing, so they need no reference counting. NaN and infinity keep their meaning.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "nsz", "reassoc"}}
_NO_ENTRY = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_NO_FOLDER = "Each run compiles the kernels anew. To keep them, set NUMBA_CACHE_DIR to a writable folder."


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compiles a function that Python calls, and keeps the result on disk."""
    return _cached(function, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)


def addressed[Function: Callable[..., object]](function: Function) -> Function:
    """A kernel that only `call_at` calls."""
    return _cached(function, **_NO_ENTRY)


def _cached(function: Any, **options: object) -> Any:
    # Numba notices a change to the function's own file only. The name covers the files that it calls.
    function.__qualname__ += f"_{_DIGEST}"
    compiled = numba.njit(**options)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        warnings.warn(_NO_FOLDER, stacklevel=1)
    return compiled


def routine[Function: Callable[..., object]](function: Function) -> Function:
    """Compiles a function that only kernels call, which is quicker without a Python entry point."""
    return numba.njit(**_NO_ENTRY)(function)


def shared[Function: Callable[..., object]](function: Function) -> Function:
    """A function that kernels compile, and that also runs as plain Python."""
    return register_jitable(**_OPTIONS)(function)


def compiled_as(function: Callable[..., object]) -> Any:
    """Marks what picks, by the types of the arguments, the code that kernels run for a Python function."""
    return overload(function, jit_options=_OPTIONS, strict=False)


def inlined[Function: Callable[..., object]](function: Function) -> Function:
    """A routine for an inner loop."""
    return numba.njit(forceinline=True, **_NO_ENTRY)(function)


def is_new(compiled: Any) -> bool:
    """Whether a kernel can be kept on disk, and is not there yet for arguments of any types."""
    folder = compiled.stats.cache_path
    return bool(folder) and not any(Path(folder).glob(f"*.{compiled.__qualname__}-*"))


def address_of(compiled: Any, *arguments: object) -> int:
    """Where the machine code of a kernel starts, for arguments of the same types as these."""
    kinds = tuple(map(numba.typeof, arguments))
    compiled.compile(kinds)
    result = compiled.overloads[kinds]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


@intrinsic
def call_at(typing: Any, address: Any, *arguments: Any) -> Any:
    """Calls the kernel at an `address_of`, which returns a bool and raises nothing.

    Nothing checks that the arguments have the types that it was compiled for.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        form = context.call_conv.get_function_type(types.boolean, arguments)
        function = builder.inttoptr(values[0], form.as_pointer())
        parts = cgutils.unpack_tuple(builder, values[1])
        return context.call_conv.call_function(builder, function, types.boolean, arguments, parts)[1]

    return types.boolean(address, types.StarArgTuple.from_types(arguments)), emit
