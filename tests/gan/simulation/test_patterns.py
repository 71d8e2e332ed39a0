import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xytopo as xt
import xytopo_gan as xg
from tests.gan.simulation import naive
from xytopo_gan.simulation.bonds import WALL, branch_cuts, continuum_state

SHAPES = st.tuples(st.integers(3, 7), st.integers(3, 7))


def test_a_pair_is_placed_as_asked_and_wraps():
    defects = xg.vortex_pair((5, 8), offset=(-2, 3), position=(1, 6))
    assert defects.dtype == np.int8
    assert (defects[1, 6], defects[4, 1], np.abs(defects).sum()) == (1, -1, 2)


@given(st.integers(0, 10**6))
def test_random_pairs_keep_within_their_distance(seed):
    defects = xg.random_pairs((9, 12), 1, max_distance=2.5, seed=seed)
    steps = np.abs(np.subtract(*np.argwhere(defects)))
    assert 1 <= np.hypot(*np.minimum(steps, (9, 12) - steps)) <= 2.5
    assert np.array_equal(defects, xg.random_pairs((9, 12), 1, max_distance=2.5, seed=seed))


def test_a_state_is_found_exactly_where_linear_programming_finds_one():
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(150):
        shape = rng.integers(3, 8, size=2)
        charges = np.repeat([1, -1], rng.integers(1, shape.prod() // 3))
        defects = rng.permutation(np.r_[charges, [0] * (shape.prod() - len(charges))])
        defects = defects.reshape(shape)
        sector = tuple(xg.sectors(defects)[0] + rng.integers(2, size=2) * rng.integers(2))
        outcomes.append(naive.least_largest_bond(defects, sector) < WALL)
        if outcomes[-1]:
            angles = continuum_state(branch_cuts(defects, sector))
            assert np.array_equal(naive.charges(angles), defects)
            assert tuple(naive.sector(angles)) == sector
        else:
            with pytest.raises(xt.InputError, match="no state"):
                continuum_state(branch_cuts(defects, sector))
    assert 30 < sum(outcomes) < 120


@given(SHAPES, st.integers(0, 10**6))
def test_the_default_sectors_have_at_most_half_a_turn(shape, seed):
    defects = xg.random_pairs(shape, 1, seed=seed)
    for sector in xg.sectors(defects):
        up, right = naive.bonds(continuum_state(branch_cuts(defects, sector)))
        assert max(abs(up.sum(axis=0).mean()), abs(right.sum(axis=1).mean())) < np.pi + 1e-9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: xg.vortex_pair(8, (8, 0)), "one plaquette"),
        (lambda: xg.vortex_pair(8, (0.5, 1)), "whole numbers"),
        (lambda: xg.vortex_pair(8, 3), "whole numbers"),
        (lambda: xg.random_pairs(4, 9), "no room"),
        (lambda: xg.random_pairs(8, -1), "0 or more"),
        (lambda: xg.random_pairs(8, 1, max_distance=0.5), "1 or more"),
        (lambda: xg.random_pairs(8, 1, max_distance="far"), "1 or more"),
        (lambda: xg.sectors(np.zeros((2, 4, 4))), "one .H, W. pattern"),
        (lambda: xg.sectors(2 * xg.vortex_pair(8, (0, 3))), "-1, 0 or 1"),
        (lambda: xg.sectors(np.full((4, 4), np.nan)), "-1, 0 or 1"),
        (lambda: xg.sectors("pair"), "array"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(xt.InputError, match=message):
        call()
