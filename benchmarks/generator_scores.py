"""Score generators against fresh simulations, condition by condition, and keep the worst.

    python -m benchmarks.generator_scores                    # the shipped model, and exact samples
    python -m benchmarks.generator_scores paper-small run/   # these models, at L = 16

Rows that are not measured again stay in the table.
"""

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import click
import numpy as np
import pandas as pd
import torch

import xytopo as xt
import xytopo_gan as xg
from benchmarks.harness import RESULTS, publish
from xytopo.physics.measures import sample_measures

SAMPLES = 1000
PAPER_SAMPLES = 100
OFFSETS = [(0, 0), (0, 1), (1, 1), (2, 2), (0, 3), (0, 5)]
COLD_AND_HOT = [0.2, 0.8]
SCALARS = ["energy", "magnetization"]
CURVES = {
    "perimeter": "perimeter",
    "euler_plaquettes": "χ_C",
    "euler_graph": "χ_E",
    "diameter": "diameter",
}
COUNTS = {"handed_over": "handed over", "compare": "`compare` rejects", "audit": "`audit` rejects"}
TRAINED = "L = 16"
CROWDED = "16 defects, T = 0.1"
RANDOM = "Random patterns"
PUBLISHED = {
    "conditions": TRAINED,
    "samples": "The paper",
    "energy": "0.778",
    "magnetization": "0.785",
    "perimeter": "(0.705)",
    "χ_C": "(0.801)",
    "χ_E": "(0.732)",
    "diameter": "(0.891)",
    "specific heat": "wrong",
    "Δν": "1e-05",
    "handed over": "",
    "`compare` rejects": "",
    "`audit` rejects": "",
}


@dataclass(frozen=True)
class Condition:
    group: str
    defects: np.ndarray
    temperature: float

    @property
    def heat_samples(self) -> int:
        return 2000 if len(self.defects) < 32 and self.group not in (CROWDED, RANDOM) else SAMPLES


def pairs(size: int, offsets: Sequence[tuple[int, int]]) -> list[np.ndarray]:
    none = np.zeros((size, size), np.int8)
    return [xg.vortex_pair(size, offset) if any(offset) else none for offset in offsets]


def all_conditions() -> list[Condition]:
    groups = {
        CROWDED: ([xg.random_pairs(16, 8, 5, seed) for seed in (4, 7, 10)], [0.1]),  # hard ones
        TRAINED: (pairs(16, OFFSETS), [tenths / 10 for tenths in range(1, 10)]),
        "T = 0.45": (pairs(16, OFFSETS), [0.45]),
        "4 defects": ([xg.random_pairs(16, 2, seed=seed) for seed in range(3)], COLD_AND_HOT),
        "8 defects": ([xg.random_pairs(16, 4, seed=seed) for seed in range(3)], COLD_AND_HOT),
        "L = 17": (pairs(17, [(0, 5)]), COLD_AND_HOT),
        "L = 32": (pairs(32, [(0, 0), (0, 5)]), COLD_AND_HOT),
        "L = 64": (pairs(64, [(0, 5)]), COLD_AND_HOT),
    }
    rng = np.random.default_rng(0)
    return [
        Condition(group, pattern, temperature)
        for group, (patterns, temperatures) in groups.items()
        for pattern in patterns
        for temperature in temperatures
    ] + [
        Condition(RANDOM, xg.random_pairs(16, 1 + i % 6, seed=rng), temperature)
        for i, temperature in enumerate(np.geomspace(0.05, 1.2, 50).tolist())
    ]


def simulate(condition: Condition, seed: int) -> xt.Spins:
    defects, n = condition.defects, condition.heat_samples
    return xg.simulate(defects.shape, condition.temperature, n, defects, seed, workers=1)


def sources(
    models: Sequence[str], condition: Condition, seed: int
) -> Iterator[tuple[str, xt.Spins]]:
    """The samples to be scored, with their names in the table."""
    asked = condition.defects, condition.temperature
    for generator in map(xg.load_generator, models):
        name = "`{preset}`, {steps:,} steps".format_map(generator.network.provenance)
        yield name, generator.generate(*asked, SAMPLES, refine=0, seed=seed, workers=1)
    if not models:
        generate = partial(xg.load_generator().generate, *asked, condition.heat_samples, workers=1)
        yield "`spinwave`, raw", generate(refine=0, seed=seed)
        yield "`spinwave`", generate(seed=1000 + seed)
        yield "Exact samples", simulate(condition, 2000 + seed)


def measure(spins: xt.Spins) -> tuple[xt.Curves, pd.DataFrame]:
    """The curves by the paper's protocol, and the thermodynamics of all samples."""
    parts = (spins[start : start + SAMPLES] for start in range(0, len(spins), SAMPLES))
    curves = xt.descriptors(spins[:PAPER_SAMPLES], names=list(CURVES), plaquette="edges", workers=1)
    return curves, pd.concat(pd.DataFrame(sample_measures(part)) for part in parts)


def score(models: Sequence[str], seed: int, condition: Condition) -> list[dict]:
    """A record for each source of samples, against one simulation of this condition."""
    torch.set_num_threads(1)
    real = simulate(condition, 3000 + seed)
    real_curves, all_real = measure(real)
    reference, records = xt.measure(real[:SAMPLES], diameter_samples=PAPER_SAMPLES, workers=1), []
    for name, fake in sources(models, condition, seed):
        fake_curves, all_fake = measure(fake)
        result = xt.compare(reference, fake[:SAMPLES], diameter_samples=PAPER_SAMPLES, workers=1)
        differences = result.conditions[0].differences
        records.append(
            {
                "conditions": condition.group,
                "samples": name,
                **{key: differences[key].score for key in [*SCALARS, *CURVES]},
                **{
                    f"paper's {key}": xt.wasserstein_agreement(real_curves[key], fake_curves[key])
                    for key in CURVES
                },
                "heat": abs(all_fake["energy"].var() / all_real["energy"].var() - 1),
                "defect_error": all_fake["defect_error"].mean(),
                "handed_over": fake.provenance.get("handed_over", 0) > 0,
                "compare": result.verdict == "different",
                "audit": xt.audit(fake[:SAMPLES], workers=1).verdict == "different",
            }
        )
    return records


def worst(records: pd.DataFrame) -> dict[str, str]:
    """One row of the table."""
    least, most = records.min(), records.max()
    papers = {name: least[f"paper's {name}"] for name in CURVES}
    return {
        **{name: least[name] for name in ("conditions", "samples")},
        **{name: f"{least[name]:.3f}" for name in SCALARS},
        **{title: f"{least[name]:.3f} ({papers[name]:.3f})" for name, title in CURVES.items()},
        "specific heat": f"{most['heat']:.0%}",
        "Δν": f"{most['defect_error']:.1g}",
        **{title: f"{records[name].sum()} of {len(records)}" for name, title in COUNTS.items()},
    }


def rows_so_far() -> list[dict[str, str]]:
    path = RESULTS / "generator_scores.md"
    lines = path.read_text(encoding="utf-8").splitlines()[2:] if path.exists() else []
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return [dict(zip(PUBLISHED, row, strict=True)) for row in cells]


@click.command(help=__doc__)
@click.argument("models", nargs=-1)
@click.option("--only", multiple=True, help='One group of conditions, such as "L = 32".')
@click.option("--workers", type=click.IntRange(min=1), help="Processes.  [default: all cores]")
def main(models: tuple[str, ...], only: tuple[str, ...], workers: int | None) -> None:
    conditions = all_conditions()
    groups = sorted(dict.fromkeys(each.group for each in conditions), key=CROWDED.__eq__)
    if not set(only) <= set(groups):
        raise click.BadParameter(f"choose from {groups}", param_hint="--only")
    chosen = only or ([TRAINED] if models else groups)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        jobs = [
            pool.submit(score, models, seed, condition)
            for seed, condition in enumerate(reversed(conditions))  # the slowest first
            if condition.group in chosen
        ]
        records = pd.DataFrame([record for job in jobs for record in job.result()])
    fresh = [worst(group) for _, group in records.groupby(["conditions", "samples"], sort=False)]

    rows = {(row["conditions"], row["samples"]): row for row in [PUBLISHED, *rows_so_far(), *fresh]}
    papers_first = sorted(rows.values(), key=lambda row: "paper" not in row["samples"])
    table = sorted(papers_first, key=lambda row: groups.index(row["conditions"]))
    publish("generator_scores", table)


if __name__ == "__main__":
    main()
