import numpy as np
import pytest

import xytopo as xt
from tests.topology import naive


@pytest.mark.parametrize("plaquette", ["corners", "edges"])
@pytest.mark.parametrize("kind", naive.KINDS)
@pytest.mark.parametrize(
    ("periodic", "holes"),
    [((True, True), 0), ((True, False), 0.1), ((False, True), 0), ((False, False), 0.1)],
)
def test_values_equal_the_naive_twin(kind, periodic, holes, plaquette):
    spins = naive.random_spins(kind, (4, 9), periodic, holes)
    cells = xt.filtration(spins, plaquette)
    edges, plaquettes = naive.filtration(spins, plaquette)
    np.testing.assert_allclose(cells.edge_values, edges, rtol=0, atol=1e-13)
    np.testing.assert_allclose(cells.plaquette_values, plaquettes, rtol=0, atol=1e-13)


def test_vectors_in_a_plane_equal_their_angles_even_where_these_are_tiny():
    rng = np.random.default_rng(0)
    angles = rng.normal(size=(1, 300, 250)) * np.logspace(-9, 1, 250)  # more than one band of rows
    vectors = np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=-1)
    flat, solid = (xt.filtration(xt.Spins(v)) for v in (angles, vectors))
    np.testing.assert_allclose(solid.edge_values, flat.edge_values, rtol=0, atol=1e-13)
    np.testing.assert_allclose(solid.plaquette_values, flat.plaquette_values, rtol=0, atol=1e-13)


@pytest.mark.parametrize("states", [2, 3, 5, 6, 8, 12, 256, 360])
def test_equal_distances_on_a_clock_are_equal_floats(states):
    codes = np.random.default_rng(1).integers(-2 * states, 2 * states, (1, 40, 40))
    cells = xt.filtration(xt.Spins(codes * (2 * np.pi / states) + 0.3))
    assert len(np.unique(cells.edge_values)) == states // 2 + 1
    assert set(cells.plaquette_values.flat) <= set(cells.edge_values.flat)


def test_any_finite_angle_gives_values_in_range():
    angles = np.random.default_rng(2).choice([0, 1e17, -1e300, 1.7e308, -1.7e308], (1, 8, 8))
    cells = xt.filtration(xt.Spins(angles))
    assert 0 <= cells.edge_values.min() <= cells.edge_values.max() <= np.pi
    assert np.all(cells.plaquette_values >= cells.edge_values.max(axis=1))
    assert cells.plaquette_values.max() <= np.pi


def test_chunks_and_workers_change_nothing():
    spins = naive.random_spins("hot", (32, 32), holes=0.1, n=150)
    cells, alone = xt.filtration(spins, workers=3), xt.filtration(spins[-1], workers=1)
    assert len(cells) == 150
    np.testing.assert_array_equal(cells[-1].edge_values, alone.edge_values)
    np.testing.assert_array_equal(cells[-1].plaquette_values, alone.plaquette_values)
