"""The whole ``xytopo compare`` command against a script of GUDHI, persim and igraph."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

import xytopo as xt
from benchmarks import curves, topology
from benchmarks.ensembles import KINDS, ensemble
from benchmarks.harness import best_time, duration, publish, run_python

SAMPLES, PEER_SAMPLES = 1000, 8


def peer_script(angles: np.ndarray) -> None:
    """Only the measuring: no start-up, other curves, thermodynamics, statistics or report."""
    loops = [bars[1][np.isfinite(bars[1][:, 1])] for bars in topology.gudhi_torus(angles)]
    topology.persim_transform(loops, size=angles.shape[-1])
    curves.igraph_curves(angles)


@contextmanager
def one_core() -> Iterator[None]:
    """Child processes inherit this."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def measure(kind: str, folder: Path) -> dict[str, str]:
    angles = ensemble(kind, 16, 2 * SAMPLES)
    files = [folder / "real.npz", folder / "fake.npz"]
    for file, half in zip(files, np.split(angles, 2), strict=True):
        xt.as_spins(half).save(file)
    arguments = ["-m", "xytopo", "compare", *files, "-o", folder / "report.html"]
    command = partial(run_python, *arguments, NUMBA_CACHE_DIR=str(folder / "kernels"))
    with one_core():
        first = command().seconds
        warm = min(command().seconds for _ in range(2))
        part, _ = best_time(lambda: peer_script(angles[:PEER_SAMPLES]))
    peer = part * len(angles) / PEER_SAMPLES
    return {
        "Ensemble": kind,
        "xytopo compare": duration(warm),
        "Peer script": duration(peer),
        "Ratio": f"{peer / warm:.0f}×",
        "First run, with compilation": f"{duration(first)} ({first / warm:.1f} warm runs)",
    }


def main() -> None:
    rows = []
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(kind, Path(folder)))
    publish("command", rows)
