"""The columns that the permutation test compares, from what was measured under one condition."""

import numpy as np

from xytopo.comparison.catalogue import BUILT_IN, MEASURES, ROUNDING, Table, binned, steady
from xytopo.comparison.screening import Screened, repeated

#: A distribution is compared at these quantiles of both sides together.
QUANTILES = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
#: From this many samples on, deviations from their own mean are as good as independent.
_MANY = 100


def tested_columns(
    sides: tuple[Screened, ...], shapes: tuple[Table, ...], discrete: bool, variances: bool
) -> tuple[Table, Table]:
    """For the real and the generated side, (independent samples, k) columns by measure.

    ``shapes`` holds the columns of the image and of the curves, for those samples.
    """
    real, fake = sides
    n, fewest = len(real.kept), min(len(real.kept), len(fake.kept))
    names = [name for name in real.values if name in fake.values]
    if "helicity" in names:
        names.remove("current_squared")
    pooled: Table = {}
    columns = dict(shapes[0]), dict(shapes[1])
    for name in names:
        values = np.concatenate([side.values[name][side.kept] for side in sides])
        if name in MEASURES:
            pooled[name] = steady(binned(values))
        elif name not in BUILT_IN:
            pooled[name] = values.reshape(len(values), -1)
        else:
            continue
        has_variance = f"{name}_variance" in MEASURES or name not in BUILT_IN
        if variances and has_variance and values.ndim == 1 and fewest > 1:
            for table, side in zip(columns, np.split(pooled[name], [n]), strict=True):
                table[f"{name}_variance"] = _variance_terms(side, fewest >= _MANY)
        if f"{name}_distribution" in MEASURES:
            pooled[f"{name}_distribution"] = _below_quantiles(pooled[name])
    pooled["repeats"] = np.concatenate(repeated(real, fake, discrete))[:, None].astype(float)
    for name, values in pooled.items():
        columns[0][name], columns[1][name] = values[:n], values[n:]
    return columns


def _variance_terms(values: np.ndarray, many: bool) -> np.ndarray:
    """Nearly independent terms whose mean is the variance of (n, 1) values."""
    n, values = len(values), values - values[0]
    if many:
        return (values - values.mean()) ** 2 * n / (n - 1)
    # Helmert's n − 1 contrasts: each sample against the mean of those before it.
    before = np.arange(1, n)[:, None]
    return (values[1:] - values.cumsum(axis=0)[:-1] / before) ** 2 * before / (before + 1)


def _below_quantiles(values: np.ndarray) -> np.ndarray:
    quantiles = np.sort(values[:, 0])[(QUANTILES * len(values)).astype(int)]
    # Equal energies of a clock model must fall on one side of a quantile, however they round.
    return (values <= quantiles + ROUNDING).astype(np.float32)
