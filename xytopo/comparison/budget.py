"""The rules that keep `compare` and `analyze` quick and small on large inputs.

They rest on formulas, never on a clock, so that a result is the same on every machine.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.geometry.cost import path_seconds
from xytopo.geometry.curves import NAMES
from xytopo.physics.correlation import Shells

#: The processor time, by `path_seconds`, that diameters and radii may take in one call.
PATH_BUDGET_SECONDS = 15
#: Where that buys fewer samples than this for each ensemble and condition, they are left out.
FEWEST_PATHS = 10
#: Results hold each curve of each condition at this many thresholds at most.
MOST_THRESHOLDS = 4096
#: The correlation function keeps this many exact distances: all, on a torus up to 200 × 200.
EXACT_DISTANCES = 4096


def check_curves(thresholds: int, samples: int) -> None:
    """Refuse curves that are too fine, or too many for the ``samples`` of one condition."""
    if thresholds > MOST_THRESHOLDS:
        raise InputError(
            f"a report takes at most {MOST_THRESHOLDS} thresholds, not {thresholds:,}: "
            "descriptors gives finer curves"
        )
    check_memory(4 * len(NAMES) * thresholds * samples)


def path_samples(
    asked: int | None, sizes: Sequence[int], lattice: tuple[int, int], thresholds: int
) -> tuple[int, list[str]]:
    """How many samples of each ensemble and condition get a diameter and a radius, and notes.

    >>> [path_samples(None, [200, 200], (side, side), 128)[0] for side in (16, 2048)]
    [200, 0]
    """
    paths, reason = asked, "as diameter_samples asks"
    if paths is None:
        affordable = PATH_BUDGET_SECONDS / path_seconds(lattice, thresholds)
        paths = int(affordable if sum(sizes) <= affordable else affordable / len(sizes))
        paths = paths if paths >= FEWEST_PATHS else 0
        reason = (
            f"to stay within about {PATH_BUDGET_SECONDS} s of processor time; "
            "diameter_samples (--diameter-samples) sets their number"
        )
    if paths >= max(sizes):
        return max(sizes), []
    if paths == 0:
        return 0, [f"Diameter and radius are left out, {reason}."]
    return int(paths), [
        f"Diameter and radius use at most {paths:,} evenly spaced sample{'s' * (paths > 1)} of "
        f"each ensemble and condition, {reason}."
    ]


def merge_far_shells(shells: Shells) -> tuple[Shells, list[str]]:
    """Join the distances beyond the exact ones into rings one site wide; and notes."""
    if len(shells.distances) <= EXACT_DISTANCES:
        return shells, []
    begins_ring = np.diff(shells.distances.round(), prepend=-1) > 0
    begins_ring[: EXACT_DISTANCES + 1] = True
    first = np.flatnonzero(begins_ring)
    pairs = np.add.reduceat(shells.pairs, first)
    distances = np.add.reduceat(shells.distances * shells.pairs, first) / pairs
    note = (
        f"Beyond a distance of {distances[EXACT_DISTANCES]:.0f}, the correlation function is "
        "averaged over rings one site wide."
    )
    return replace(shells, distances=distances, pairs=pairs, starts=shells.starts[first]), [note]
