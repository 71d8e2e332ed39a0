"""Treating two ensembles alike when one was rounded for storage.

Rounded angles give bonds that lie on a grid, which the curves see at once. A little noise on both
sides wipes the grid out, and the side that was rounded less gets as much more as it lacks.
"""

from collections.abc import Sequence

import numpy as np

from xytopo.core.spins import Spins
from xytopo.validation.repeats import is_discrete

#: In radians. Finer steps do not show, and coarser ones are physics: a clock model.
FINEST_STEP, COARSEST_STEP = 1e-3, 0.05
#: The noise, in steps. It leaves under a thousandth of the grid's trace in the bonds.
_NOISE = 0.6
_BONDS = 2**18
_MOST_STATES = 16


def treated_alike(ensembles: Sequence[Spins]) -> tuple[list[Spins], str]:
    """The ensembles as the test should see them, and a note. Usually they are the same ones."""
    if all(map(is_discrete, ensembles)):
        return list(map(_on_clock, ensembles)), ""
    steps = np.array(list(map(rounding_step, ensembles)))
    step = steps.max()
    if not FINEST_STEP <= step < COARSEST_STEP or steps.min() > 0.97 * step:
        return list(ensembles), ""
    widths = np.sqrt((_NOISE * step) ** 2 + (step**2 - steps**2) / 12)
    note = (
        f"The {('real', 'generated')[steps.argmax()]} samples are rounded to steps of about "
        f"{step:.2g} rad. So that this counts as no difference, the test, the images and the "
        f"curves see both sides with noise of {widths.max():.2g} rad."
    )
    return list(map(with_noise, ensembles, widths, (1, 2))), note


def rounding_step(spins: Spins) -> float:
    """The step, in radians, to which the spins were rounded; 0 if they show none.

    Two neighbours are exactly equal about as often as they would lie within half a step.

    >>> angles = np.random.default_rng(0).normal(size=(500, 16, 16))
    >>> [round(rounding_step(Spins(each)), 3) for each in (angles, angles.round(2))]
    [0.0, 0.01]
    """
    count = min(len(spins), max(1, _BONDS // spins.n_sites))
    values = spins.values[np.linspace(0, len(spins) - 1, count).astype(int), : _BONDS // 256]
    present = spins.grid.bonds[1, : values.shape[1], :-1]
    bonds = np.abs(np.diff(values, axis=2)[:, present])
    bonds = bonds if spins.planar else np.linalg.norm(bonds, axis=2)
    ties = np.count_nonzero(bonds < 1e-9, axis=1)
    usual = ties <= 5 * np.median(ties) + 5  # a frozen sample is an outlier, and no rounding
    bonds, tied = bonds[usual].ravel(), int(ties[usual].sum())
    if tied < 20:
        return 0.0
    if 2 * tied > len(bonds):
        return float(bonds.min(initial=np.pi, where=bonds >= 1e-9))
    near = min(8 * tied, len(bonds) - 1)
    shortest = np.sort(np.partition(bonds, near)[: near + 1])
    lengths, counts = np.unique(shortest[tied:].round(5), return_counts=True)
    first = np.argmax(counts > 0.5 * counts.max())
    if spins.planar and counts[first] > 0.9 * counts[lengths < 1.5 * lengths[first]].sum():
        return float(lengths[first])  # an even grid
    within = tied / np.searchsorted(shortest, 0.999 * shortest[-1])
    return float(shortest[-1] * (2 * within if spins.planar else np.sqrt(np.pi * within)))


def with_noise(spins: Spins, width: float, seed: int | list[int]) -> Spins:
    """The spins, each turned at random by about ``width`` radians."""
    # A plain small seed may be the one that made the samples.
    rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(0x5707, *np.ravel(seed))))
    values = rng.normal(0, width, spins.values.shape)
    values += spins.values
    if not spins.planar:
        values /= np.linalg.norm(values, axis=-1, keepdims=True)
    return spins.replace(values=values)


def _on_clock(spins: Spins) -> Spins:
    """The exact states of a clock model, if these are such states rounded."""
    if spins.planar:
        some = np.unique(spins.values[:: max(1, len(spins) // 16)][:, spins.grid.sites][:, :4096])
        for step in spins.space.period / np.arange(2, _MOST_STATES + 1):
            error = np.abs(some - step * np.rint(some / step)).max()
            if error < COARSEST_STEP / 2:
                exact = step * np.rint(spins.values / step) if error > 1e-9 else spins.values
                fits = error > 1e-9 and np.abs(exact - spins.values).max() < COARSEST_STEP / 2
                return spins.replace(values=exact) if fits else spins
    return spins
