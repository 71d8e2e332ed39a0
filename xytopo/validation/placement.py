"""Samples of one condition whose defect patterns lie in different places."""

from collections.abc import Sequence

import numpy as np

from xytopo.core.spins import Spins
from xytopo.physics.conditions import Group
from xytopo.physics.defects import winding_numbers
from xytopo.physics.frames import moved_onto

#: Standard errors by which two sides' mean patterns differ if they are placed by different rules.
_CRITICAL = 4.0


def placed_alike(real: Spins, fake: Spins, groups: Sequence[Group]) -> Spins:
    """The real samples, moved so that their defects lie as the generated ones' do, if they do not.

    The generated ones stay, since their faults may be tied to the lattice.
    """
    placed = real
    for group in filter(has_pattern, groups):
        ours, theirs = group.members
        charges, targets = patterns(real, ours), patterns(fake, theirs)
        if real.planar and _lie_differently(charges, targets):
            turns = np.random.default_rng(0).permutation(len(ours)) % len(theirs)
            moved = moved_onto(real[ours], charges, targets[turns])
            if placed is real:
                defects = None if real.defects is None else real.defects.copy()
                placed = real.replace(values=real.values.copy(), defects=defects)
            placed.values[ours] = moved.values
            if placed.defects is not None:
                placed.defects[ours] = moved.defects
    return placed


def in_one_frame(sides: Sequence[Spins]) -> tuple[list[Spins], np.ndarray]:
    """The samples of one condition with their defects all in one place, and that pattern.

    The list is empty if they lie so already.
    """
    charges = [patterns(side, np.arange(len(side))) for side in sides]
    pattern = next(c[0] for c, side in zip(charges, sides, strict=True) if side.defects is not None)
    if not sides[0].planar or all((each == pattern).all() for each in charges):
        return [], pattern
    targets = (np.broadcast_to(pattern, each.shape) for each in charges)
    return list(map(moved_onto, sides, charges, targets)), pattern


def has_pattern(group: Group) -> bool:
    """Whether all samples of a condition have the same defects, up to symmetry."""
    return bool(group.condition.n_defects) and not group.condition.pooled


def patterns(spins: Spins, samples: np.ndarray) -> np.ndarray:
    """The target defects of these samples, or else those that they have."""
    if spins.defects is None:
        return winding_numbers(spins[samples], workers=1)
    return np.asarray(spins.labels["defects"][samples])


def _lie_differently(ours: np.ndarray, theirs: np.ndarray) -> bool:
    shift = ours.mean(axis=0) - theirs.mean(axis=0)
    if any((side == side[0]).all() for side in (ours, theirs)):
        return bool(shift.any())
    variance = np.concatenate([ours, theirs]).var(axis=0) * (1 / len(ours) + 1 / len(theirs))
    return bool((shift**2 > _CRITICAL**2 * variance).any())
