import numpy as np
import pytest

import xytopo as xt
from xytopo import plot
from xytopo.plot import style

pytestmark = pytest.mark.filterwarnings("error")

Y, X = np.mgrid[:6, :9]
PAIR = np.arctan2(Y - 1.5, X - 2.5) - np.arctan2(Y - 3.5, X - 6.5)


def marked(ax, label):
    return next(line.get_xydata().tolist() for line in ax.lines if line.get_label() == label)


def arrows(ax):
    """Each arrow's site and direction, from its tip and the notch opposite."""
    tip, _, notch, _ = (ax.patches[0].get_path().vertices @ [1, 1j]).reshape(-1, 4).T
    return np.round((tip + notch) / 2), np.angle(tip - notch)


def test_defects_are_marked_at_their_cores(ax):
    assert plot.spins(xt.as_spins(PAIR, periodic=False), ax=ax) is ax
    assert marked(ax, "positive charge") == [[2.5, 1.5]]
    assert marked(ax, "negative charge") == [[6.5, 3.5]]
    assert ax.get_xlim() == (-0.5, 8.5)
    assert ax.get_ylim() == (-0.5, 5.5)


def test_arrows_point_along_the_spins_of_the_chosen_sample(ax):
    plot.spins(xt.as_spins([0 * PAIR, PAIR], periodic=False), 1, ax=ax)
    sites, angles = arrows(ax)
    expected = PAIR[sites.imag.astype(int), sites.real.astype(int)]
    assert len(set(sites)) == PAIR.size
    np.testing.assert_allclose(np.exp(1j * angles), np.exp(1j * expected), atol=1e-12)


@pytest.mark.parametrize(("symmetry", "period"), [("polar", 2 * np.pi), ("nematic", np.pi)])
def test_colours_repeat_with_the_spins(ax, symmetry, period):
    angles = 0.1 + period * np.array([[0, 1, -3], [0.5, 1.5, -0.5]])
    plot.spins(xt.Spins(angles[None], symmetry, (False, False)), ax=ax)
    same, opposite = np.asarray(ax.images[0].get_array())
    assert len(np.unique(same, axis=0)) == len(np.unique(opposite, axis=0)) == 1
    assert (same != opposite).any()


@pytest.mark.parametrize("symmetry", ["polar", "nematic"])
def test_the_wheel_has_the_colour_of_a_spin_in_its_direction(ax, symmetry):
    plot.spins(xt.Spins(np.full((1, 3, 3), np.arctan2(40, 30)), symmetry), ax=ax)
    wheel = ax.child_axes[0].images[0].get_array()
    np.testing.assert_allclose(
        255 * wheel[64 + 40, 64 + 30], ax.images[0].get_array()[0, 0], atol=1
    )


def test_masked_sites_have_no_colour_and_no_arrow(ax):
    valid = (X + Y) % 4 > 0
    plot.spins(xt.as_spins(PAIR, periodic=False, valid=valid), ax=ax)
    np.testing.assert_array_equal(ax.images[0].get_array()[..., 3] > 0, valid)
    assert set(arrows(ax)[0]) == set((X + 1j * Y)[valid])


def test_three_components_are_coloured_by_height(ax):
    vectors = np.zeros((4, 5, 3))
    vectors[..., 2] = 1
    vectors[1, 2], vectors[3, 0] = (0, 0, -1), (0, 1, 0)
    plot.spins(xt.as_spins(vectors, periodic=False), ax=ax)
    colours = ax.images[0].get_array()
    for site, height in {(0, 0): 1.0, (1, 2): 0.0, (3, 0): 0.5}.items():
        assert tuple(colours[site]) == style.HEIGHTS(height, bytes=True)
    assert not ax.lines


def test_a_large_lattice_is_thinned(ax):
    angles = np.random.default_rng(0).uniform(0, 7, (1, 3, 4000))
    plot.spins(xt.Spins(angles), pixels=500, ax=ax)
    assert len(arrows(ax)[0]) == 32
    assert ax.images[0].get_array().shape[1] == 500
    assert not ax.lines  # a third of the plaquettes are charged


@pytest.mark.parametrize("sample", [1, -2, 0.5])
def test_a_sample_that_does_not_exist_is_refused(sample):
    with pytest.raises(xt.InputError, match="no sample"):
        plot.spins(np.zeros((4, 4)), sample)


def test_without_an_axes_a_new_figure_is_made():
    from matplotlib import pyplot

    with pyplot.rc_context({"backend": "agg"}):
        first, second = plot.spins(np.zeros((4, 4))), plot.spins(np.zeros((4, 4)))
        pyplot.close("all")
    assert first.figure is not second.figure


def test_angles_stay_apart_without_red_against_green():
    """Deuteranopia, by the matrix of Machado, Oliveira and Fernandes (2009) on linear RGB."""
    seen = [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]]
    linear = style.ANGLES(np.arange(8) / 8)[:, :3] ** 2.2
    colours = (linear @ np.transpose(seen)).clip(0, 1) ** (1 / 2.2)
    distances = np.linalg.norm(colours[:, None] - colours, axis=-1)
    assert distances[np.triu_indices(8, 1)].min() > 0.15
    np.testing.assert_allclose(style.ANGLES(0.0), style.ANGLES(1.0))
