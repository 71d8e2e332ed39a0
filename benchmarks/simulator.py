"""Race `simulate` against plain Metropolis, and measure the default data set."""

import tempfile
import time
from pathlib import Path

import numpy as np

import xytopo_gan as xg
from benchmarks.harness import duration, publish, run_python
from xytopo import Spins
from xytopo.core.parallel import over_samples
from xytopo.physics.measures import sample_measures
from xytopo.statistics.autocorrelation import integrated_time
from xytopo_gan.simulation.chains import Chains, Moves, to_radians

SAMPLES, OFFSET, TARGET = 20_000, (0, 3), 50
#: For each side: the baseline's records, and its sweeps between them, well under its τ.
BASELINE_RUN = {16: (20_000, 10), 32: (5_000, 30)}


def slower_time(spins: Spins) -> float:
    """How many samples count as one, for the slower of energy and magnetization."""
    parts = over_samples(sample_measures, spins, workers=1)
    series = np.concatenate([np.c_[part["energy"], part["magnetization"]] for part in parts])
    return float(integrated_time(series, spins.chain).max())


def metropolis_rate(start: Spins, defects: np.ndarray, temperature: float) -> tuple[float, float]:
    """Independent samples a second of one plain chain, and the sweeps that each takes.

    The chain starts in equilibrium and only its sweeps are timed, which is in its favour.
    """
    records, spacing = BASELINE_RUN[len(defects)]
    moves, rng = Moves.suiting(defects.shape, defects, "metropolis"), np.random.default_rng(0)
    chain = Chains.starting_at(start.angles[:1], temperature, moves, rng).fork(rng, slice(1))
    chain.advance(1)
    angles, seconds = np.empty((records, *defects.shape)), 0.0
    for record in angles:
        began = time.process_time()
        chain.advance(spacing)
        seconds += time.process_time() - began
        record[:] = to_radians(chain.ticks[..., 0])
    tau = slower_time(Spins(angles))
    return records / tau / seconds, tau * spacing


def race(size: int, temperature: float) -> dict[str, str]:
    """The whole call is timed for `simulate`: pilot run, burn-in, checks and all."""
    defects = xg.vortex_pair(size, OFFSET)
    began = time.process_time()
    spins = xg.simulate(size, temperature, SAMPLES, defects, seed=0, workers=1)
    seconds = time.process_time() - began
    tau = slower_time(spins)
    ours = SAMPLES / tau / seconds
    theirs, sweeps = metropolis_rate(spins, defects, temperature)
    return {
        "L": str(size),
        "T": str(temperature),
        "Time": duration(seconds),
        "τ, samples": f"{tau:.2f}",
        "Independent /s": f"{ours:,.0f}",
        "Metropolis τ, sweeps": f"{sweeps:,.0f}",
        "Metropolis /s": f"{theirs:,.0f}",
        "Ratio": f"**{ours / theirs:,.0f}×**" + ("" if ours >= TARGET * theirs else " (missed)"),
    }


def default_dataset() -> dict[str, str]:
    """The whole command, from start-up to the written file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.npz"
        cost = run_python("-m", "xytopo_gan", "dataset", "-o", path, "--seed", 0, "--workers", 1)
        return {
            "CPU time": duration(cost.cpu_seconds),
            "Peak memory": f"{cost.peak_gb:.2f} GB",
            "File": f"{path.stat().st_size / 1e6:.0f} MB",
        }


def main() -> None:
    xg.simulate(8, 0.2, 32, xg.vortex_pair(8, OFFSET), seed=0)  # compile
    publish("simulator-dataset", [default_dataset()])
    publish("simulator", [race(size, t) for size in BASELINE_RUN for t in (0.2, 0.8)])


if __name__ == "__main__":
    main()
