"""How time grows with the lattice and the samples, and peak memory."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import xytopo as xt
from benchmarks.ensembles import ensemble
from benchmarks.harness import best_time, duration, publish, run_python
from xytopo.geometry.curves import COUNT_NAMES

critical = partial(ensemble, "critical")

#: Each takes angles and ``workers=``.
JOBS: dict[str, Callable[..., Any]] = {
    "Persistence": xt.persistence,
    "Mean image": xt.mean_image,
    "Nine curves": partial(xt.descriptors, names=COUNT_NAMES),
    "All curves": xt.descriptors,
}


def seconds(job: Callable[..., Any], *arguments: Any, workers: int = 1) -> float:
    with threadpool_limits(1):
        return best_time(lambda: job(*arguments, workers=workers), budget_s=0.5)[0]


def growth_with_size() -> None:
    rows = []
    for name, job in JOBS.items():
        row = {"One configuration": name}
        for size in (16, 64, 256, 1024):
            if job is xt.descriptors and size > 256:
                row[f"L = {size}"] = "not run"
                continue
            angles = critical(size, max(1, 2**17 // size**2))
            job(angles[:1])
            row[f"L = {size}"] = duration(seconds(job, angles) / len(angles))
        rows.append(row)
    publish("growth", rows)


def peak_memory(folder: Path) -> None:
    angles, costs = critical(16, 200_000).astype(np.float32), {}
    real, fake, frame = (folder / f"{name}.npy" for name in ("real", "fake", "frame"))
    for n in (1000, 10_000, 100_000):
        np.save(real, angles[:n])
        np.save(fake, angles[-n:])
        compare = ["-m", "xytopo", "compare", real, fake, "-o", folder / "report.html"]
        costs[f"`xytopo compare`, {n:,} + {n:,} of 16×16"] = run_python(*compare)
    np.save(frame, np.tile(critical(1024, 1)[0], (4, 4)))
    code = "import sys, xytopo; xytopo.persistence(sys.argv[1])"
    costs["`persistence`, one frame of 4096×4096"] = run_python("-c", code, frame)
    rows = [
        {
            "A whole process": job,
            "CPU time": duration(cost.cpu_seconds),
            "Peak": f"{cost.peak_gb:.2f} GB",
        }
        for job, cost in costs.items()
    ]
    publish("memory", rows)


def main() -> None:
    growth_with_size()
    with tempfile.TemporaryDirectory() as folder:
        peak_memory(Path(folder))
