"""Other two-sample tests. Each returns a p-value."""

import warnings

import numpy as np
import torch
from pqm import pqm_pvalue
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

from benchmarks.calibration.pools import Draw


def energy_t_test(real: Draw, fake: Draw, seed: int) -> float:
    """The best that one can do who knows that the temperature is off."""
    energies = (side.pool.values["energy"][side.indices] for side in (real, fake))
    return float(stats.ttest_ind(*energies).pvalue)


def pqmass(real: Draw, fake: Draw, seed: int) -> float:
    """PQMass with its defaults: a χ² test on the counts in 100 Voronoi cells."""
    torch.manual_seed(seed)
    return float(pqm_pvalue(torch.from_numpy(_raw(real)), torch.from_numpy(_raw(fake))))


def classifier(real: Draw, fake: Draw, seed: int) -> float:
    """Whether a small network, trained on half of the samples, beats chance on the others."""
    spins = np.concatenate([_raw(real), _raw(fake)])
    sides = np.repeat([0, 1], [len(real.indices), len(fake.indices)])
    train, held_out, train_sides, held_out_sides = train_test_split(
        spins, sides, test_size=0.5, stratify=sides, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network = MLPClassifier((20,), max_iter=100, random_state=seed).fit(train, train_sides)
    right = int(np.sum(network.predict(held_out) == held_out_sides))
    return float(stats.binomtest(right, len(held_out), alternative="greater").pvalue)


def _raw(draw: Draw) -> np.ndarray:
    """The cosine and sine of every spin."""
    vectors = draw.pool.spins[draw.indices].vectors
    return vectors.reshape(len(vectors), -1).astype(np.float32)
