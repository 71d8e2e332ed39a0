"""How kernels are compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event

from xytopo.core.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """Compile a function on first use, cache it on disk, and run it without the GIL.

    Kernels are serial and run side by side on threads (see `xytopo.core.parallel`), because numba's
    own threading layers clash with torch, ``fork`` and concurrent callers.

    A kernel that allocates nothing passes ``_nrt=False``. It then counts no references to its
    arrays, and both compiles and runs faster.
    """
    if function is None:
        return partial(kernel, **options)
    compiled = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    if compiled is not function:  # as it is with NUMBA_DISABLE_JIT
        with suppress(RuntimeError):  # no folder is writable
            compiled._cache = KernelCache(compiled)
    return compiled


def step(function: Function) -> Function:
    """Compile a step of a kernel. Python cannot call it, which shortens the compilation."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


class _CompileNotice(event.Listener):
    """Say once why the first run is slow. A kernel that is found in the cache raises no event."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and str(started.data["dispatcher"].__module__).startswith("xytopo"):
            self.given = True
            logging.getLogger("xytopo").warning("Compiling kernels for this machine (first use)...")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
