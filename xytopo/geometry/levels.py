"""The filtration on a grid of thresholds.

A cell's *level* is the index of the first threshold at which it is present, or the number of
thresholds if there is none. Every curve is a function of these small integers, which sort in
linear time.
"""

from dataclasses import dataclass

import numpy as np

from xytopo.core.jit import kernel, step


@dataclass(frozen=True)
class Links:
    """The links between neighbours of ``n`` lattices, in the order in which they appear.

    Attributes
    ----------
    shape : (H, W)
    ends : (n, 2 H W, 2) uint32
        The two nodes of each link, numbered ``y * W + x``.
    present : (n, thresholds) int64
        How many of the links are present at each threshold.
    """

    shape: tuple[int, int]
    ends: np.ndarray
    present: np.ndarray


@dataclass(frozen=True)
class Extents:
    """The shortest paths along `Links`.

    Attributes
    ----------
    sums : (2, n, thresholds) int64
        The diameters and the radii, each summed over the clusters.
    work : (n,) float64
        What each sample took, in visits of a search to a site; ``inf`` if it was given up.
    """

    sums: np.ndarray
    work: np.ndarray


def levels_of(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """The level of each value, for finite thresholds in rising order."""
    levels = np.empty(values.shape, np.uint32)
    _find_levels(values.ravel(), np.concatenate([[-np.inf], thresholds, [np.inf]]), levels.ravel())
    return levels


def count_present(levels: np.ndarray, n_thresholds: int) -> np.ndarray:
    """(n, thresholds): how many of each sample's cells are present."""
    counts = np.zeros((len(levels), n_thresholds + 1), np.int64)
    _tally(levels.reshape(len(levels), -1), counts)
    return counts[:, :-1]


def sort_links(levels: np.ndarray, n_thresholds: int) -> Links:
    """Sort links by their (n, 2, H, W) levels, laid out like the edges of a filtration."""
    n, _, height, width = levels.shape
    present = np.ascontiguousarray(count_present(levels, n_thresholds))
    slots = np.zeros((n, n_thresholds + 1), np.uint32)
    slots[:, 1:] = present
    ends = np.empty((n, 2 * height * width, 2), np.uint32)
    _place_links(levels, slots, ends)
    return Links((height, width), ends, present)


@kernel(_nrt=False)
def _find_levels(values: np.ndarray, fences: np.ndarray, levels: np.ndarray) -> None:
    """Level ``k`` holds the values in ``(fences[k], fences[k + 1]]``."""
    never = len(fences) - 2
    scale = (never - 1) / (fences[never] - fences[1]) if never > 1 else 1.0
    for cell in range(len(values)):
        value = values[cell]
        # Evenly spaced thresholds need no search.
        guess = np.ceil((value - fences[1]) * scale)
        level = np.uint32(guess if 0 <= guess < never else never)
        if not fences[level] < value <= fences[np.uint32(level + 1)]:
            level = _bisect(fences, value)
        levels[cell] = level


@step
def _bisect(fences: np.ndarray, value: float) -> np.uint32:
    level, span = 0, len(fences) - 1
    while span > 1:
        half = span >> 1
        level += half * (fences[level + half] < value)
        span -= half
    return np.uint32(level)


@kernel(_nrt=False)
def _tally(levels: np.ndarray, counts: np.ndarray) -> None:
    for sample in range(levels.shape[0]):
        for cell in range(levels.shape[1]):
            counts[sample, levels[sample, cell]] += 1
        for level in range(counts.shape[1] - 1):
            counts[sample, level + 1] += counts[sample, level]


@kernel(_nrt=False)
def _place_links(levels: np.ndarray, slots: np.ndarray, ends: np.ndarray) -> None:
    """A counting sort: ``slots`` holds the next free place for each level."""
    n, _, height, width = levels.shape
    for sample in range(n):
        for y in range(height):
            for x in range(width):
                node = y * width + x
                above = node + width if y + 1 < height else x
                right = node + 1 if x + 1 < width else node - x
                for axis in range(2):
                    level = levels[sample, axis, y, x]
                    slot = slots[sample, level]
                    slots[sample, level] = slot + 1
                    ends[sample, slot, 0] = node
                    ends[sample, slot, 1] = right if axis else above
