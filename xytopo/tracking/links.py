"""From the particles of each frame to tracks.

Charge flows from *sources*, the positive charges of one frame and the negative ones of the next, to
*sinks*, which are the others. A source and a sink in two frames are one particle that has moved.
In the first frame alone they annihilate, and in the second they are created. So every matching of
sources to sinks conserves charge, and we take the one with the least sum of squared distances.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from xytopo.core.jit import kernel
from xytopo.core.lattice import Lattice
from xytopo.core.parallel import Workers, run
from xytopo.tracking.matching import Points, match

if TYPE_CHECKING:
    from scipy.spatial import KDTree

#: A pair that annihilates or is created costs so many times its squared separation. Attraction
#: grows at short range, so it is the closest pair that goes, even if others must then move more.
PAIR_WEIGHT = 1.5
#: A short-lived pair that forms within so many sites of a defect does not end its track.
_FLICKER = 3.0
#: Particles in one task.
_BATCH = 2**14


@dataclass(frozen=True)
class Sightings:
    """The particles of all frames, in the order of the frames.

    Attributes
    ----------
    frame : (m,) int64, ascending from 0
    places : (m, 2) y and x on the lattice
    charge : (m,)
    n_frames : int
    grid : Lattice
    conserved : bool
        False for skyrmions, which can collapse alone.
    """

    frame: np.ndarray
    places: np.ndarray
    charge: np.ndarray
    n_frames: int
    grid: Lattice
    conserved: bool = True

    @cached_property
    def starts(self) -> np.ndarray:
        """(n_frames + 1,) where each frame's sightings begin."""
        return np.searchsorted(self.frame, np.arange(self.n_frames + 1))

    @cached_property
    def spacing(self) -> np.ndarray:
        """(n_frames,) the side of the square that each particle has to itself."""
        return np.sqrt(self.grid.n_sites / np.maximum(np.diff(self.starts), 1))

    def to_edge(self, rows: np.ndarray) -> np.ndarray:
        """The distance of some particles from the nearest open edge or masked site."""
        grid, distance = self.grid, np.full(len(rows), np.inf)
        for axis in np.flatnonzero(np.logical_not(grid.periodic)):
            along = self.places[:, axis][rows]
            distance = np.minimum(distance, np.minimum(along, grid.shape[axis] - 1 - along))
        if grid.valid is not None and not grid.valid.all():
            to_site, _ = self._rim.query(self.places[rows])
            distance = np.minimum(distance, np.maximum(to_site - 1, 0))
        return distance

    @cached_property
    def _rim(self) -> "KDTree":
        """The masked sites that have a valid neighbour."""
        from scipy.spatial import KDTree

        grid = self.grid
        beside = [grid.shifted(grid.sites, axis, step) for axis in (0, 1) for step in (-1, 1)]
        rim = np.argwhere(~grid.sites & np.any(beside, axis=0))
        return KDTree(rim, boxsize=np.multiply(grid.periodic, grid.shape))


class Links(NamedTuple):
    """What becomes of each sighting, and where it has come from.

    Attributes
    ----------
    after, before : (m,) int64
        The sighting that it is matched to between its frame and the next, or the one before, or
        −1. One of the same frame is the other half of a pair that annihilates, or is created.
    particle : (m,) int64
        Numbered from 0, in the order of their first sightings.
    unwrapped : (m, 2)
        The places, continued across periodic edges.
    step : (m,)
        The distance from the same particle's last sighting, or NaN.
    """

    after: np.ndarray
    before: np.ndarray
    particle: np.ndarray
    unwrapped: np.ndarray
    step: np.ndarray


def link(seen: Sightings, workers: Workers = None) -> Links:
    """Match each frame to the next, and follow the particles."""
    after, before, particle, born, twin = np.full((5, len(seen.frame)), -1)
    cuts = np.unique([0, *seen.frame[::_BATCH], seen.n_frames - 1])
    tasks = (_between(seen, first, last) for first, last in pairwise(cuts))
    for rows, late, partners in run(partial(_partners, seen.grid), tasks, workers):
        after[rows[~late]], before[rows[late]] = partners[~late], partners[late]
    links = Links(after, before, particle.copy(), seen.places.copy(), np.full(len(after), np.nan))
    periods = np.multiply(seen.grid.periodic, seen.grid.shape, dtype=float)
    _follow(seen.starts, periods, links, born, twin)
    return links


def _between(seen: Sightings, first: int, last: int) -> tuple[np.ndarray, Points]:
    """The sightings of frames ``first`` to ``last``, as a problem for each step between two."""
    starts = seen.starts
    early, late = np.arange(starts[first], starts[last]), np.arange(*starts[[first + 1, last + 1]])
    rows = np.concatenate([early, late])
    is_late = np.arange(len(rows)) >= len(early)
    problem = seen.frame[rows] - is_late - first
    # A defect leaves by annihilating with its mirror image, of which it pays half.
    alone = PAIR_WEIGHT * (2 * seen.to_edge(rows) + 1) ** 2 / 2
    if seen.conserved:
        source = (seen.charge[rows] > 0) != is_late
    else:
        charges, kind = np.unique(seen.charge[rows], return_inverse=True)
        problem, source = problem * len(charges) + kind, ~is_late
        alone = np.minimum(alone, (seen.spacing[seen.frame[rows]] / 3) ** 2)
    order = np.argsort(problem, kind="stable")
    rows = rows[order]
    y, x = seen.places[:, 0][rows], seen.places[:, 1][rows]
    return rows, Points(y, x, problem[order], source[order], is_late[order], alone[order])


def _partners(grid: Lattice, task: tuple[np.ndarray, Points]) -> tuple[np.ndarray, ...]:
    rows, points = task
    return rows, points.late, np.append(rows, -1)[match(points, grid, PAIR_WEIGHT)]


@kernel(_nrt=False)
def _follow(
    starts: np.ndarray, periods: np.ndarray, links: Links, born: np.ndarray, twin: np.ndarray
) -> None:
    """Number and unwrap the particles. ``twin`` is the sighting of the one created with each."""
    after, before, particle, unwrapped, step = links
    count = 0
    for frame in range(len(starts) - 1):
        start, stop = starts[frame], starts[frame + 1]
        for i in range(start, stop):
            last = before[i]
            if 0 <= last < start:
                particle[i], born[i] = particle[last], born[last]
                if twin[last] >= 0 and after[twin[last]] >= start:
                    twin[i] = after[twin[last]]
                for axis in range(2):
                    unwrapped[i, axis] += _laps(unwrapped, periods, axis, i, last)
                dy, dx = unwrapped[i, 0] - unwrapped[last, 0], unwrapped[i, 1] - unwrapped[last, 1]
                step[i] = np.sqrt(dy * dy + dx * dx)
            else:
                particle[i], born[i], twin[i] = count, frame, last
                count += 1
        for i in range(start, stop):
            if start <= after[i] < stop and born[i] <= born[after[i]]:
                _spare_elder(periods, links, born, twin, i, stop)


@kernel(_nrt=False, no_cpython_wrapper=True)
def _spare_elder(
    periods: np.ndarray, links: Links, born: np.ndarray, twin: np.ndarray, elder: int, stop: int
) -> None:
    """If a defect annihilates with half of a young pair beside it, it goes on as the other half."""
    after, before, _, unwrapped, _ = links
    young = after[elder]
    other = twin[young]
    if other < 0 or other == elder:
        return
    survivor = after[other]
    if born[other] > born[elder] and survivor >= stop:
        square = 0.0
        for axis in range(2):
            laps = _laps(unwrapped, periods, axis, survivor, elder)
            square += (unwrapped[survivor, axis] + laps - unwrapped[elder, axis]) ** 2
        if square <= _FLICKER**2:
            after[elder], before[survivor] = survivor, elder
            after[young], after[other] = other, young
            return
    if twin[elder] >= 0:  # what is left of two pairs is a pair
        twin[twin[elder]], twin[other] = other, twin[elder]


@kernel(_nrt=False, no_cpython_wrapper=True)
def _laps(places: np.ndarray, periods: np.ndarray, axis: int, i: int, j: int) -> float:
    """The whole periods that bring sighting i closest to sighting j."""
    period = periods[axis]
    return period * np.rint((places[j, axis] - places[i, axis]) / period) if period else 0.0
