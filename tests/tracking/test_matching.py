import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from xytopo.core.lattice import Lattice
from xytopo.tracking.matching import Points, match, shortest


def random_points(seed, shape, sizes, alone):
    rng, m = np.random.default_rng(seed), sum(sizes)
    problem = np.repeat(np.arange(len(sizes)), sizes)
    y, x = (rng.random((m, 2)) * shape).T.copy()
    source, late = np.arange(m) % 2 == 0, rng.random(m) < 0.5
    return Points(y, x, problem, source, late, alone * rng.uniform(0.01, 1, m))


def costs(points, grid, a, b):
    steps = np.stack([points.y[a] - points.y[b], points.x[a] - points.x[b]], axis=-1)
    return (shortest(steps, grid) ** 2).sum(-1) * np.where(points.late[a] == points.late[b], 1.5, 1)


@pytest.mark.parametrize("periodic", [(True, True), (False, True), (False, False)])
@pytest.mark.parametrize("seed", range(4))
def test_the_total_cost_is_scipys(periodic, seed):
    grid = Lattice((30, 50), periodic)
    points = random_points(seed, grid.shape, [400, 0, 3, 1, 90], alone=16)
    partner = match(points, grid, weight=1.5)
    sources = np.flatnonzero(points.source & (partner >= 0))
    assert (partner[partner[sources]] == sources).all()
    ours = costs(points, grid, sources, partner[sources]).sum() + points.alone[partner < 0].sum()

    a, b = np.flatnonzero(points.source)[:, None], np.flatnonzero(~points.source)
    change = costs(points, grid, a, b) - points.alone[a] - points.alone[b]
    change = np.minimum(change, 0) * (points.problem[a] == points.problem[b])
    assert ours == pytest.approx(points.alone.sum() + change[linear_sum_assignment(change)].sum())


@pytest.mark.parametrize("reach", [None, 1.5])
def test_points_that_cannot_stay_alone_find_partners_however_far(reach):
    points = random_points(0, (5, 5), [200, 2], alone=np.inf)
    points.x[points.source] += 900
    partner = match(points, Lattice((5, 1000), (False, False)), reach=reach)
    assert (points.source[partner] != points.source).all() and sorted(partner) == list(range(202))
