"""What a short run of `spinwave` learns from data alone, judged by held-out samples of 16×16."""

import tempfile
import time

import numpy as np
import torch
from numba import njit

import xytopo as xt
import xytopo_gan as xg
from benchmarks.harness import duration, publish
from xytopo.hamiltonians import XY

SIZE, STEPS, HELD_OUT = 16, 1500, 1000
ANISOTROPIC = 0.9, 0.5, 0.3  #: jx, jy and nematic


@njit(fastmath=True)
def metropolis(
    angles: np.ndarray, temperature: float, couplings: tuple, sweeps: int, rng: np.random.Generator
) -> None:
    """Plain sweeps of one (L, L) state, in place."""
    jx, jy, nematic = couplings
    for _ in range(sweeps):
        for y, x in np.ndindex(SIZE, SIZE):
            old, gain = angles[y, x], 0.0
            new = old + 2 * temperature**0.5 * rng.uniform(-1, 1)
            for dy, dx, j in ((0, 1, jx), (0, -1, jx), (1, 0, jy), (-1, 0, jy)):
                other = angles[(y + dy) % SIZE, (x + dx) % SIZE]
                before, after = np.cos(old - other), np.cos(new - other)
                gain += j * (after - before) + 2 * nematic * (after**2 - before**2)
            if rng.random() < np.exp(gain / temperature):
                angles[y, x] = new


def anisotropic(temperature: float, rng: np.random.Generator) -> xt.Spins:
    state, samples = np.zeros((SIZE, SIZE)), np.empty((5000, SIZE, SIZE))
    metropolis(state, temperature, ANISOTROPIC, 500, rng)
    for sample in samples:
        metropolis(state, temperature, ANISOTROPIC, 40, rng)
        sample[...] = state
    return xt.Spins(samples, temperature=temperature, chain=0)


def quenched(temperature: float, rng: np.random.Generator) -> xt.Spins:
    samples = rng.uniform(0, 2 * np.pi, (9000, SIZE, SIZE))
    for sample in samples:
        metropolis(sample, temperature, (1.0, 1.0, 0.0), 30, rng)
    return xt.Spins(samples, temperature=temperature)


def learn(name: str, parts: list[xt.Spins], hamiltonian: XY) -> dict[str, str]:
    """The Hamiltonian serves to measure the energy, and is not told to the run."""
    data, start = xt.concatenate([part[:-HELD_OUT] for part in parts]), time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        xg.train(data, folder, "spinwave", steps=STEPS, seed=0, device="cpu")
        generator, seconds = xg.load_generator(folder), time.process_time() - start
    reals = [part[-HELD_OUT:] for part in parts]
    fakes = [generator.generate_like(real, seed=seed) for seed, real in enumerate(reals)]
    real, fake = xt.concatenate(reals), xt.concatenate(fakes)
    result = xt.compare(real, fake, hamiltonian=hamiltonian, diameter_samples=100, workers=1)
    variances = np.array([[hamiltonian.energy(x).var() for x in side] for side in (reals, fakes)])
    faults = ", ".join(dict.fromkeys(each.fault for each in result.diagnoses))
    return {
        "data": name,
        "training": duration(seconds),
        "worst score": f"{result.table['score'].min():.3f}",
        "energy's variance, off by": f"{np.abs(variances[1] / variances[0] - 1).max():.0%}",
        "`compare`": result.verdict + (faults and f": {faults}"),
    }


def main() -> None:
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    plain = [xg.simulate(SIZE, t, 5000, seed=seed, workers=1) for seed, t in enumerate([0.3, 0.8])]
    mixed = [anisotropic(t, rng) for t in (0.3, 0.6)]
    rows = [
        learn("The XY model, T = 0.3 and 0.8", plain, XY()),
        learn(f"`{XY(*ANISOTROPIC)}`, T = 0.3 and 0.6", mixed, XY(*ANISOTROPIC)),
        learn("30 sweeps after a quench to T = 0.3", [quenched(0.3, rng)], XY()),
    ]
    publish("generator_learning", rows)


if __name__ == "__main__":
    main()
