"""What a second core gives. These are times on the clock, so the machine must be quiet."""

import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_limits

import xytopo as xt
import xytopo_gan as xg
from benchmarks.ensembles import ensemble
from benchmarks.harness import duration, publish
from benchmarks.streaming import write_waves
from xytopo.geometry.curves import COUNT_NAMES

SIDE, SAMPLES, ROUNDS = 32, 10_000, 5
SAMPLES_IN_FILE = 60_000


def main() -> None:
    publish("cores", _threads())
    publish("dask", _processes())


def _threads() -> list[dict[str, str]]:
    spins = xt.as_spins(ensemble("critical", SIDE, SAMPLES))
    # Each job with the array that must not depend on the workers.
    jobs: dict[str, tuple[Any, Any]] = {
        "Persistence": (partial(xt.persistence, spins), lambda found: found.bars[1].values),
        "Nine curves": (partial(xt.descriptors, spins, names=COUNT_NAMES), lambda c: c["betti1"]),
        "Mean image": (partial(xt.mean_image, spins), np.asarray),
        "`simulate`": (partial(xg.simulate, SIDE, 0.893, SAMPLES, seed=0), lambda s: s.angles),
    }
    rows = []
    for name, (job, array) in jobs.items():
        np.testing.assert_array_equal(array(job(workers=1)), array(job(workers=2)))
        rounds = [[_seconds(job, workers) for workers in (1, 2)] for _ in range(ROUNDS)]
        one, two = np.min(rounds, axis=0)
        times = {"One core": duration(one), "Two cores": duration(two), "Gain": f"{one / two:.2f}×"}
        rows.append({f"{SAMPLES:,} configurations of {SIDE}×{SIDE}": name} | times)
    return rows


def _processes() -> list[dict[str, str]]:
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    seconds, energies = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "waves.npy"
        write_waves(path, SAMPLES_IN_FILE, SIDE, np.float32, 0)
        for count in 1, 2:
            with LocalCluster(n_workers=count, **local) as cluster, Client(cluster) as client:
                xt.measure(xt.load_in_parts(path)[:2000], workers=client)  # loads the kernels
                began = time.perf_counter()
                census = xt.measure(path, workers=client).census
                seconds.append(time.perf_counter() - began)
            assert census is not None
            energies.append(census.samples["energy"])
    np.testing.assert_array_equal(energies[0], energies[1])
    one, two = seconds
    times = {"One worker": duration(one), "Two": duration(two), "Gain": f"{one / two:.2f}×"}
    return [{f"A file of {SAMPLES_IN_FILE:,} configurations of {SIDE}×{SIDE}": "`measure`"} | times]


def _seconds(job: Any, workers: int) -> float:
    with threadpool_limits(1):
        began = time.perf_counter()
        job(workers=workers)
        return time.perf_counter() - began
