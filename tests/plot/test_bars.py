import numpy as np
import pytest

import xytopo as xt
from xytopo import plot

pytestmark = pytest.mark.filterwarnings("error")

NOISE = xt.Spins(np.random.default_rng(0).normal(size=(2, 6, 6)))
CONSTANT = xt.Spins(np.ones((1, 4, 5)), periodic=(False, False))


def test_the_diagram_has_every_bar_and_the_essential_ones_above_the_rest(ax):
    diagram = xt.persistence(NOISE)[1]
    plot.diagram(diagram, ax=ax)
    points = next(line for line in ax.lines if line.get_label().startswith("H1")).get_xydata()
    finite = np.isfinite(diagram[1][:, 1])
    np.testing.assert_array_equal(points[finite], diagram[1][finite])
    assert (~finite).sum() == 2
    assert np.all((np.pi < points[~finite, 1]) & (points[~finite, 1] < ax.get_ylim()[1]))


def test_a_crowded_diagram_loses_no_visible_point(ax):
    diagram = xt.persistence(xt.Spins(0.05 * np.random.default_rng(0).normal(size=(1, 90, 90))))[0]
    points = plot.diagram(diagram, 1, ax=ax).lines[-1].get_xydata()
    bars = diagram.ensemble.finite(1)[0]
    assert len(points) < len(bars) / 4
    assert abs(bars[:, None] - points).max(axis=2).min(axis=1).max() < 0.01


def test_the_barcode_keeps_the_essential_and_the_longest_bars(ax):
    diagrams = xt.persistence(NOISE[0])
    plot.barcode(diagrams, 1, count=3, ax=ax)
    lengths = [segment[1, 0] - segment[0, 0] for segment in ax.collections[0].get_segments()]
    lifetimes = np.diff(diagrams.finite(1)[0]).ravel()
    np.testing.assert_allclose(lengths[2:], np.sort(lifetimes)[:-4:-1])


def test_several_diagrams_are_refused():
    with pytest.raises(xt.InputError, match="one configuration"):
        plot.diagram(xt.persistence(NOISE))


def test_the_image_has_births_across_and_lifetimes_up(ax):
    images = xt.persistence_images([np.array([[0.5, 2.5]])], pixel=0.04)
    picture = plot.image(images, ax=ax).images[0]
    values, (_, right, _, top) = picture.get_array(), picture.get_extent()
    row, column = np.unravel_index(values.argmax(), values.shape)
    assert picture.origin == "lower"
    assert (column + 0.5) * right / values.shape[1] == pytest.approx(0.5, abs=0.03)
    assert (row + 0.5) * top / values.shape[0] == pytest.approx(2.0, abs=0.03)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Birth (rad)", "Lifetime (rad)")


def test_the_difference_is_generated_minus_real_on_a_centred_scale(ax):
    real, fake = xt.persistence_images(NOISE), xt.persistence_images(NOISE[0])
    picture = plot.image_difference(real, fake, [(0, 1, 2, 3)], ax=ax).images[0]
    np.testing.assert_allclose(picture.get_array().T, (real[0] - real[1]) / 2, atol=1e-15)
    assert picture.norm(0) == 0.5
    assert ax.lines[0].get_xydata().tolist() == [[0.5, 2.5]]
    with pytest.raises(xt.InputError, match="grids"):
        plot.image_difference(real, xt.persistence_images(NOISE, pixel=0.1))


@pytest.mark.parametrize("draw", [plot.diagram, plot.barcode])
def test_a_constant_open_field_has_a_diagram_and_a_barcode(ax, draw):
    draw(xt.persistence(CONSTANT), (0, 1, 2), ax=ax)
    assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()


def test_a_constant_open_field_has_a_blank_image(ax):
    picture = plot.image(xt.persistence_images(CONSTANT), ax=ax).images[0]
    assert (picture.to_rgba(picture.get_array()) == 1).all()
