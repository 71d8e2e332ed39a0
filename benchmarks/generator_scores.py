"""Score generators against fresh simulations, condition by condition, and keep the worst.

``python -m benchmarks.generator_scores`` scores the shipped model. With a run's folder as the
argument, it scores that model instead. Rows of other models stay in the table as they are.
"""

import json
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch

import xytopo as xt
import xytopo_gan as xg
from benchmarks.harness import RESULTS, publish
from xytopo.physics.measures import sample_measures

SAMPLES = 1000
HEAT_SAMPLES = 10_000
PAPER_SAMPLES = 100
REFINE = 20
OFFSETS = [(0, 0), (0, 1), (1, 1), (2, 2), (0, 3), (0, 5)]
TEMPERATURES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
SCALARS = ["energy", "magnetization"]
CURVES = {
    "perimeter": "perimeter",
    "euler_plaquettes": "χ_C",
    "euler_graph": "χ_E",
    "diameter": "diameter",
}
TRAINED = "L = 16"
PUBLISHED = {
    "conditions": TRAINED,
    "samples": "The paper, as published",
    "energy": "0.778",
    "magnetization": "0.785",
    "perimeter": "(0.705)",
    "χ_C": "(0.801)",
    "χ_E": "(0.732)",
    "diameter": "(0.891)",
    "specific heat": "wrong",
    "Δν": "1e-05",
}
STORE = RESULTS / "generator_scores.json"


@dataclass(frozen=True)
class Condition:
    group: str
    defects: np.ndarray
    temperature: float


def pairs(group: str, size: int, offsets: list, temperatures: list[float]) -> list[Condition]:
    patterns = [
        xg.vortex_pair(size, offset) if any(offset) else np.zeros((size, size), np.int8)
        for offset in offsets
    ]
    return [Condition(group, pattern, t) for pattern in patterns for t in temperatures]


def untrained_conditions() -> list[Condition]:
    cold_and_hot, some = [0.2, 0.8], [(0, 0), (0, 1), (0, 5)]
    many = [
        Condition(f"{2 * count} defects", xg.random_pairs(16, count, seed=seed), temperature)
        for count in (2, 4)
        for seed in range(5)
        for temperature in cold_and_hot
    ]
    return [
        *pairs("T = 0.45", 16, OFFSETS, [0.45]),
        *many,
        *pairs("L = 17", 17, some, cold_and_hot),
        *pairs("L = 32", 32, some, cold_and_hot),
        *pairs("L = 64", 64, [(0, 5)], cold_and_hot),
    ]


def measure(spins: xt.Spins) -> dict[str, np.ndarray]:
    """All that is scored, for each sample that counts towards it."""
    parts = [sample_measures(spins[i : i + SAMPLES]) for i in range(0, len(spins), SAMPLES)]
    values = {name: parts[0][name] for name in SCALARS}
    for name in ("energy", "defect_error"):
        values[f"all {name}"] = np.concatenate([part[name] for part in parts])
    for count, plaquette in [(SAMPLES, "corners"), (PAPER_SAMPLES, "edges")]:
        curves = xt.descriptors(spins[:count], names=list(CURVES), plaquette=plaquette, workers=1)
        values |= {f"{name} {plaquette}": curves[name] for name in CURVES}
    return values


def score(model: str | None, seed: int, condition: Condition) -> list[dict]:
    """A record for each source of samples in one condition."""
    torch.set_num_threads(1)
    defects, temperature = condition.defects, condition.temperature
    simulate = partial(xg.simulate, defects.shape, temperature, HEAT_SAMPLES, defects, workers=1)
    generator = xg.load_generator(model)
    name = f"`{generator.network.provenance['preset']}`"
    fakes = {name: generator.generate(defects, temperature, HEAT_SAMPLES, seed=seed, workers=1)}
    if model is None:
        fakes[f"{name}, {REFINE} sweeps"] = xg.refine(fakes[name], REFINE, seed=seed, workers=1)
        fakes["Exact samples"] = simulate(seed=1000 + seed)
    real = simulate(seed=2000 + seed)
    truth = measure(real)

    records = []
    for source, fake in fakes.items():
        values = measure(fake)
        scores = {
            key: xt.wasserstein_agreement(truth[key], values[key])
            for key in truth
            if not key.startswith("all")
        }
        verdict = xt.compare(real[:SAMPLES], fake[:SAMPLES], workers=1).verdict
        records.append(
            {"conditions": condition.group, "samples": source, "temperature": temperature}
            | scores
            | {
                "heat": abs(values["all energy"].var() / truth["all energy"].var() - 1),
                "defect_error": values["all defect_error"].mean(),
                "repaired": fake.provenance.get("repaired", 0) / len(fake),
                "rejected": verdict == "different",
            }
        )
    return records


def worst(records: pd.DataFrame) -> dict[str, str]:
    """One row of the table."""
    least, most = records.min(), records.max()
    return (
        {name: least[name] for name in ("conditions", "samples")}
        | {name: f"{least[name]:.3f}" for name in SCALARS}
        | {
            title: f"{least[f'{name} corners']:.3f} ({least[f'{name} edges']:.3f})"
            for name, title in CURVES.items()
        }
        | {
            "specific heat": f"{most['heat']:.0%}",
            "Δν": f"{most['defect_error']:.1g}",
            "repaired": f"{most['repaired']:.2%}" if most["repaired"] else "0",
            "rejected": f"{records['rejected'].sum()} of {len(records)}",
        }
    )


def main(model: str | None = None) -> None:
    conditions = pairs(TRAINED, 16, OFFSETS, TEMPERATURES)
    if model is None:
        conditions += untrained_conditions()
    with ProcessPoolExecutor(os.cpu_count(), multiprocessing.get_context("spawn")) as pool:
        largest_first = reversed(list(enumerate(conditions)))
        jobs = [pool.submit(score, model, *numbered) for numbered in largest_first]
        records = pd.DataFrame([record for job in reversed(jobs) for record in job.result()])
    fresh = [worst(group) for _, group in records.groupby(["conditions", "samples"], sort=False)]

    kept = json.loads(STORE.read_text(encoding="utf-8")) if STORE.exists() else []
    rows = {(row["conditions"], row["samples"]): row for row in [PUBLISHED, *kept, *fresh]}
    table = sorted(rows.values(), key=lambda row: "paper" not in row["samples"])
    STORE.write_text(json.dumps(table, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    publish("generator_scores", table)


if __name__ == "__main__":
    main(*sys.argv[1:])
