"""Every public way in, on a small and a large input, to show where time goes that should not."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import xytopo as xt
import xytopo_gan as xg
from benchmarks.harness import best_time, duration, publish, run_python
from xytopo.estimators import DescriptorCurves, PersistenceImages

#: Samples and side. No other benchmark has these sizes or this temperature.
INPUTS = [(20, 12), (2000, 24)]
TEMPERATURE = 0.7

Jobs = dict[str, Callable[[], Any]]


def functions(n: int, size: int, folder: Path) -> Jobs:
    pair = xg.vortex_pair(size, (1, 2))
    spins, other = (xg.simulate(size, TEMPERATURE, n, pair, seed) for seed in (0, 1))
    spins.save(folder / "real.npz")
    other.save(folder / "fake.npz")
    diagrams, result = xt.persistence(spins), xt.compare(spins, other)
    of_angles: list[Callable[[Any], Any]] = [xt.as_spins, xt.filtration, xt.persistence]
    of_angles += [xt.descriptors, xt.winding_numbers]
    of_angles += [xt.defect_positions, xt.pair_distance, xt.observables, xt.correlation, xt.analyze]
    return {job.__name__: partial(job, spins.angles) for job in of_angles} | {
        'persistence(method="elz")': partial(xt.persistence, spins, method="elz"),
        "persistence_images": partial(xt.persistence_images, diagrams),
        "mean_image": partial(xt.mean_image, diagrams),
        "Diagrams.finite": partial(diagrams.finite, 1),
        "Diagrams.to_frame": diagrams.to_frame,
        "bottleneck_distance, one pair": partial(xt.bottleneck_distance, diagrams[0], diagrams[1]),
        "wasserstein_distance, one pair": partial(
            xt.wasserstein_distance, diagrams[0], diagrams[1]
        ),
        "to_gudhi, one sample": partial(xt.to_gudhi, spins[0]),
        "to_networkx, one sample": partial(xt.to_networkx, spins[0], 1.0),
        "PersistenceImages": partial(PersistenceImages().fit_transform, spins.angles),
        "DescriptorCurves": partial(DescriptorCurves().fit_transform, spins.angles),
        "wasserstein_agreement": partial(xt.wasserstein_agreement, spins.angles, other.angles),
        "rmse_agreement": partial(xt.rmse_agreement, spins.angles[:, 0, 0], other.angles[:, 0, 0]),
        "compare": partial(xt.compare, spins, other),
        "Comparison.to_html": partial(result.to_html, folder / "report.html"),
        "Comparison.to_json": result.to_json,
        "concatenate": partial(xt.concatenate, [spins, other]),
        "Spins.save": partial(spins.save, folder / "copy.npz", force=True),
        "load": partial(xt.load, folder / "real.npz"),
        "simulate": partial(xg.simulate, size, TEMPERATURE, n, pair),
        "refine, 10 sweeps": partial(xg.refine, spins, 10),
        "make_dataset": partial(xg.make_dataset, size, n),
        "generate": partial(xg.load_generator().generate, pair, TEMPERATURE, n),
    }


def commands(n: int, size: int, folder: Path) -> Jobs:
    real, fake = folder / "real.npz", folder / "fake.npz"
    report, data = ["-o", folder / "report.html"], ["-o", folder / "copy.npz", "--force"]
    pinned = ["--size", size, "--temperature", TEMPERATURE, "--pair", 1, 2, "-n", n]
    arguments: dict[str, list[Any]] = {
        "xytopo --help": [],
        "xytopo convert": [real, *data],
        "xytopo analyze": [real, *report],
        "xytopo compare": [real, fake, *report],
        "xytopo-gan simulate": [*data, *pinned],
        "xytopo-gan dataset": [*data, "--size", size, "--samples", n],
        "xytopo-gan generate": [*data, *pinned],
    }
    return {
        name: partial(run_python, "-m", name.split()[0].replace("-", "_"), name.split()[1], *rest)
        for name, rest in arguments.items()
    }


def main() -> None:
    rows: dict[str, dict[str, str]] = {}
    for n, size in INPUTS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for call, job in (functions(n, size, folder) | commands(n, size, folder)).items():
                job()  # compiles
                row = rows.setdefault(call, {"Call": f"`{call}`"})
                row[f"{n} of {size}×{size}"] = duration(best_time(job)[0])
    publish("interfaces", list(rows.values()))
