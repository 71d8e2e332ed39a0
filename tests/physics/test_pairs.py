import itertools

import numpy as np
import pytest

from tests.physics import naive
from xytopo import Spins
from xytopo.core.lattice import Lattice
from xytopo.physics import pairs


@pytest.mark.parametrize("most_pairs", [0, 0.3, 10**6], ids=["transform", "both", "counting"])
def test_counts_equal_those_of_a_loop_over_pairs(periodic, most_pairs, monkeypatch):
    monkeypatch.setattr(pairs, "_MOST_PAIRS", most_pairs)
    spins = Spins(np.zeros((1, 7, 10)), periodic=periodic)
    rng, shape = np.random.default_rng(0), spins.grid.plaquette_shape
    density = np.array([0, 0.05, 0.7, 0.1])[:, None, None]
    charges = rng.choice([-0.5, 0.5], (4, *shape)) * (rng.random((4, *shape)) < density)
    edges = pairs.pair_ranges(spins.grid)
    expected = np.zeros((4, 2, len(edges) - 1), int)
    for sample, pattern in enumerate(charges):
        for a, b in itertools.combinations(map(tuple, np.argwhere(pattern)), 2):
            slot = np.digitize(naive.squared_distance(spins, a, b) ** 0.5, edges) - 1
            expected[sample, int(pattern[a] != pattern[b]), slot] += 1
    np.testing.assert_array_equal(pairs.pair_counts(charges, spins.grid, edges), expected)


@pytest.mark.parametrize("shape", [(1, 5), (2, 2), (2, 3), (3, 3), (16, 16), (5, 200)])
def test_every_pair_has_a_range_and_every_range_a_pair(shape):
    grid = Lattice(shape, (False, shape[1] > 3))
    full = np.ones((1, *grid.plaquette_shape))
    like = pairs.pair_counts(full, grid, pairs.pair_ranges(grid))[0, 0]
    assert like.all() and len(like) <= 10
    assert like.sum() == full.size * (full.size - 1) // 2
