"""Every public way in, on a small and a large input, to show where time goes that should not."""

import resource
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import xytopo as xt
import xytopo.torch
import xytopo_gan as xg
from benchmarks.harness import duration, publish, run_python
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
    of_angles += [xt.torus_windings, xt.particles, xt.track, xt.measure]
    measured, generator = xt.measure(spins), xg.load_generator()
    raw, tracks = generator.generate(pair, TEMPERATURE, n, refine=0), xt.track(spins)
    tensor = torch.tensor(spins.angles, requires_grad=True)
    film = xt.track(np.repeat([xg.ground_state(pair)], n, axis=0)).table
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
        "compare, with Measurements": partial(xt.compare, measured, other),
        "Measurements.save": partial(measured.save, folder / "measured.npz", force=True),
        "load_measurements": partial(xt.load_measurements, folder / "measured.npz"),
        "audit": partial(xt.audit, spins),
        "rank, two": partial(xt.rank, measured, {"other": other, "raw": raw}),
        "reweight": partial(xt.reweight, raw),
        "Tracks.to_html": partial(tracks.to_html, folder / "tracks.html"),
        "torch.persistence_images, and back": lambda: (
            xytopo.torch.persistence_images(tensor).sum().backward()
        ),
        "Comparison.to_html": partial(result.to_html, folder / "report.html"),
        "Comparison.to_json": result.to_json,
        "concatenate": partial(xt.concatenate, [spins, other]),
        "Spins.save": partial(spins.save, folder / "copy.npz", force=True),
        "load": partial(xt.load, folder / "real.npz"),
        "simulate": partial(xg.simulate, size, TEMPERATURE, n, pair),
        "refine, 10 sweeps": partial(xg.refine, spins, 10),
        "make_dataset": partial(xg.make_dataset, size, n),
        "generate": partial(generator.generate, pair, TEMPERATURE, n),
        "generate, refine=0": partial(generator.generate, pair, TEMPERATURE, n, refine=0),
        "generate_along": partial(generator.generate_along, film, size, TEMPERATURE),
        "free_energy": partial(xg.free_energy, pair, TEMPERATURE, seed=0),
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
        "xytopo measure": [real, *data],
        "xytopo audit": [real, *report],
        "xytopo rank": [real, fake],
        "xytopo track": [real, *report],
        "xytopo-gan simulate": [*data, *pinned],
        "xytopo-gan dataset": [*data, "--size", size, "--samples", n],
        "xytopo-gan generate": [*data, *pinned],
    }
    return {
        name: partial(run_python, "-m", name.split()[0].replace("-", "_"), name.split()[1], *rest)
        for name, rest in arguments.items()
    }


def cpu_seconds(job: Callable[[], Any]) -> float:
    """Of all threads and child processes, as the mean of the runs that fill a tenth of a second."""

    def used() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    began, runs = used(), 0
    while (seconds := used() - began) < 0.1:
        job()
        runs += 1
    return seconds / runs


def main() -> None:
    rows: dict[str, dict[str, str]] = {}
    for n, size in INPUTS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for call, job in (functions(n, size, folder) | commands(n, size, folder)).items():
                if call not in rows:
                    job()  # compiles
                row = rows.setdefault(call, {"Call": f"`{call}`"})
                row[f"{n} of {size}×{size}"] = duration(cpu_seconds(job))
    publish("interfaces", list(rows.values()))
