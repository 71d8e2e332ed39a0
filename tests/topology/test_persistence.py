import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xytopo as xt
from tests.topology import naive

BOUNDARIES = [(True, True), (True, False), (False, True), (False, False)]
METHODS = ["union-find", "elz"]


@st.composite
def ensembles(draw):
    periodic = draw(st.sampled_from(BOUNDARIES))
    shape = tuple(draw(st.integers(3 if wraps else 1, 9)) for wraps in periodic)
    kind, holes = draw(st.sampled_from(naive.KINDS)), draw(st.sampled_from([0, 0, 0.1, 0.5]))
    return naive.random_spins(kind, shape, periodic, holes, seed=draw(st.integers(0, 999)))


def assert_same_bars(first, second):
    for ours, theirs in zip(first.bars, second.bars, strict=True):
        np.testing.assert_array_equal(ours.offsets, theirs.offsets)
        np.testing.assert_array_equal(ours.values, theirs.values)
        np.testing.assert_array_equal(ours.cells, theirs.cells)


def assert_right(spins, plaquette):
    cells = xt.filtration(spins, plaquette)
    diagrams = xt.persistence(spins, plaquette)
    for i, diagram in enumerate(diagrams):
        assert naive.multisets(diagram) == naive.gudhi_bars(cells, i)
    assert_same_bars(diagrams, xt.persistence(cells, method="elz"))


@pytest.mark.parametrize("holes", [0, 0.15])
@pytest.mark.parametrize("periodic", BOUNDARIES)
@pytest.mark.parametrize("kind", naive.KINDS)
def test_both_methods_give_the_same_cells_and_gudhis_bars(kind, periodic, holes):
    for plaquette in ("corners", "edges"):
        assert_right(naive.random_spins(kind, (13, 18), periodic, holes), plaquette)


@settings(max_examples=200)
@given(ensembles(), st.sampled_from(["corners", "edges"]))
def test_any_small_lattice(spins, plaquette):
    assert_right(spins, plaquette)


@pytest.mark.parametrize("kind", ["hot", "clock", "gradient"])
def test_a_large_frame(kind):
    assert_right(naive.random_spins(kind, (90, 70), holes=0.02, n=1), "corners")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("periodic", "hole", "betti"),
    [
        ((True, True), False, [1, 2, 1]),
        ((True, False), False, [1, 1, 0]),
        ((False, False), False, [1, 0, 0]),
        ((True, True), True, [1, 2, 0]),
        ((False, False), True, [1, 1, 0]),
    ],
)
def test_essential_bars_count_the_holes_of_the_lattice(periodic, hole, betti, method):
    valid = np.arange(25).reshape(5, 5) != 12 if hole else None
    spins = replace(naive.random_spins("hot", (5, 5), periodic), valid=valid)
    for diagram in xt.persistence(spins, method=method):
        assert [np.isinf(bars[:, 1]).sum() for bars in diagram] == betti


@given(ensembles())
def test_creators_and_destructors_are_cells_with_the_bars_values(spins):
    grid = naive.doubled_grid(xt.filtration(spins), 1)
    diagram = xt.persistence(spins)[1]
    for dim, bars in enumerate(diagram):
        finite = np.isfinite(bars[:, 1])
        assert np.isnan(diagram.destructors(dim)[~finite]).all()
        for centres, values, cell_dim in [
            (diagram.creators(dim), bars[:, 0], dim),
            (diagram.destructors(dim)[finite], bars[finite, 1], dim + 1),
        ]:
            places = (2 * centres).astype(int)
            assert np.all((places % 2).sum(axis=1) == cell_dim)
            assert len(np.unique(places, axis=0)) == len(places)
            np.testing.assert_array_equal(grid[tuple(places.T)], values)


def rank_mod_2(chains):
    basis = {}
    for chain in chains:
        while chain and max(chain) in basis:
            chain = chain ^ basis[max(chain)]
        if chain:
            basis[max(chain)] = chain
    return len(basis)


@given(ensembles())
def test_a_cycle_is_closed_at_its_birth_and_filled_only_at_its_death(spins):
    grid = naive.doubled_grid(xt.filtration(spins), 0)
    diagram = xt.persistence(spins, method="elz")[0]
    height, width = grid.shape
    boundaries = [
        (grid[y, x], {(y - 1, x), ((y + 1) % height, x), (y, x - 1), (y, (x + 1) % width)})
        for y in range(1, height, 2)
        for x in range(1, width, 2)
    ]
    for bar, (birth, death) in enumerate(diagram[1]):
        ends = diagram.cycle(bar)
        visits = Counter(map(tuple, (ends % spins.lattice).reshape(-1, 2)))
        assert all(count % 2 == 0 for count in visits.values())
        cycle = set(map(tuple, ends.sum(axis=1).tolist()))
        assert tuple(2 * diagram.creators(1)[bar]) in cycle
        assert max(grid[edge] for edge in cycle) == birth
        before = [sides for value, sides in boundaries if value < death]
        assert rank_mod_2([*before, cycle]) > rank_mod_2(before)
        if death < np.inf:
            after = [sides for value, sides in boundaries if value <= death]
            assert rank_mod_2([*after, cycle]) == rank_mod_2(after)


@pytest.mark.parametrize("method", METHODS)
def test_a_vortex_on_one_plaquette(method):
    vortex = xt.Spins(np.pi / 2 * np.array([[[0.0, 1], [3, 2]]]), periodic=(False, False))
    diagram = xt.persistence(vortex, method=method)[0]
    assert diagram[1].tolist() == [[np.pi / 2, np.pi]]
    assert diagram.creators(1).tolist() == [[1, 0.5]]
    assert diagram.destructors(1).tolist() == [[0.5, 0.5]]
    assert len(xt.persistence(vortex, plaquette="edges", method=method)[0][1]) == 0


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_open_field_has_no_loops(method):
    spins = xt.Spins(np.ones((1, 4, 5)), periodic=(False, False))
    diagram = xt.persistence(spins, method=method)[0]
    assert diagram[0].tolist() == [[0, np.inf]]
    assert diagram[1].shape == diagram.creators(1).shape == diagram.destructors(1).shape == (0, 2)


def test_a_field_and_its_transpose_have_the_same_diagrams():
    angles = np.random.default_rng(1).uniform(0, 2 * np.pi, (1, 4, 5))
    ours, transposed = xt.persistence(angles), xt.persistence(angles.transpose(0, 2, 1))
    assert naive.multisets(ours[0]) == naive.multisets(transposed[0])


@pytest.mark.parametrize(
    "form",
    [np.asfortranarray, lambda a: a[:, ::2, ::-1], np.float32, np.float16],
    ids=["fortran", "strided", "float32", "float16"],
)
def test_memory_layout_and_precision_do_not_matter(form):
    angles = form(np.random.default_rng(2).uniform(0, 2 * np.pi, (5, 12, 7)))
    copy = np.array(angles, dtype=np.float64, order="C")
    angles.flags.writeable = False
    assert_same_bars(xt.persistence(angles), xt.persistence(copy))
    np.testing.assert_array_equal(angles, copy)


def test_a_turned_clock_field_has_the_same_bars():
    spins = naive.random_spins("clock", (12, 12))
    turns = np.random.default_rng(3).integers(-3, 4, spins.values.shape)
    turned = replace(spins, values=spins.values + 0.123 + 2 * np.pi * turns)
    assert_same_bars(xt.persistence(spins), xt.persistence(turned))


@pytest.mark.parametrize("method", METHODS)
def test_chunks_workers_and_concurrent_callers_change_nothing(method):
    spins = naive.random_spins("hot", (32, 32), n=150)
    serial = xt.persistence(spins, method=method, workers=1)
    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(lambda w: xt.persistence(spins, method=method, workers=w), [1, 4]):
            assert_same_bars(result, serial)
    alone = xt.persistence(spins[140], method=method)
    assert_same_bars(pickle.loads(pickle.dumps(serial[140:141])), alone)
    if method == "elz":
        np.testing.assert_array_equal(serial[140].cycle(7), alone[0].cycle(7))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "ripser"}, "union-find"),
        ({"plaquette": "max"}, "corners"),
        ({"workers": 0}, "1"),
    ],
)
def test_bad_options_name_the_choices(options, message):
    with pytest.raises(xt.InputError, match=message):
        xt.persistence(naive.random_spins("hot", (4, 4)), **options)


@pytest.mark.parametrize(("shape", "message"), [((8,), "shape"), ((0, 8, 8), "no samples")])
def test_an_array_without_a_configuration_is_refused(shape, message):
    with pytest.raises(xt.InputError, match=message):
        xt.persistence(np.zeros(shape))


@pytest.mark.parametrize("function", [xt.filtration, xt.persistence, xt.descriptors])
def test_a_result_beyond_the_memory_is_refused(function, monkeypatch):
    monkeypatch.setattr("xytopo.core.limits.free_memory", lambda: 0)
    spins = xt.Spins(np.zeros((400_000, 4, 4)))
    with pytest.raises(xt.InputError, match="GB of memory"):
        function(spins)
