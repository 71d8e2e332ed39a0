"""What a second core gives. These are times on the clock, so the machine must be quiet."""

import time
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import xytopo as xt
import xytopo_gan as xg
from benchmarks.ensembles import ensemble
from benchmarks.harness import duration, publish
from xytopo.geometry.curves import COUNT_NAMES

SIDE, SAMPLES, ROUNDS = 32, 10_000, 5


def main() -> None:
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
    publish("cores", rows)


def _seconds(job: Any, workers: int) -> float:
    with threadpool_limits(1):
        began = time.perf_counter()
        job(workers=workers)
        return time.perf_counter() - began
