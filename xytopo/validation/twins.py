"""Samples that are nearly the same, up to a global turn and the lattice's symmetries."""

from collections.abc import Sequence

import numpy as np

from xytopo.statistics.neighbours import nearest, twin_square

#: A condition with fewer samples than this takes its scale from all such conditions.
_FEW = 20
_PAIRS = 512
#: A step of a chain is this short, in squared distances between unrelated samples.
_SHORT_STEP = 0.3


def scales(conditions: Sequence[np.ndarray], pairs: float) -> list[tuple[float, float]]:
    """From each condition's fingerprints: squared distances of twins at most, and of strangers.

    ``pairs`` says how many pairs will be searched.
    """
    few = [prints for prints in conditions if len(prints) < _FEW]
    shared = _scale(np.square(np.diff(np.concatenate(few), axis=0)), pairs) if few else (0.0, 0.0)
    rng, found = np.random.default_rng(0), []
    for prints in conditions:
        if len(prints) < _FEW:
            found.append(shared)
        else:
            first, second = prints[rng.integers(len(prints), size=(2, _PAIRS))]
            found.append(_scale(np.square(first - second), pairs))
    return found


def spacings(prints: np.ndarray, identity: np.ndarray) -> np.ndarray:
    """(n,) squared distances to the nearest sample that is no exact repeat."""
    _, first, which = np.unique(identity, return_index=True, return_inverse=True)
    return nearest(prints[first])[1][which]


def drifts(prints: np.ndarray, strangers: float) -> bool:
    """Whether samples in this order move in short steps that add up, as those of a chain do.

    Noisy repeats of one sample are as far from the next but one as from the next.
    """
    steps = np.square(np.diff(prints, axis=0)).sum(axis=1)
    short = (steps > 1e-8) & (steps < _SHORT_STEP * strangers)
    twice = np.flatnonzero(short[1:] & short[:-1])
    if len(twice) < 3:
        return False
    strides = np.square(prints[twice + 2] - prints[twice]).sum(axis=1)
    return bool(np.median(2 * strides / (steps[twice] + steps[twice + 1])) > 1.25)


def _scale(squares: np.ndarray, pairs: float) -> tuple[float, float]:
    unrelated = squares.sum(axis=1, dtype=float)
    unrelated = unrelated[unrelated > 1e-8]
    return twin_square(unrelated, pairs), float(np.median(unrelated)) if len(unrelated) else 0.0
