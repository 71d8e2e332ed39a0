"""How many pairs of like and of unlike charges lie at each distance."""

from functools import lru_cache

import numpy as np

from xytopo.core.jit import kernel
from xytopo.core.lattice import Lattice

#: With more pairs than this for each plaquette, Fourier transforms are quicker than counting.
_MOST_PAIRS = 16


def pair_ranges(grid: Lattice, most: int = 10) -> np.ndarray:
    """(r + 1,) edges of at most ``most`` ranges of distance, in sites, spaced geometrically.

    The first range holds adjacent plaquettes alone, and the last ends past the largest distance.
    A range includes its lower edge, and none is empty on a lattice without a mask.

    Examples
    --------
    >>> pair_ranges(Lattice((8, 8)), most=4).round(2)
    array([1.  , 1.41, 2.83, 3.61, 5.74])
    """
    squares = np.unique(_squared_distances(grid.plaquette_shape, grid.periodic))[1:]
    if not len(squares):
        return np.ones(1)
    wanted = np.geomspace(min(2, squares[-1]), squares[-1], most)[:-1]
    starts = np.union1d(squares[0], squares[np.searchsorted(squares, wanted - 1e-9)])
    return np.sqrt(np.append(starts, squares[-1] + 1))


def pair_counts(charges: np.ndarray, grid: Lattice, edges: np.ndarray) -> np.ndarray:
    """Count the pairs of defects in each sample, by the minimum image.

    The work for a sample is bounded by that of four Fourier transforms, however hot it is.

    Parameters
    ----------
    charges : (n, H, W)
        Winding numbers of planar spins on ``grid``.
    edges : (r + 1,)
        As from `pair_ranges`.

    Returns
    -------
    (n, 2, r) int64
        Pairs of like charges, and pairs of unlike ones, in each range.

    Examples
    --------
    >>> charges = np.zeros((1, 8, 8))
    >>> charges[0, 0, [0, 3, 7]] = 1, 1, -1
    >>> pair_counts(charges, Lattice((8, 8)), np.array([1, 2, 4, 6]))
    array([[[0, 1, 0],
            [1, 0, 1]]])
    """
    signs = np.sign(charges).astype(np.int8)
    count = len(edges) - 1
    ranges = _ranges(grid.plaquette_shape, grid.periodic, tuple(edges))
    counts = np.zeros((len(signs), 2, count + 1), np.int64)
    crowded = np.count_nonzero(signs, axis=(1, 2)) ** 2 > 2 * _MOST_PAIRS * ranges.size
    if crowded.any():
        counts[crowded] = _by_transform(signs[crowded], ranges, count + 1)
        signs[crowded] = 0
    where = np.unravel_index(np.flatnonzero(signs != 0), signs.shape)
    _count(np.stack([*where, signs[where]], axis=1), ranges, counts)
    return counts[..., :count]


@lru_cache(maxsize=1)
def _ranges(
    shape: tuple[int, int], periodic: tuple[bool, bool], edges: tuple[float, ...]
) -> np.ndarray:
    """The range of each step. One more, at the end, takes the steps that lie in none."""
    above = np.searchsorted(np.square(edges) * (1 - 1e-12), _squared_distances(shape, periodic))
    return ((above - 1) % len(edges)).astype(np.int16)


def _squared_distances(shape: tuple[int, int], periodic: tuple[bool, bool]) -> np.ndarray:
    """For each step between two plaquettes. Negative steps wrap, past padding on an open axis."""
    squares = []
    for side, wraps in zip(shape, periodic, strict=True):
        steps = np.arange(side if wraps else 2 * side + 2)
        steps = np.minimum(steps, len(steps) - steps)
        squares.append(np.where(steps < side, steps**2, -1))
    along_y, along_x = squares[0][:, None], squares[1]
    return np.where((along_y < 0) | (along_x < 0), 0, along_y + along_x)


def _by_transform(signs: np.ndarray, ranges: np.ndarray, count: int) -> np.ndarray:
    """The autocorrelations of |k| and of k are twice the sum and the difference of the counts."""
    spectra = np.fft.rfft2(np.stack([np.abs(signs), signs], dtype=float), ranges.shape)
    products = np.fft.irfft2(spectra.real**2 + spectra.imag**2, ranges.shape).reshape(
        -1, ranges.size
    )
    slots = ranges.ravel() + count * np.arange(len(products))[:, None]
    sums = np.bincount(slots.ravel(), products.ravel(), count * len(products))
    total, excess = sums.reshape(2, len(signs), count)
    return np.rint(np.stack([total + excess, total - excess], axis=1) / 4)


@kernel(_nrt=False)
def _count(defects: np.ndarray, ranges: np.ndarray, counts: np.ndarray) -> None:
    """``defects`` has the columns sample, y, x and sign, and is sorted by sample."""
    for i in range(len(defects)):
        for j in range(i + 1, len(defects)):
            if defects[j, 0] != defects[i, 0]:
                break
            slot = ranges[defects[j, 1] - defects[i, 1], abs(defects[j, 2] - defects[i, 2])]
            counts[defects[i, 0], int(defects[i, 3] != defects[j, 3]), slot] += 1
