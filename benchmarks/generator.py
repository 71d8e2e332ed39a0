"""Independent samples a second on one core: the shipped generator beside the simulator."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import xytopo_gan as xg
from benchmarks.generator_scores import REFINE
from benchmarks.harness import duration, publish

TEMPERATURE = 0.8
FIRST = 32  #: The simulator runs so many chains side by side.


def simulate(patterns: np.ndarray, n: int) -> None:
    """The simulator returns effectively independent samples, and burns in for each pattern."""
    for seed, pattern in enumerate(patterns[:n]):
        xg.simulate(pattern.shape, TEMPERATURE, n // len(patterns[:n]), pattern, seed, workers=1)


def generate(generator: xg.SpinGenerator, refine: int, patterns: np.ndarray, n: int) -> None:
    generator.generate(patterns[:n], TEMPERATURE, n, refine, seed=0, workers=1)


def pace(draw: Callable[[np.ndarray, int], None], patterns: np.ndarray, n: int) -> str:
    """The rate of all samples after the first few, and the processor time of those."""
    seconds = []
    for count in (FIRST, n):
        start = time.process_time()
        draw(patterns, count)
        seconds.append(time.process_time() - start)
    rate = (n - FIRST) / (seconds[1] - seconds[0])
    return f"{float(f'{rate:.2g}'):,g} ({duration(seconds[0])})"


def main() -> None:
    torch.set_num_threads(1)
    generator = xg.load_generator()
    ways: dict[str, Callable[[np.ndarray, int], None]] = {
        "`simulate`": simulate,
        "`generate`": partial(generate, generator, 0),
        "`generate`, refined": partial(generate, generator, REFINE),
    }
    jobs = [
        ("One pair", xg.vortex_pair(size, (0, 3))[None], n)
        for size, n in [(16, 8192), (32, 2048), (64, 512), (128, 256)]
    ]
    gases = np.stack([xg.random_pairs(16, 3, 5, seed) for seed in range(96)])
    jobs.append(("Three new pairs for each sample", gases, len(gases)))
    for draw in ways.values():
        draw(gases, 2)

    rows = [
        {"defects": job, "L": patterns.shape[1]}
        | {name: pace(draw, patterns, n) for name, draw in ways.items()}
        for job, patterns, n in jobs
    ]
    publish("generator", rows)


if __name__ == "__main__":
    main()
