"""How kernels are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast, overload

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """Compile a function on first use, cache it on disk, and run it without the GIL.

    Kernels are serial and run side by side on threads (see `xytopo.parallel`), because numba's
    own threading layers clash with torch, ``fork`` and concurrent callers. The cache notices
    changes to a kernel's own file only, so a kernel calls kernels of its own file only.
    """
    if function is None:
        return partial(kernel, **options)
    compiler = partial(
        numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    try:
        return cast(Function, compiler(cache=True)(function))
    except RuntimeError:  # no folder is writable
        return cast(Function, compiler()(function))


def step(function: Function) -> Function:
    """Compile a step of a kernel. Python cannot call it, which shortens the compilation."""
    compiler = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return cast(Function, compiler(function))
