import gudhi
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import ndimage

import xytopo as xt
from tests.geometry import naive
from xytopo.geometry import distance_table, searches
from xytopo.geometry.curves import CAPTIONS, COUNT_NAMES, NAMES


@st.composite
def lattices(draw):
    """One small configuration of any kind of spin, boundary and mask."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    periodic = draw(st.tuples(st.booleans(), st.booleans()))
    shape = tuple(draw(st.integers(3 if wraps else 1, 7)) for wraps in periodic)
    kind = draw(st.sampled_from(["polar", "nematic", "clock", "vectors"]))
    values = rng.normal(scale=draw(st.sampled_from([0.5, 2.0])), size=(1, *shape))
    if kind == "clock":
        values = np.round(values) * np.pi / 2
    if kind == "vectors":
        values = rng.normal(loc=0.7, size=(1, *shape, 3))
        values /= np.linalg.norm(values, axis=-1, keepdims=True)
    valid = rng.random(shape) < 0.85 if draw(st.booleans()) else None
    symmetry = "nematic" if kind == "nematic" else "polar"
    assume(valid is None or valid.any())
    return xt.Spins(values, symmetry=symmetry, periodic=periodic, valid=valid)


def thermal(n, height, width):
    return np.random.default_rng(0).normal(scale=0.6, size=(n, height, width))


def assert_same(curves, expected):
    for name in expected:
        assert_array_equal(curves[name], expected[name], err_msg=name)


@given(lattices(), st.sampled_from(["corners", "edges"]), st.booleans())
def test_curves_equal_their_definitions(spins, plaquette, isolated_vertices):
    curves = xt.descriptors(spins, 12, plaquette=plaquette, isolated_vertices=isolated_vertices)
    expected = naive.curves(spins, curves.thresholds + 1e-9, plaquette, isolated_vertices)
    assert_same(curves, {name: [curve] for name, curve in expected.items()})


@given(lattices())
def test_betti_numbers_equal_gudhis(spins):
    cells, (height, width) = xt.filtration(spins), spins.lattice
    grid = np.empty((2 * height, 2 * width))
    grid[::2, ::2], grid[1::2, 1::2] = np.where(cells.sites, 0, np.inf), cells.plaquette_values[0]
    grid[1::2, ::2], grid[::2, 1::2] = cells.edge_values[0]
    grid = np.pad(
        grid, [(0, 0 if wraps else 2) for wraps in spins.periodic], constant_values=np.inf
    )
    oracle = gudhi.PeriodicCubicalComplex(vertices=grid, periodic_dimensions=[True, True])
    bars = oracle.persistence()
    curves = xt.descriptors(spins, 24)
    betti = np.zeros((3, 24), int)
    for dim, (birth, death) in bars:
        betti[dim] += (birth <= curves.thresholds) & (curves.thresholds < death)
    assert_same(curves, {"betti0": [betti[0]], "betti1": [betti[1]]})
    assert_array_equal(curves["euler_complex"][0], betti[0] - betti[1] + betti[2])


def test_plaquette_clusters_equal_scipys_labels():
    cells = xt.filtration(xt.Spins(thermal(1, 70, 90), periodic=(False, False)))
    curves = xt.descriptors(cells, 40, names="plaquette_clusters")
    expected = [ndimage.label(cells.plaquette_values[0] <= value)[1] for value in curves.thresholds]
    assert_array_equal(curves["plaquette_clusters"][0], expected)


@pytest.mark.parametrize(
    ("periodic", "expected"),
    [
        (
            (True, True),
            {"diameter": 4, "radius": 4, "betti1": 2, "euler_plaquettes": 0, "perimeter": 0},
        ),
        (
            (True, False),
            {"diameter": 5, "radius": 4, "betti1": 1, "euler_plaquettes": 0, "perimeter": 8},
        ),
        (
            (False, False),
            {"diameter": 6, "radius": 4, "betti1": 0, "euler_plaquettes": 1, "perimeter": 12},
        ),
    ],
)
def test_a_constant_field_is_full_from_the_start(periodic, expected):
    assert_same(xt.descriptors(xt.Spins(np.zeros((1, 4, 4)), periodic=periodic)), expected)


def test_a_vortex_is_a_loop_from_its_edges_until_its_plaquette():
    vortex = xt.Spins(np.pi / 2 * np.array([[[0, 1], [3, 2]]]), periodic=(False, False))
    curves = xt.descriptors(vortex, [1.5, np.pi / 2, 3.1, np.pi])
    assert_same(curves, {"betti1": [[0, 1, 1, 0]], "diameter": [[0, 2, 2, 2]]})


def test_thresholds_may_be_uneven_unsorted_repeated_and_out_of_range():
    spins = xt.Spins(thermal(1, 5, 6), periodic=(True, False))
    thresholds = [0.9, np.inf, 0.01, 0.9, 0.02, 7.0, 0.0, 0.4, -1.0]
    curves = xt.descriptors(spins, thresholds)
    assert_array_equal(curves.thresholds, thresholds)
    for name, expected in naive.curves(spins, thresholds[:-1]).items():
        assert_array_equal(curves[name][0], [*expected, 0], err_msg=name)


def test_an_edge_is_present_at_its_own_value_and_not_before():
    cells = xt.filtration(thermal(1, 6, 6))
    values = np.sort(cells.edge_values.ravel())
    for thresholds, fewer in [(values, 0), (np.nextafter(values, 0), 1)]:
        curves = xt.descriptors(cells, thresholds)
        edges = 36 + curves["area"] - curves["euler_complex"]
        assert_array_equal(edges[0], np.arange(1, 73) - fewer)


@pytest.mark.parametrize("shape", [(4, 5), (27, 31)])
def test_transposing_changes_nothing(shape):
    angles = thermal(3, *shape)
    assert_same(xt.descriptors(angles.swapaxes(1, 2)), xt.descriptors(angles))


def test_chunks_workers_and_a_filtration_change_nothing():
    angles = thermal(300, 16, 16)
    curves = xt.descriptors(angles, workers=1)
    assert_same(xt.descriptors(xt.filtration(angles), workers=4), curves)
    assert_same(xt.descriptors(angles[-1]), {name: curves[name][-1:] for name in NAMES})


def test_each_curve_alone_equals_itself_among_all():
    angles = thermal(2, 6, 6)
    together = xt.descriptors(angles)
    assert together.names == tuple(CAPTIONS)
    for name in NAMES:
        alone = xt.descriptors(angles, names=name)
        assert alone.names == (name,)
        assert_same(together, alone)


@pytest.mark.parametrize("side", [8, 40])
def test_the_nine_counts_search_no_paths(side, monkeypatch):
    monkeypatch.delattr(distance_table, "summed_extents")
    monkeypatch.delattr(searches, "summed_extents")
    assert xt.descriptors(thermal(1, side, side), names=COUNT_NAMES).names == COUNT_NAMES


def test_the_frame_has_a_row_for_each_sample_and_threshold():
    curves = xt.descriptors(thermal(4, 5, 5), 7, names=["radius", "area"])
    frame = curves.to_frame()
    assert list(frame) == ["sample", "threshold", "radius", "area"]
    table = frame.pivot(index="sample", columns="threshold", values="radius")
    assert_array_equal(table, curves["radius"])
    assert repr(curves) == "Curves(4 × 7 thresholds: radius, area)"
    with pytest.raises(KeyError, match="only radius, area"):
        curves["diameter"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"thresholds": 1}, "a count from 2"),
        ({"thresholds": 10**12}, "a count from 2"),
        ({"thresholds": 0.5}, "not the single value 0.5"),
        ({"thresholds": []}, r"shape \(0,\)"),
        ({"thresholds": [[0.1, 0.2]]}, r"shape \(1, 2\)"),
        ({"thresholds": [0.1, np.nan]}, "NaN"),
        ({"thresholds": "many"}, "list of radians"),
        ({"names": ["area", "girth"]}, "no curve 'girth': choose from area"),
        ({"names": 3}, "no curve 3"),
        ({"names": []}, "names is empty"),
        ({"plaquette": "sides"}, '"corners" or "edges"'),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(xt.InputError, match=message):
        xt.descriptors(thermal(1, 4, 4), **arguments)
