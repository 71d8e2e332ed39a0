"""The shipped generator on one core: its pace beside the simulator's, and its density."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import xytopo_gan as xg
from benchmarks.harness import duration, factor, publish
from xytopo.hamiltonians import XY
from xytopo.statistics.weights import effective_share

#: ΔF/T of a pair on 8×8 at T = 0.9, from counts in a million samples of a separate free sampler.
COUNTED = {
    (0, 1): (7.432, 0.003),
    (1, 1): (8.951, 0.006),
    (0, 2): (10.590, 0.014),
    (1, 2): (11.388, 0.015),
    (2, 2): (12.94, 0.05),
    (0, 3): (13.04, 0.05),
}
SIMULATED_PATTERNS = 8  #: The simulator is timed on the first few, since each costs the same.


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def simulate(patterns: np.ndarray, temperature: float, each: int) -> None:
    for seed, pattern in enumerate(patterns):
        xg.simulate(pattern.shape, temperature, each, pattern, seed, workers=1)


def pace(
    generator: xg.SpinGenerator, job: str, patterns: np.ndarray, temperature: float, n: int
) -> dict[str, object]:
    """The least of three interleaved timings of whole calls, for one sample."""
    some, each = patterns[:SIMULATED_PATTERNS], n // len(patterns)
    generate = partial(generator.generate, patterns, temperature, n, seed=0, workers=1)
    exact = partial(simulate, some, temperature, each)
    ways: list[Callable[[], object]] = [exact, generate, partial(generate, refine=0)]
    times = np.min([[seconds(way) for way in ways] for _ in range(3)], axis=0)
    simulated, corrected, raw = times / [len(some) * each, n, n]
    return {
        "defects": job,
        "L": patterns.shape[1],
        "T": temperature,
        "`simulate`": duration(simulated),
        "`generate`": duration(corrected),
        "raw, with `log_q`": duration(raw),
        "gain on `simulate`": f"**{factor(simulated / corrected)}**"
        if corrected < 0.9 * simulated
        else "none",
    }


def paces(generator: xg.SpinGenerator) -> list[dict[str, object]]:
    rows = []
    for size, n, temperatures in [(16, 256, (0.3, 0.8)), (64, 32, (0.3, 0.8)), (16, 16, (0.1,))]:
        gases = np.stack([xg.random_pairs(size, 3, 5, seed) for seed in range(n)])
        rows += [pace(generator, "Three new pairs each time", gases, t, n) for t in temperatures]
    for size, n in [(16, 1024), (64, 128)]:
        rows.append(pace(generator, "One pair", xg.vortex_pair(size, (0, 3))[None], 0.8, n))
    return rows


def shares(generator: xg.SpinGenerator) -> list[dict[str, object]]:
    def share(pattern: np.ndarray, temperature: float) -> str:
        n = 2000 if len(pattern) < 32 else 400
        raw = generator.generate(pattern, temperature, n, refine=0, seed=0, workers=1)
        return f"{effective_share(-XY().energy(raw) / temperature - raw.log_q):.2f}"

    patterns = [
        ("None", np.zeros((16, 16))),
        *((f"A pair, d = {d}", xg.vortex_pair(16, (0, d))) for d in (1, 3, 5)),
        ("Four pairs", xg.random_pairs(16, 4, seed=0)),
        *(("A pair, d = 3", xg.vortex_pair(size, (0, 3))) for size in (17, 64)),
    ]
    return [
        {"defects": name, "L": len(pattern)}
        | {f"T = {t:g}": share(pattern, t) for t in (0.05, 0.1, 0.4, 0.8, 1.2)}
        for name, pattern in patterns
    ]


def free_energies() -> list[dict[str, object]]:
    pairs = [xg.vortex_pair(8, offset) for offset in COUNTED]
    found = xg.free_energy(pairs, 0.9, seed=0, workers=1)
    return [
        {
            "offset": offset,
            "counted": f"{value:.3f} ± {error:.3f}",
            "`free_energy`": f"{ours.value / 0.9:.3f} ± {ours.error / 0.9:.3f}",
        }
        for (offset, (value, error)), ours in zip(COUNTED.items(), found, strict=True)
    ]


def main() -> None:
    torch.set_num_threads(1)
    generator = xg.load_generator()
    publish("generator", paces(generator))
    publish("generator_shares", shares(generator))
    publish("generator_free_energy", free_energies())


if __name__ == "__main__":
    main()
