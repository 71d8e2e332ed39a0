import numpy as np
import pytest

import xytopo as xt
from xytopo.core.lattice import Lattice
from xytopo.measures import filters
from xytopo.measures.maps import batch_maps
from xytopo.physics.frames import moved_onto

GRIDS = [
    Lattice((8, 8)),
    Lattice((9, 12), (False, True)),
    Lattice((6, 6), valid=~np.eye(6, dtype=bool)),
]


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("kind", [filters.Patches, filters.Lines, filters.Seams, filters.Cells])
def test_each_column_is_the_mean_over_its_place(kind, grid):
    maps, filter = np.random.default_rng(0).normal(size=(*grid.shape, 2)), kind(grid)
    for column, means in enumerate(filter(maps)):
        place = filter.place(column)
        y, x = np.nonzero(place.sites)
        wraps = kind is filters.Patches and grid.shape[0] % 2 and {0, grid.shape[0] - 1} <= set(y)
        assert wraps or means == pytest.approx(maps[y, x].mean(axis=0), abs=1e-6), place.text


@pytest.mark.parametrize("kind", [filters.Waves, filters.Bumps])
def test_a_place_excites_its_own_column_most(kind):
    filter = kind(Lattice((16, 24)))
    for column in (27, 40, 75):
        response = filter(filter.place(column).sites[..., None] - 0.5)[:, 0]
        assert response[column] == pytest.approx(response.max())


def test_batch_maps_are_means_of_the_bonds():
    angles = np.random.default_rng(0).normal(size=(1000, 9, 12))
    maps = batch_maps(xt.Spins(angles), np.arange(1000)[::-1], 7, False, workers=2)["bond_maps"]
    bonds = (np.roll(angles, -1, 2) - angles)[::-1][:994].reshape(142, 7, 9, 12)
    for channel, function in ((1, np.cos), (4, np.sin)):
        expected = function(bonds).mean(axis=1)
        expected -= expected.mean(axis=(1, 2), keepdims=True)
        assert np.abs(maps[channel] - np.moveaxis(expected, 0, -1)).max() < 1e-5


@pytest.mark.parametrize("grid", GRIDS[:2])
def test_samples_are_moved_back_onto_their_pattern(grid):
    angles = np.random.default_rng(0).uniform(0, 7, (1, *grid.shape))
    moves = [sign * np.roll(turn(angles), 3, 2) for turn in grid.point_group for sign in (1, -1)]
    spins = xt.Spins(np.concatenate(moves), periodic=grid.periodic)
    charges = xt.winding_numbers(spins)
    moved = moved_onto(spins.replace(defects=charges), charges, charges[[0] * len(charges)])
    assert (moved.angles == spins.angles[0]).all()
    assert (moved.defects == charges[0]).all()
