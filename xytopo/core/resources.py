"""The memory and the cores that this process may use, which in a job are not the machine's."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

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

    room = [psutil.virtual_memory().available, *_room_in_groups()]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, size in [(psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)]:
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                room.append(limit - size)
    return max(0, min(room))


def cores() -> int:
    """How many threads can run at once, within the affinity and any quota of processor time."""
    from joblib import cpu_count

    return min([cpu_count(), *_quotas_of_groups()])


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
