"""The memory and the cores that this process may use, which in a job are not the machine's."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from xytopo.core.errors import InputError

#: Address space for the libraries, and for each thread's stack, heap and buffers.
_LIBRARY_BYTES, _THREAD_BYTES = 600 * 10**6, 150 * 10**6
_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
#: The limit, the use, and the prefix in ``memory.stat``, for versions 2 and 1 of cgroups.
_MEMORY_FILES = [
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
]
#: The files that hold a quota of processor time and then its period.
_QUOTA_FILES = [("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")]


def free_memory() -> int:
    """The bytes that can still be allocated, within cgroups, ``ulimit -v`` and ``ulimit -d``."""
    import psutil

    return max(0, min([psutil.virtual_memory().available, *_room_in_groups(), *_room_in_ulimits()]))


def cores() -> int:
    """How many threads can run at once, within the affinity, any quota, and ``ulimit -v``."""
    from joblib import cpu_count

    fitting = (room // _THREAD_BYTES for room in _room_in_ulimits())
    return max(1, min([cpu_count(), *_quotas_of_groups(), *fitting]))


def prepare_for_ulimits() -> None:
    """Call this before NumPy is imported.

    OpenBLAS reserves a buffer for every core. If it cannot, it hangs or exits with status 1.
    """
    if limits := _ulimits().values():
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if min(limits) < _LIBRARY_BYTES:
            raise InputError(
                f"ulimit allows {min(limits) / 1e6:.0f} MB of memory, and the numerical libraries "
                f"alone need {_LIBRARY_BYTES / 1e6:.0f} MB: raise it"
            )


def ulimit_hint() -> str:
    """What to add to a failure's message: a lack of address space takes many forms."""
    limits = _ulimits().values()
    return f" (ulimit allows {min(limits) / 1e9:.1f} GB: is that too little?)" if limits else ""


def _ulimits() -> dict[str, int]:
    """Those of ``ulimit -v`` and ``-d`` that are set, under psutil's names for what they limit."""
    if sys.platform != "linux":  # elsewhere they are missing, or not enforced
        return {}
    import resource

    kinds = {"vms": resource.RLIMIT_AS, "data": resource.RLIMIT_DATA}
    limits = {name: resource.getrlimit(kind)[0] for name, kind in kinds.items()}
    return {name: limit for name, limit in limits.items() if limit != resource.RLIM_INFINITY}


def _room_in_ulimits() -> Iterator[int]:
    for name, limit in _ulimits().items():
        import psutil

        yield limit - getattr(psutil.Process().memory_info(), name) - _THREAD_BYTES


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroup and of all above it.

    joblib and Dask read the limits of a container, but not those that SLURM and systemd nest.
    """
    with suppress(OSError):
        for line in _MEMBERSHIPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                yield from (_GROUPS / controllers / each for each in (group, *group.parents))


def _room_in_groups() -> Iterator[int]:
    for folder in _groups("memory"):
        for *files, prefix in _MEMORY_FILES:
            with suppress(OSError, ValueError):  # no such file, or "max"
                limit, used = _numbers(folder, files)
                uses = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # Cached files count as used, but make way.
                cached = (uses.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive"))
                yield limit - used + sum(map(int, cached))


def _quotas_of_groups() -> Iterator[int]:
    for folder in _groups("cpu"):
        for files in _QUOTA_FILES:
            with suppress(OSError, ValueError):
                quota, period = _numbers(folder, list(files))
                if quota > 0:
                    yield math.ceil(quota / period)


def _numbers(folder: Path, files: list[str]) -> list[int]:
    return [int(word) for name in files for word in (folder / name).read_text().split()]
