"""Whether columns have mean 0, in the form that the permutation test takes.

Where two ensembles are permuted, one ensemble has the signs of its independent rows flipped. That
is exact for a symmetric column, and a skewed one is corrected by Hall's transformation (J. R. Stat.
Soc. B 54, 221, 1992).
"""

from collections.abc import Iterable

import numpy as np

from xytopo.statistics.autocorrelation import lag_one, time_of
from xytopo.statistics.permuted import Permuted

#: A column that is smaller than this is 0 but for rounding.
_NOTHING = 1e-9


def random_signs(rows: int, draws: int, rng: np.random.Generator) -> np.ndarray:
    """(rows, draws) of ±1."""
    return 1 - 2 * rng.integers(2, size=(rows, draws), dtype=np.int8).astype(np.float32)


def flipped(
    parts: Iterable[np.ndarray],
    signs: np.ndarray | None,
    samples: float,
    tolerance: float = 0,
    allowed: float | np.ndarray = 0,
    correlated: bool = False,
) -> tuple[Permuted, np.ndarray]:
    """The z of each column's sum, and its t, which unlike z does not level off at √rows.

    Parameters
    ----------
    parts : (columns, rows) arrays
        All columns, a few at a time.
    signs : (rows, draws) or None
        None for a family that is too wide to flip, whose z is then taken to be normal.
    samples : float
        How many independent samples the rows hold.
    tolerance : float
        In standard deviations of such a sample.
    allowed : float or (columns,)
        How far from 0 a sum may lie for other reasons.
    correlated : bool
        Whether neighbouring rows may be a little correlated.
    """
    found = zip(*(_statistics(part, signs, correlated) for part in parts), strict=True)
    used, norm, t, z, inflation = map(np.concatenate, found)
    slack = np.broadcast_to(allowed, used.shape)[used] / norm + tolerance * np.sqrt(samples)
    strength = np.zeros(len(used))
    with np.errstate(invalid="ignore", divide="ignore"):
        strength[used] = t * np.fmax(1 - slack / np.abs(z[:, 0]), 0)
    ones, count = np.ones(len(z)), len(z)
    cumulants = np.zeros((2, count)) if signs is None else None
    columns = z, slack, ones / np.sqrt(samples), inflation, ones, np.zeros((count, 1)), cumulants
    return Permuted(used, *columns), strength


def _statistics(
    columns: np.ndarray, signs: np.ndarray | None, correlated: bool
) -> tuple[np.ndarray, ...]:
    rows = columns.shape[1]
    norm = np.sqrt(np.einsum("ij,ij->i", columns, columns))
    used = norm > max(
        _NOTHING * np.sqrt(rows), 100 * np.finfo(norm.dtype).eps * norm.max(initial=0)
    )
    unit = (columns if used.all() else columns[used]) / norm[used, None]
    z = unit.sum(axis=1, dtype=float)
    deviations = unit - (z / rows)[:, None].astype(unit.dtype)
    spread = np.sqrt(np.maximum(1 - z**2 / rows, 1e-6))
    skew = np.einsum("ij,ij->i", deviations * deviations, deviations) / spread**3
    inflation = np.ones(len(z))
    if correlated and rows > 2:
        rho = lag_one((deviations * (np.sqrt(rows) / spread[:, None])).T)
        inflation = np.sqrt(time_of((rho + 1 / rows).clip(0, 0.8)))
    # Rare events of one sign look skewed too, so the correction may only ever lower a z.
    corrected = z + skew * (2 * z**2 + 1) / 6 + skew**2 * z**3 / 27
    observed = np.clip(corrected, np.minimum(z, 0), np.maximum(z, 0)) / inflation
    draws = observed[:, None]
    if signs is not None:
        draws = unit.astype(np.float32) @ signs[:rows]
        draws[:, 0] = observed
    return used, norm[used], z / (spread * inflation), draws, inflation
