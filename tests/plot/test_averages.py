import numpy as np
import pytest

import xytopo as xt
from xytopo import plot
from xytopo.validation.summaries import Band, Histogram

pytestmark = pytest.mark.filterwarnings("error")


def band_at(ax, x):
    corners = ax.collections[0].get_paths()[0].vertices
    heights = corners[corners[:, 0] == x, 1]
    return heights.min(), heights.max()


def test_a_curve_is_the_mean_with_the_spread_in_order_of_thresholds(ax):
    curves = xt.descriptors(np.random.default_rng(0).normal(size=(9, 6, 6)), [2, 1, 1.5], "area")
    plot.curve(curves, "area", ax=ax)
    area = curves["area"][:, 0]
    assert ax.lines[0].get_xdata().tolist() == [1, 1.5, 2]
    expected = area.mean() + area.std(ddof=1) * np.array([-1, 1])
    np.testing.assert_allclose(band_at(ax, 2), expected)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Threshold Θ (rad)", "Area (plaquettes)")
    with pytest.raises(xt.InputError, match="choose from area"):
        plot.curve(curves, "betti1")


def test_two_curves_differ_in_colour_and_in_dashes(ax):
    curves = xt.descriptors(np.zeros((4, 4)), 4, "area")
    first, second = plot.curve(
        curves, "area", shade="error", ax=plot.curve(curves, "area", ax=ax)
    ).lines
    assert first.get_color() != second.get_color()
    assert first.get_linestyle() != second.get_linestyle()


def test_the_difference_has_two_standard_errors_and_its_regions(ax):
    x, ones = np.linspace(0, 1, 101), np.ones(101)
    real, fake = Band(x, ones, 0.3 * ones, ones), Band(x, 3 * ones, 0.4 * ones, ones)
    plot.band_difference(real, fake, "correlation", [(0.2, 0.5)], ax=ax)
    assert band_at(ax, 0) == pytest.approx((1, 3))
    assert ax.patches[0].get_bbox().intervalx == pytest.approx([0.2, 0.5], abs=0.01)
    assert ax.get_xlabel() == "Distance (sites)"


def test_a_long_band_is_thinned_but_keeps_its_ends(ax):
    x = np.sqrt(np.arange(100_000.0))
    shown = plot.band(Band(x, x, 0 * x, 0 * x), "correlation", ax=ax).lines[0].get_xdata()
    assert len(shown) <= 256
    assert shown[[0, -1]].tolist() == [0, x[-1]]


def test_a_histogram_outlines_its_bins_and_a_name_is_no_formula(ax):
    name = r"$\nonsense{$ per site"
    plot.histogram(Histogram(np.array([0.0, 1, 3]), np.array([0.5, 0.25])), name, ax=ax)
    corners = [[0, 0], [0, 0.5], [1, 0.5], [1, 0.25], [3, 0.25], [3, 0]]
    assert ax.lines[0].get_xydata().tolist() == corners
    assert ax.get_xlabel() == name


def test_an_observable_against_the_distance(ax, grid_result):
    warm = grid_result.conditions[3:]
    real, fake = plot.observable(warm, "energy", "distance", ax=ax).lines
    assert (real.get_label(), fake.get_label()) == ("real", "generated")
    assert fake.get_xdata().tolist() == [1, 2, 3]
    assert fake.get_ydata().tolist() == [each.fake.observables["energy"].value for each in warm]
    with pytest.raises(xt.InputError, match="no condition"):
        plot.observable(grid_result, "skyrmion_number")
