"""One sweep of the fast sampler: which moves it makes, and the kernel that runs them."""

import math
from functools import lru_cache

import numpy as np

from xytopo.core.jit import kernel
from xytopo.core.simd import aligned_zeros, load, spliced, store
from xytopo_gan.simulation import lanes
from xytopo_gan.simulation.clusters import Words, flip_clusters
from xytopo_gan.simulation.groups import Groups
from xytopo_gan.simulation.lanes import TICK as TICK
from xytopo_gan.simulation.lanes import WIDTH, get, put, random_below
from xytopo_gan.simulation.levels import Hierarchy, coarsen, levels_of, turn_blocks
from xytopo_gan.simulation.local import relax, walk
from xytopo_gan.simulation.twists import twist, twists_matter

#: Chains that a pilot run compares: two vectors.
LANES = 2 * WIDTH

#: A kind of move, the level that it acts on, and how many passes or seeds it takes.
Step = tuple[int, int, int]
_WALK, _RELAX, _COARSEN, _TURN_BLOCKS, _FLIP, _TWIST = range(6)

#: Clusters pay between these temperatures. Below are no vortices, and above no large clusters.
_CLUSTERS_FROM, _CLUSTERS_UP_TO = 0.6, 1.5
_TRANSITION = 0.893


class Sweeper:
    """The working memory for sixteen chains on one lattice."""

    def __init__(self, shape: tuple[int, ...], groups: Groups, strengths: np.ndarray, wall: float):
        levels = levels_of(shape)
        self._state, self._groups = Hierarchy.empty(levels, strengths, wall), groups
        self._words, self._reach = Words.empty(*shape), aligned_zeros((WIDTH,), np.float32)
        # A level's last two columns hold the shift of its blocks.
        self._levels = np.array([(*level, 0, 0) for level in levels])

    def record(
        self,
        start: np.ndarray,
        records: np.ndarray,
        first: int,
        spacing: int,
        steps: np.ndarray,
        temperature: np.ndarray,
        reach: np.ndarray,
        seeds: np.ndarray,
    ) -> None:
        """Fill (time, N, chains) ``records`` of ticks, ``spacing`` sweeps apart, after ``start``.

        Only the chains from ``first`` up to ``first + 16`` are read and written. The last three
        arrays are theirs alone, and ``seeds`` are (4, 16) random int32.
        """
        state = self._state
        state.beta[:], state.noise[:], self._reach[:] = 1 / temperature, seeds, reach
        tables = self._levels, steps, self._groups, self._reach, self._words
        _record(start, records, first, spacing, state, *tables)


@lru_cache(maxsize=64)
def sweep_steps(shape: tuple[int, int], free: bool, temperature: float) -> np.ndarray:
    """(steps, 3) the moves of one sweep."""
    steps = [(_WALK, 0, 0), *_w_cycle(0, len(levels_of(shape)) - 1)]
    if free and _CLUSTERS_FROM < temperature < _CLUSTERS_UP_TO:
        steps.append((_FLIP, 0, _cluster_seeds(shape[0] * shape[1], temperature)))
    return np.concatenate([steps, twist_steps(shape, free, temperature)])


def twist_steps(shape: tuple[int, int], free: bool, temperature: float) -> np.ndarray:
    """(1, 3) a twist where one is called for, or else (0, 3)."""
    return np.array([(_TWIST, 0, 0)])[: int(free and twists_matter(shape, temperature))]


def _w_cycle(depth: int, deepest: int) -> list[Step]:
    """Rigid blocks are twice too stiff, so each level visits the next twice."""
    if depth == deepest:
        return [(_RELAX, depth, 2)]
    visits = 2 * _w_cycle(depth + 1, deepest)
    return [(_RELAX, depth, 1), (_COARSEN, depth, 0), *visits, (_TURN_BLOCKS, depth, 0)]


def _cluster_seeds(sites: int, temperature: float) -> int:
    """About one for each large cluster, whose size follows Kosterlitz's law for χ."""
    distance = max(temperature - _TRANSITION, 1e-3)
    return 6 + int(sites * 5 * math.exp(-3 / math.sqrt(distance)))


@kernel(_nrt=False)
def _record(
    start: np.ndarray,
    records: np.ndarray,
    first: int,
    spacing: int,
    state: Hierarchy,
    levels: np.ndarray,
    steps: np.ndarray,
    groups: Groups,
    reach: np.ndarray,
    words: Words,
) -> None:
    sites, chains = start.shape
    for time in range(len(records)):
        for site in range(sites):
            ticks = load(start, site * chains + first)
            put(state.spins, site, lanes.unit(lanes.radians(ticks)))
            if state.wall < np.inf:
                store(state.ticks, site * WIDTH, ticks)
        for _ in range(spacing):
            for row in range(len(steps)):
                step = steps[row, 0], steps[row, 1], steps[row, 2]
                _move(step, state, levels, groups, reach, words)
        start = records[time]
        for site in range(sites):
            if state.wall < np.inf:
                ticks = load(state.ticks, site * WIDTH)
            else:
                ticks = lanes.to_ticks(lanes.angle_of(get(state.spins, site)))
            store(start, site * chains + first, ticks)


@spliced
def _move(
    step: Step,
    state: Hierarchy,
    levels: np.ndarray,
    groups: Groups,
    reach: np.ndarray,
    words: Words,
) -> None:
    kind, depth, count = step
    level = levels[depth, 0], levels[depth, 1], levels[depth, 2]
    if kind == _WALK:
        walk(state, groups, reach)
    elif kind == _TWIST:
        twist(state, level[1], level[2])
    elif kind == _RELAX:
        # A fixed number of passes would bring some spin waves back to where they began.
        relax(state, level, 1 + random_below(state.noise, 2 * count - 1))
    elif kind == _FLIP:
        flip_clusters(state.spins, level[1], level[2], count, state.beta, state.noise, words)
    else:
        coarse = levels[depth + 1, 0], levels[depth + 1, 1], levels[depth + 1, 2]
        if kind == _COARSEN:
            levels[depth, 3] = random_below(state.noise, level[1])
            levels[depth, 4] = random_below(state.noise, level[2])
            coarsen(state, level, coarse, (levels[depth, 3], levels[depth, 4]))
        else:
            turn_blocks(state, level, coarse, (levels[depth, 3], levels[depth, 4]))
