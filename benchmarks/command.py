"""The whole ``xytopo compare`` command against a script of GUDHI, persim and igraph."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import curves, topology
from benchmarks.ensembles import KINDS, ensemble
from benchmarks.harness import Cost, best_time, duration, factor, publish, run_python
from benchmarks.release import ROOT, released_source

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


def compare_command(kind: str, folder: Path, source: Path = ROOT) -> Callable[[], Cost]:
    """Write two files, and give the command that compares them with the xytopo in ``source``."""
    files = [folder / "real.npy", folder / "fake.npy"]
    for file, half in zip(files, np.split(ensemble(kind, 16, 2 * SAMPLES), 2), strict=True):
        np.save(file, half)
    arguments = ["-P", "-m", "xytopo", "compare", *files, "-o", folder / "report.html"]
    cache = str(folder / "kernels")
    return partial(run_python, *arguments, PYTHONPATH=str(source), NUMBA_CACHE_DIR=cache)


def against_the_script(kind: str, folder: Path) -> dict[str, str]:
    command, angles = compare_command(kind, folder), ensemble(kind, 16, 2 * SAMPLES)
    warm = min(command().cpu_seconds for _ in range(2))
    peer = best_time(lambda: peer_script(angles[:PEER_SAMPLES]))[0] * len(angles) / PEER_SAMPLES
    times = {"xytopo compare": duration(warm), "Peer script": duration(peer)}
    return {"Ensemble": kind, **times, "Ratio": factor(peer / warm)}


def main() -> None:
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs, one_core():
        versions = {
            "This one": compare_command("critical", Path(ours)),
            "0.1.0": compare_command("critical", Path(theirs), released_source()),
        }
        rows = [
            {"Version": name}
            | {run: duration(command().cpu_seconds) for run in ("First run", "Second")}
            for name, command in versions.items()
        ]
        publish("first-run", rows)
        publish("command", [against_the_script(kind, Path(ours)) for kind in KINDS])
