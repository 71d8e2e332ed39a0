from collections import Counter

import numpy as np
import pytest

import xytopo as xt
from xytopo import plot
from xytopo.plot.outlines import outline

pytestmark = pytest.mark.filterwarnings("error")

VORTEX = xt.Spins(np.pi / 2 * np.array([[[0.0, 1], [3, 2]]]), periodic=(False, False))


def field(seed, periodic=(True, True), masked=False, states=None):
    rng = np.random.default_rng(seed)
    angles = rng.normal(size=(1, 7, 9))
    if states:
        angles = np.round(angles * states / (2 * np.pi)) * 2 * np.pi / states
    return xt.Spins(angles, periodic=periodic, valid=rng.random((7, 9)) > 0.05 if masked else None)


def midpoints(line):
    """Of the edges in a broken line, as (x, y)."""
    return {tuple(each) for each in line.get_xydata().reshape(-1, 3, 2)[:, :2].mean(axis=1)}


@pytest.mark.parametrize("periodic", [(True, True), (False, True), (False, False)])
@pytest.mark.parametrize("threshold", [-1, 0.9, 1.6, np.inf])
def test_the_complex_has_the_cells_that_the_curves_count(ax, periodic, threshold):
    spins = field(0, periodic, masked=True)
    plot.cubical_complex(spins, threshold, defects=False, ax=ax)
    curves = xt.descriptors(spins, [threshold], ["area", "euler_complex"], workers=1)
    plaquettes = np.count_nonzero(ax.images[0].get_array()[1:, 1:, 3])
    edges = sum(min(point) >= 0 for point in midpoints(ax.lines[0]))
    assert plaquettes == curves["area"].item()
    assert len(ax.lines[1].get_xdata()) - edges + plaquettes == curves["euler_complex"].item()


def test_an_edge_that_wraps_around_shows_at_both_sides(ax):
    angles = np.arange(9.0).reshape(1, 3, 3) / 3
    angles[0, 1, 2] = angles[0, 1, 0]
    plot.cubical_complex(xt.Spins(angles), 0.1, defects=False, ax=ax)
    assert midpoints(ax.lines[0]) == {(2.5, 1), (-0.5, 1)}


def test_the_cycle_of_a_vortex_surrounds_it(ax):
    plot.cycle(xt.persistence(VORTEX, method="elz"), ax=plot.spins(VORTEX, defects=False, ax=ax))
    assert midpoints(ax.lines[0]) == {(0.5, 0), (0.5, 1), (0, 0.5), (1, 0.5)}
    assert ax.lines[1].get_xydata().tolist() == [[0.5, 0.5]]


def test_a_cycle_needs_the_reduction():
    from matplotlib.figure import Figure

    with pytest.raises(xt.InputError, match="elz"):
        plot.cycle(xt.persistence(VORTEX), ax=Figure().subplots())


@pytest.mark.parametrize("periodic", [(True, True), (True, False), (False, False)])
@pytest.mark.parametrize("masked", [False, True])
def test_outlines_are_the_cycles_of_the_reduction(periodic, masked):
    for seed in range(5):
        cells = xt.filtration(field(seed, periodic, masked))
        diagram = xt.persistence(cells, method="elz")[0]
        finite = np.flatnonzero(np.isfinite(diagram[1][:, 1]))
        assert len(finite) > 3
        for bar in finite:
            ours = outline(cells.edge_values[0], diagram[1][bar, 0], diagram.destructors(1)[bar])
            assert sorted(ours.tolist()) == sorted(diagram.cycle(bar).tolist())


def test_with_ties_an_outline_is_still_closed_and_born_with_its_bar():
    cells = xt.filtration(field(1, states=6))
    diagram = xt.persistence(cells)[0]
    finite = np.isfinite(diagram[1][:, 1])
    assert finite.sum() > 3
    for (birth, _), place in zip(diagram[1][finite], diagram.destructors(1)[finite], strict=True):
        edges = outline(cells.edge_values[0], birth, place)
        degrees = Counter(map(tuple, (edges % cells.lattice).reshape(-1, 2).tolist()))
        assert all(degree % 2 == 0 for degree in degrees.values())
        axes = edges[:, 1, 1] - edges[:, 0, 1]
        assert cells.edge_values[0, axes, *edges[:, 0].T].max() == birth


def test_loops_are_numbered_from_the_longest(ax):
    spins = field(2)
    plot.loops(spins, count=3, ax=ax)
    bars = xt.persistence(spins).to_frame().query("dim == 1 and death < 4")
    longest = bars.nlargest(3, "lifetime")[["destructor_x", "destructor_y"]].to_numpy()
    assert [text.get_text() for text in ax.texts] == ["1", "2", "3"]
    np.testing.assert_array_equal([text.xy for text in ax.texts], longest)


def test_a_constant_open_field_draws_without_loops(ax):
    spins = xt.as_spins(np.ones((4, 5)), periodic=False)
    plot.loops(spins, ax=ax)
    plot.cycle(xt.persistence(spins, method="elz")[0], ax=ax)
    assert not ax.lines
    assert not ax.texts
