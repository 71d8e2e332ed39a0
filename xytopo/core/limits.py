"""The limits on an input's size, checked before anything large is allocated."""

from xytopo.core.errors import InputError
from xytopo.core.resources import free_memory

MAX_SIDE = 8192

#: Requests below this are not worth a question to the operating system.
_SMALL_BYTES = 2**26


def check_lattice(n: int, height: int, width: int) -> None:
    """Refuse an ensemble with nothing in it, or with a side over the limit."""
    if n == 0:
        raise InputError("there are no samples")
    if min(height, width) == 0:
        raise InputError(f"a {height}×{width} lattice has no sites")
    if max(height, width) > MAX_SIDE:
        raise InputError(
            f"a {height}×{width} lattice is over the limit of {MAX_SIDE} sites a side; "
            "if these are flat rows, pass shape=(H, W) (--shape H W)"
        )


def check_memory(size: int, advice: str = "split it into smaller parts") -> None:
    """Refuse to allocate ``size`` bytes if this process does not have them."""
    if size < _SMALL_BYTES:
        return
    available = free_memory()
    if size > available:
        raise InputError(
            f"this takes {size / 1e9:,.1f} GB, and {available / 1e9:,.1f} GB of memory "
            f"are free: {advice}"
        )
