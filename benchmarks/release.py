"""Run a job in this version and in release 0.1.0, each in a process of its own.

Nothing here imports xytopo on loading, since each process must find its own.
"""

import importlib
import io
import multiprocessing
import os
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

COMMIT = "25ec1b7"
ROOT = Path(__file__).parents[1]


def released_source() -> Path:
    """The release's packages, from the repository's history. Its compiled kernels stay there."""
    folder = ROOT / "build" / f"release-{COMMIT}"
    if not folder.exists():
        archive = subprocess.check_output(
            ["git", "archive", COMMIT, "xytopo", "xytopo_gan"], cwd=ROOT
        )
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


@contextmanager
def process_with(source: Path) -> Iterator[Executor]:
    """One process that imports xytopo from this folder, and prints nothing."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(_prefer, source).result()
        yield process


def _prefer(source: Path) -> None:
    sys.path.insert(0, str(source))
    if not Path(importlib.import_module("xytopo").__file__ or "").is_relative_to(source):
        raise RuntimeError("xytopo was imported too early: run python -m benchmarks headline")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def timed(job: str, *arguments: Any) -> tuple[float, Any]:
    """The CPU seconds of one of `benchmarks.jobs` on one thread, and its result."""
    jobs = importlib.import_module("benchmarks.jobs")
    work = getattr(jobs, job)(*arguments)
    with threadpool_limits(1):
        began = time.process_time()
        result = work()
        return time.process_time() - began, jobs.summary(result)


def race(
    processes: list[Executor], rounds: int, job: str, *arguments: Any
) -> list[tuple[float, Any]]:
    """Each process's shortest time and its result. They take turns, to meet the same load."""
    runs = [[p.submit(timed, job, *arguments).result() for p in processes] for _ in range(rounds)]
    return [min(own, key=lambda run: run[0]) for own in zip(*runs, strict=True)]
