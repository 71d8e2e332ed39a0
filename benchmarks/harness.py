"""Time xytopo and a peer on the same input, and check that they agree."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parents[1] / "docs" / "results"
#: The clock of CPU time is too coarse for shorter runs.
_LONG_RUN_S = 0.005


@dataclass(frozen=True)
class Race:
    """One job, done by xytopo and by a peer, from (n, L, L) angles to the result."""

    job: str
    peer: str
    size: int
    samples: int
    peer_samples: int  #: a slow peer is timed on the first few samples only
    ours: Callable[[np.ndarray], Any]
    theirs: Callable[[np.ndarray], Any]
    check: Callable[[Any, Any], None]  #: raises unless our result equals theirs
    target: float | None = None


def best_time(work: Callable[[], Any], budget_s: float = 0.3) -> tuple[float, Any]:
    """The shortest of as many runs as fit the budget, in seconds, and the last result.

    A long run is not charged for the time in which other processes had its core.
    """
    times: list[float] = []
    while sum(times) < budget_s:
        cpu, wall = time.process_time(), time.perf_counter()
        result = work()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        times.append(min(wall, cpu) if cpu > _LONG_RUN_S else wall)
    return min(times), result


def seconds_per_sample(race: Race, angles: np.ndarray) -> tuple[float, float]:
    """Our time and the peer's, warm and on one core."""
    part = angles[: race.peer_samples]
    with threadpool_limits(1):
        our_result = race.ours(part)
        theirs, their_result = best_time(lambda: race.theirs(part))
        race.check(our_result, their_result)
        ours, _ = best_time(lambda: race.ours(angles))
    return ours / len(angles), theirs / len(part)


def publish(name: str, rows: list[dict[str, Any]]) -> None:
    """Print a table, and write it to ``docs/results/<name>.md``, which the manual includes."""
    table = tabulate(rows, headers="keys", tablefmt="github", disable_numparse=True)
    print(table, end="\n\n", flush=True)
    (RESULTS / f"{name}.md").write_text(table + "\n", encoding="utf-8")


def factor(ratio: float) -> str:
    """Such as ``"2.5×"`` or ``"1,200×"``."""
    return f"{ratio:,.{int(ratio < 10)}f}×"


def duration(seconds: float) -> str:
    """Such as ``"12.3 µs"``."""
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:,.{int(seconds * scale < 100)}f} {unit}"


@dataclass(frozen=True)
class Cost:
    """What a whole process took."""

    seconds: float
    peak_gb: float
    cpu_seconds: float


#: Linux counts a parent's memory in its child's peak, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
"""


def run_python(*arguments: object, **environment: str) -> Cost:
    """Run a fresh Python, on Linux, and measure its times and its peak of memory."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    seconds, kibibytes, cpu = subprocess.check_output(command, env=os.environ | environment).split()
    return Cost(float(seconds), int(kibibytes) * 1024 / 1e9, float(cpu))
