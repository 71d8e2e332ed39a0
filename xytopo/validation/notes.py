"""Sentences on the samples that the test leaves out, or wrongly takes for independent."""

from collections.abc import Iterator, Sequence

import numpy as np

from xytopo.core.spins import Spins
from xytopo.physics.bonds import bond_maps, single_precision
from xytopo.statistics.neighbours import nearest
from xytopo.validation.decorrelation import Series
from xytopo.validation.diagnoses import Clue, Diagnosis
from xytopo.validation.matching import SIDES
from xytopo.validation.verdict import ENOUGH

#: The samples, and the sites a side, in which a shuffled chain is looked for.
_SAMPLES, _CORNER = 2000, 10
#: A shuffled chain feigns so many standard errors in a slow measure, and more the slower it is.
_FEIGNED = 12


def thinning_notes(series: Sequence[Sequence[Series]]) -> Iterator[str]:
    """On burn-ins, chains and weights."""
    for side, own in zip(SIDES, zip(*series, strict=True), strict=False):
        n, kept = sum(map(len, own)), sum(len(each.kept) for each in own)
        if burn_in := sum(int(each.burn_in.sum()) for each in own):
            yield (
                f"{burn_in:,} of the {side} samples look like a chain's way to equilibrium, and "
                "the test leaves them out. The observables have them: cut the burn-in off."
            )
        if kept < n - burn_in:
            weighted = own[0].log_weights is not None
            yield (
                f"The {n:,} {side} samples are {'weighted' if weighted else 'autocorrelated'}, and "
                f"worth about {sum(each.n_effective for each in own):,.0f} independent ones. "
                f"Tests, scores, images and curves use {kept:,} that "
                f"{'are drawn by their weights' if weighted else 'lie far enough apart'}."
            )


def shuffling(ensembles: Sequence[Spins], series: Sequence[Sequence[Series]]) -> list[Clue]:
    """On a side whose samples have nearer neighbours than the other's, but not next to them."""
    largest = max(series, key=lambda pair: min(len(each.kept) for each in pair))
    distinct = [each.members[_without_rejected_moves(each)] for each in largest]
    n = min(_SAMPLES, *map(len, distinct))
    if n < ENOUGH:
        return []
    real, fake = map(_closeness, ensembles, (samples[:n] for samples in distinct))
    # Neighbours are often each other's nearest, so half as many are independent.
    gap, error = real.mean() - fake.mean(), np.sqrt(2 * (real.var() + fake.var()) / n)
    if not abs(gap) > max(4 * error, 0.1 * real.mean()):
        return []
    side = SIDES[int(gap > 0)]
    text = (
        f"The {side} samples resemble each other more than the others do, though not in their "
        "order. If they are a shuffled Markov chain, that alone can explain the verdict: give "
        "them in order."
    )
    near, far = sorted([real.mean(), fake.mean()])
    return [(_FEIGNED * far / max(near, 1e-3), Diagnosis("repeats", text, side=side))]


def _without_rejected_moves(series: Series) -> np.ndarray:
    return series.kept[np.diff(series.episode[series.kept], prepend=-1) != 0]


def _closeness(spins: Spins, samples: np.ndarray) -> np.ndarray:
    """(n,) squared distances of one corner's bonds to the nearest sample's, over the usual one."""
    y, x = np.argwhere(spins.grid.sites)[0]
    corner = spins.values[samples, y : y + _CORNER, max(0, x - _CORNER // 2) : x + _CORNER]
    patch = Spins(corner, spins.symmetry, (False, False))
    cos, sin = bond_maps(single_precision(patch), patch.grid)
    bonds = np.concatenate([cos, *sin]).swapaxes(0, 1).reshape(len(samples), -1)
    return nearest(bonds)[1] / (2 * bonds.var(axis=0).sum() or 1)
