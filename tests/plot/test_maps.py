import numpy as np
import pytest

import xytopo as xt
from xytopo import plot

pytestmark = pytest.mark.filterwarnings("error")


def row(ax, title):
    titles = [label.get_text() for label in ax.get_yticklabels()]
    return ax.images[0].get_array()[titles.index(title)]


def test_scores_by_measure_and_condition(ax, grid_result):
    plot.score_map(grid_result, ax=ax)
    expected = [each.differences["area"].score for each in grid_result.conditions]
    assert row(ax, "Area").tolist() == expected
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.3", "0.6"]


def test_the_faulty_condition_is_the_darkest_cell_and_exact_samples_share_the_scale(
    ax, grid_result
):
    plot.score_map(grid_result, "energy", ax=ax)
    plot.score_map(grid_result, "energy", exact=True, ax=ax)
    ours, exact = ax.images
    assert ours.get_array().shape == (2, 3)
    assert row(ax, "0.6")[2] == ours.get_array().min() < 0.5 < exact.get_array().min()
    assert ours.get_clim() == exact.get_clim()


def test_only_significant_differences_are_coloured(ax, grid_result):
    plot.difference_map(grid_result, ax=ax)
    assert np.sign(row(ax, "Energy")).tolist() == [0, 0, 0, 0, 0, 1]
    assert np.sign(row(ax, "Magnetization")).tolist() == [0, 0, 0, 0, 0, -1]


def test_an_observable_without_scores_is_refused(ax, grid_result):
    with pytest.raises(xt.InputError, match="no score"):
        plot.score_map(grid_result, "area", ax=ax)
