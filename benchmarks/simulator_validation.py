"""Check the simulator against published values, other samplers and itself.

python -m benchmarks.simulator_validation [--cluster-runs FOLDER]

The tests make the same checks with fewer samples.
"""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

import xytopo as xt
import xytopo_gan as xg
from benchmarks.harness import duration, publish
from benchmarks.simulator import slower_time

#: Hasenbusch 2005 (cond-mat/0502556), free at β = 1.1199: helicity / T and ⟨M²⟩/N, with errors.
BETA = 1.1199
HASENBUSCH = {16: [(0.72536, 7e-5), (133.01, 0.01)], 32: [(0.70883, 7e-5), (452.11, 0.03)]}

#: One pair along an axis of 16×16, by distance and temperature, from a separate sampler.
PINNED_NAMES = ["energy", "magnetization", "helicity", "specific_heat"]
PINNED = {
    (1, 0.2): [(-1.8714, 1e-4), (0.9344, 1e-4), (0.8446, 1e-4), (0.531, 3e-3)],
    (1, 0.8): [(-1.5138, 2e-4), (0.7553, 2e-4), (0.7036, 3e-4), (0.661, 4e-3)],
    (3, 0.2): [(-1.8495, 1e-4), (0.8916, 1e-4), (-0.112, 1e-3), (0.535, 3e-3)],
    (3, 0.8): [(-1.4906, 2e-4), (0.7023, 2e-4), (0.4004, 7e-4), (0.653, 3e-3)],
}

#: A value and its standard error.
Value = tuple[float, float]


@dataclass(frozen=True)
class Check:
    """A measured value next to what it should be."""

    ensemble: str
    quantity: str
    measured: Value
    reference: Value

    @property
    def deviation(self) -> float:
        """The difference, in standard errors of both together."""
        (ours, our_error), (theirs, their_error) = self.measured, self.reference
        return float((ours - theirs) / np.hypot(our_error, their_error))


def measure(spins: xt.Spins, names: list[str], scale: float = 1) -> list[Value]:
    row = xt.observables(spins, workers=1).iloc[0]
    return [(scale * row[name], scale * row[f"{name}_error"]) for name in names]


def written(value: Value) -> str:
    """Such as ``0.7254(3)``."""
    decimals = -int(np.floor(np.log10(float(f"{value[1]:.0e}"))))
    return f"{value[0]:.{decimals}f}({value[1] * 10**decimals:.0f})".replace("-", "−")


def hasenbusch_checks(size: int, n: int) -> list[Check]:
    spins = xg.simulate(size, 1 / BETA, n, seed=size, workers=1)
    values = measure(spins, ["helicity"], BETA) + measure(spins, ["susceptibility"], 1 / BETA)
    rows = zip(["helicity / T", "⟨M²⟩/N"], values, HASENBUSCH[size], strict=True)
    return [Check(f"Free, L = {size}, β = {BETA}", *row) for row in rows]


def pinned_checks(distance: int, temperature: float, n: int) -> list[Check]:
    spins = xg.simulate(16, temperature, n, xg.vortex_pair(16, (0, distance)), seed=1, workers=1)
    references = PINNED[distance, temperature]
    rows = zip(PINNED_NAMES, measure(spins, PINNED_NAMES), references, strict=True)
    return [Check(f"Pair at d = {distance}, T = {temperature}", *row) for row in rows]


def cluster_deviations(folder: Path, n: int) -> np.ndarray:
    """(temperatures, 2): energy and magnetization of free runs, less ours, in standard errors.

    The runs have few samples at each temperature, so their spread is taken from ours.
    """
    runs = xt.concatenate([xt.load(path) for path in sorted(folder.glob("*.npz"))])
    deviations, names = [], ["energy", "magnetization"]
    for seed, (_, theirs) in enumerate(xt.observables(runs, workers=1).iterrows()):
        spins = xg.simulate(runs.lattice, theirs["temperature"], n, seed=seed, workers=1)
        means, errors = np.transpose(measure(spins, names))
        spread = errors * np.sqrt(1 + n / theirs["n"])
        deviations.append((theirs[names].to_numpy(float) - means) / spread)
    return np.array(deviations)


def wrong_samples(patterns: int, folder: Path) -> tuple[int, int]:
    """Of samples saved for random patterns of 1 to 8 pairs: those with a wrong charge, and all.

    Charges must hold in or out of equilibrium, so the chains are short.
    """
    wrong, total, path = 0, 0, folder / "spins.npz"
    for seed, temperature in enumerate(np.geomspace(0.05, 2, patterns)):
        defects = xg.random_pairs(16, 1 + seed % 8, (None, 5, 1.5)[seed % 3], seed)
        spins = xg.simulate(16, temperature, 64, defects, seed, burn_in=20, thinning=5, workers=1)
        spins.save(path, force=True)
        with np.load(path) as saved:
            charges = xt.winding_numbers(saved["spins"].astype(np.float32), workers=1)
        wrong += int((charges != defects).any(axis=(1, 2)).sum())
        total += len(charges)
    return wrong, total


def default_run(label: str, size: int, temperature: float, defects: np.ndarray | None) -> dict:
    """Two runs with nothing set by hand but their seeds, which must agree."""
    n, began = 1000 if size < 128 else 128, time.process_time()
    runs = [xg.simulate(size, temperature, n, defects, seed, workers=1) for seed in (1, 2)]
    seconds, names = (time.process_time() - began) / 2, ["energy", "magnetization", "helicity"]
    pairs = zip(names, *(measure(spins, names) for spins in runs), strict=True)
    first = runs[0].provenance
    return {
        "Ensemble": label,
        "L": size,
        "T": temperature,
        "n": n,
        "Thinning": f"{first['thinning']}{', tempered' * first['tempered']}",
        "τ": f"{slower_time(runs[0]):.1f}",
        "Seeds differ by": f"{max(abs(Check(label, *pair).deviation) for pair in pairs):.1f} σ",
        "CPU time": duration(seconds),
    }


def default_runs() -> Iterator[dict]:
    for size, temperatures in (16, (0.05, 0.893, 1.1, 2)), (128, (0.05, 0.893, 1, 2)):
        for temperature in temperatures:
            yield default_run("Free", size, temperature, None)
    for size, temperature in (16, 0.05), (16, 2), (128, 0.05), (128, 0.893):
        yield default_run("Pair at d = 5", size, temperature, xg.vortex_pair(size, (0, 5)))
    for seed in range(8):
        yield default_run(f"8 pairs, pattern {seed}", 16, 0.05, xg.random_pairs(16, 8, seed=seed))


def reference_rows() -> list[dict]:
    checks = hasenbusch_checks(16, 200_000) + hasenbusch_checks(32, 50_000)
    checks += [check for condition in PINNED for check in pinned_checks(*condition, 60_000)]
    return [
        {
            "Ensemble": check.ensemble,
            "Quantity": check.quantity.replace("_", " "),
            "Simulated": written(check.measured),
            "Reference": written(check.reference),
            "Difference": f"{check.deviation:+.1f} σ".replace("-", "−"),
        }
        for check in checks
    ]


def cluster_rows(folder: Path) -> list[dict]:
    return [
        {
            "Quantity": name,
            "Temperatures": len(deviations),
            "Root mean square difference": f"{np.sqrt(np.mean(deviations**2)):.2f} σ",
            "Largest": f"{np.abs(deviations).max():.1f} σ",
        }
        for name, deviations in zip(
            ["energy", "magnetization"], cluster_deviations(folder, 2000).T, strict=True
        )
    ]


@click.command(help=__doc__)
@click.option(
    "--cluster-runs",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of .npz files from another sampler of the free model, with temperatures.",
)
def main(cluster_runs: Path | None) -> None:
    publish("simulator-references", reference_rows())
    if cluster_runs:
        publish("simulator-cluster", cluster_rows(cluster_runs))
    patterns = 1000
    with tempfile.TemporaryDirectory() as folder:
        wrong, total = wrong_samples(patterns, Path(folder))
    row = {"Patterns": patterns, "Saved samples": f"{total:,}", "With a wrong charge": wrong}
    publish("simulator-charges", [row])
    publish("simulator-defaults", list(default_runs()))


if __name__ == "__main__":
    main()
