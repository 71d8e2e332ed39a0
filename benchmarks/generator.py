"""Independent samples a second on one core: the shipped generator beside the simulator."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import xytopo_gan as xg
from benchmarks.generator_scores import REFINE
from benchmarks.harness import publish

TEMPERATURE = 0.8


def simulate(patterns: np.ndarray, n: int) -> None:
    """The simulator returns effectively independent samples, and burns in for each pattern."""
    for seed, pattern in enumerate(patterns):
        xg.simulate(pattern.shape, TEMPERATURE, n // len(patterns), pattern, seed, workers=1)


def rate(n: int, work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return n / (time.perf_counter() - start)


def main() -> None:
    torch.set_num_threads(1)
    generator = xg.load_generator()
    jobs = [
        *(
            ("One pair", xg.vortex_pair(size, (0, 3))[None], n)
            for size, n in [(16, 5000), (32, 1000), (64, 250), (128, 64), (256, 16)]
        ),
        *(
            (
                "A new pair for each sample",
                np.stack([xg.random_pairs(size, 1, 5, seed) for seed in range(n)]),
                n,
            )
            for size, n in [(16, 100), (64, 4)]
        ),
    ]
    simulate(jobs[0][1], 16)
    generator.generate(jobs[0][1], TEMPERATURE, 16, REFINE)

    rows = []
    for job, patterns, n in jobs:
        generate = partial(generator.generate, patterns, TEMPERATURE, n, seed=0, workers=1)
        rates = {
            "`simulate`": rate(n, partial(simulate, patterns, n)),
            "`generate`": rate(n, generate),
            "`generate`, refined": rate(n, partial(generate, refine=REFINE)),
        }
        shown = {name: f"{float(f'{value:.2g}'):,g}" for name, value in rates.items()}
        rows.append({"defects": job, "L": patterns.shape[1], "samples": f"{n:,}"} | shown)
    publish("generator", rows)


if __name__ == "__main__":
    main()
