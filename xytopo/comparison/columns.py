"""The columns that the permutation test compares, from what was measured under one condition."""

import numpy as np

from xytopo.comparison.catalogue import BUILT_IN, MEASURES, ROUNDING, Table, binned, steady
from xytopo.comparison.screening import Screened, repeated

#: A distribution is compared at these quantiles of both sides together.
QUANTILES = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
#: From this many samples on, a variance is taken about its own side's mean.
_MANY = 100


def tested_columns(
    sides: tuple[Screened, ...], shapes: tuple[Table, ...], discrete: bool, variances: bool
) -> tuple[Table, Table]:
    """For the real and the generated side, (independent samples, k) columns by measure.

    ``shapes`` holds the images and curves of those samples.
    """
    real, fake = sides
    n = len(real.kept)
    names = [name for name in real.values if name in fake.values]
    if "helicity" in names:
        names.remove("current_squared")
    pooled: Table = {}
    for name in names:
        values = np.concatenate([side.values[name][side.kept] for side in sides])
        if name in MEASURES:
            pooled[name] = steady(binned(values))
        elif name not in BUILT_IN:
            pooled[name] = values.reshape(len(values), -1)
        else:
            continue
        has_variance = f"{name}_variance" in MEASURES or name not in BUILT_IN
        if variances and has_variance and values.ndim == 1:
            pooled[f"{name}_variance"] = _squared_deviations(pooled[name], n)
        if f"{name}_distribution" in MEASURES:
            pooled[f"{name}_distribution"] = _below_quantiles(pooled[name])
    pooled["repeats"] = np.concatenate(repeated(real, fake, discrete))[:, None].astype(float)

    def columns(rows: slice, shape: Table) -> Table:
        own = {name: values[rows] for name, values in pooled.items()}
        return own | {name: v if name == "image" else binned(v) for name, v in shape.items()}

    return columns(slice(n), shapes[0]), columns(slice(n, None), shapes[1])


def _squared_deviations(values: np.ndarray, n: int) -> np.ndarray:
    # The common mean keeps the test exact, but lets a shift pass for a change of variance.
    values = values - values[0]
    if min(n, len(values) - n) < _MANY:
        return (values - values.mean()) ** 2
    return np.concatenate(
        [(side - side.mean()) ** 2 * len(side) / (len(side) - 1) for side in np.split(values, [n])]
    )


def _below_quantiles(values: np.ndarray) -> np.ndarray:
    quantiles = np.sort(values[:, 0])[(QUANTILES * len(values)).astype(int)]
    # Equal energies of a clock model must fall on one side of a quantile, however they round.
    return (values <= quantiles + ROUNDING).astype(np.float32)
