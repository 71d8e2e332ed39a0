"""The calls whose results, as release 0.1.0 gave them, are stored beside this file."""

import numpy as np

import xytopo as xt
from tests.fields import labelled, waves

MASK = ~np.eye(8, dtype=bool)


def _vectors(seed):
    return np.random.default_rng(seed).normal([0, 0, 2], size=(40, 6, 6, 3))


def _directors(seed):
    return xt.as_spins(waves(50, seed) / 2, symmetry="nematic", periodic=False, valid=MASK)


CASES = {
    "warmer": lambda: xt.compare(waves(150, 1), waves(120, 2, 0.6), temperature=0.5),
    "chain": lambda: xt.compare(waves(600, 3, rho=0.8), waves(60, 4)),
    "scan": lambda: xt.compare(labelled([0.3, 0.6] * 30, 5), labelled([0.6, 0.3] * 20, 6)),
    "vectors": lambda: xt.compare(_vectors(7), _vectors(8), plaquette="edges", thresholds=20),
    "directors": lambda: xt.compare(_directors(9), _directors(10)),
    "analysis": lambda: xt.analyze(labelled([0.4, 0.7] * 25, 11)),
}


def numbers(result):
    """By condition and measure, those that do not depend on which other measures are tested."""
    table = result.table
    columns = (
        ["value", "error"]
        if "value" in table
        else ["score", "exact_score", "real", "fake", "error"]
    )
    names = table["condition"] + "/" + table["measure"]
    return dict(zip(names, table[columns].to_numpy().tolist(), strict=True))
