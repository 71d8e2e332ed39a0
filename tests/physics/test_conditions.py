import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import xytopo as xt
from xytopo.physics.conditions import split_conditions


def pair(dy, dx, shape=(16, 16)):
    pattern = np.zeros(shape, np.int8)
    pattern[0, 0], pattern[dy, dx] = 1, -1
    return pattern


def labelled(patterns, copies=10):
    defects = np.repeat(patterns, copies, axis=0)
    return xt.Spins(np.zeros(defects.shape), defects=defects)


def labels(*ensembles):
    return [group.condition.label for group in split_conditions(*ensembles)]


def test_pairs_at_one_distance_can_be_two_conditions():
    spins = labelled([pair(0, 5), pair(3, 4), pair(-4, 3), pair(11, 0), 0 * pair(0, 1)])
    assert labels(spins)[0] == "vortex-free"
    assert sorted(labels(spins)[1:]) == ["pair (0, 5)", "pair (3, 4)"]
    assert xt.observables(spins)["pair_distance"].tolist() == [0, 5, 5]


def test_a_rectangle_has_no_quarter_turn():
    spins = labelled([pair(0, 2, (6, 8)), pair(2, 0, (6, 8)), pair(4, 0, (6, 8))])
    assert sorted(labels(spins)) == ["pair (0, 2)", "pair (2, 0)"]


def test_an_open_lattice_has_mirrors_but_no_translations():
    corner = pair(0, 1, (5, 5))
    defects = np.repeat([corner, corner[::-1], np.roll(corner, 2, axis=0)], 10, axis=0)
    spins = xt.Spins(np.zeros((30, 6, 6)), periodic=(False, False), defects=defects)
    assert sorted(len(group.members[0]) for group in split_conditions(spins)) == [10, 20]
    assert labels(spins) == ["pair (0, 1) #1", "pair (0, 1) #2"]


def test_rare_patterns_are_pooled_and_get_no_variances():
    spins = labelled([pair(0, 5), pair(3, 4)], copies=3)
    assert labels(spins) == ["2 defects, d = 5 (pooled)"]
    assert "specific_heat" not in xt.observables(spins, temperature=0.5)


def test_two_ensembles_are_split_together():
    real = xt.Spins(np.zeros((3, 4, 4)), temperature=np.array([0.8, 0.5, 0.8]))
    fake = xt.Spins(np.zeros((2, 4, 4)), temperature=np.float32([0.9, 0.8]).astype(float))
    members = [[m.tolist() for m in group.members] for group in split_conditions(real, fake)]
    assert members == [[[1], []], [[0, 2], [1]], [[], [0]]]
    assert labels(real, fake) == ["T = 0.5", "T = 0.8", "T = 0.9"]


def smallest_image(pattern):
    turned = [np.rot90(p, k) for p in (pattern, pattern.T, -pattern, -pattern.T) for k in range(4)]
    shifts = itertools.product(range(4), repeat=2)
    return min(np.roll(p, shift, (0, 1)).tobytes() for shift in shifts for p in turned)


@given(st.integers(0, 1000))
def test_patterns_share_a_condition_exactly_if_a_symmetry_links_them(seed):
    rng = np.random.default_rng(seed)
    charges = np.int8([1, 1, -1, -1] + [0] * 12)
    patterns = [rng.permutation(charges).reshape(4, 4) for _ in range(5)]
    patterns += [-np.roll(np.rot90(p.T, seed), (1, seed), (0, 1)) for p in patterns[:2]]
    groups = split_conditions(labelled(patterns))
    images = [{smallest_image(patterns[i]) for i in set(g.members[0] // 10)} for g in groups]
    assert all(len(found) == 1 for found in images)
    assert len(set.union(*images)) == len(groups)


def test_no_two_conditions_have_one_label():
    rng = np.random.default_rng(0)
    patterns = rng.permuted(np.tile([1, 1, -1, -1] + [0] * 252, (300, 1)), axis=1)
    spins = xt.as_spins(np.zeros((300, 16, 16)), defects=patterns)
    assert xt.observables(spins)["condition"].is_unique
