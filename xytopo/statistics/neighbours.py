"""Points that lie much closer together than chance allows, found in near linear time."""

import math
from collections.abc import Iterator

import numpy as np

#: So many points are compared all with all. More are first split by random planes, several times.
_LEAF, _TREES = 2048, 4
#: The chance that any two unrelated points are taken for twins, were they normal.
_FALSE_TWINS = 1e-4


def nearest(queries: np.ndarray, points: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """For each of (n, d) queries its nearest point, or other query, and their squared distance.

    Among many points the search is sure only of very near ones, which a plane seldom parts.
    Where there is no neighbour, the distance is infinite.
    """
    n, both = (
        len(queries),
        np.concatenate([queries] if points is None else [queries, points], dtype=np.float32),
    )
    both -= both.mean(axis=0)
    index, squares = np.zeros(n, int), np.full(n, np.inf)
    for leaf in _leaves(both):
        asking = leaf[leaf < n]
        others = asking if points is None else leaf[leaf >= n]
        if not len(asking) or len(others) < 1 + (points is None):
            continue
        closeness = both[asking] @ both[others].T
        closeness -= 0.5 * np.einsum("ij,ij->i", both[others], both[others])
        if points is None:
            np.fill_diagonal(closeness, -np.inf)
        found = others[closeness.argmax(axis=1)]
        square = np.square(both[asking] - both[found]).sum(axis=1)
        better = square < squares[asking]
        index[asking[better]], squares[asking[better]] = found[better], square[better]
    return index if points is None else np.maximum(index - n, 0), squares


def twin_square(unrelated: np.ndarray, pairs: float) -> float:
    """The squared distance under which none of so many ``pairs`` should come by chance.

    ``unrelated`` holds squared distances of pairs that are no twins. They are fitted by a χ²
    distribution, whose lower tail falls with the power of half its degrees of freedom.
    """
    unrelated = unrelated[unrelated > 0]
    if len(unrelated) < 3:
        return 0.0
    mean = unrelated.mean()
    half = min(mean**2 / max(unrelated.var(), 1e-30), 16) * len(unrelated) / (len(unrelated) + 10)
    reach = math.exp((math.log(_FALSE_TWINS / pairs) + math.lgamma(half + 1)) / half)
    return float(np.median(unrelated) * min(reach / half, 0.15))


def _leaves(points: np.ndarray) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    many = len(points) > _LEAF
    pending = [np.arange(len(points))] * (_TREES if many else 1)
    while pending:
        part = pending.pop()
        if len(part) <= (_LEAF // 4 if many else _LEAF):
            yield part
            continue
        normal = rng.standard_normal(points.shape[1:], np.float32)
        heights = (points @ normal)[part] if 4 * len(part) > len(points) else points[part] @ normal
        pending += np.array_split(part[np.argpartition(heights, len(part) // 2)], 2)
