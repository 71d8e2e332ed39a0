"""Reports with many conditions."""

import numpy as np
import pytest

import xytopo as xt
from tests.report.pages import report
from xytopo.report import selection

FAULTY = "T = 0.3, pair (1, 2)"


@pytest.fixture(scope="module")
def result():
    """126 conditions: nine temperatures and fourteen pairs. One of them is far too rough."""
    rng = np.random.default_rng(0)
    offsets = [(dy, dx) for dx in range(1, 5) for dy in range(dx + 1)]
    defects = np.zeros((14, 8, 8), int)
    defects[:, 0, 0] = 1
    defects[range(14), *np.transpose(offsets)] = -1
    level, pattern = np.indices((9, 14, 16))[:2].reshape(2, -1)
    width = 0.2 + 0.01 * (level + pattern)
    faulty = (level == 2) & (pattern == offsets.index((1, 2)))
    sides = [
        xt.as_spins(
            scale[:, None, None] * rng.normal(size=(len(level), 8, 8)),
            temperature=(1 + level) / 10,
            defects=defects[pattern],
        )
        for scale in (width, width * (1 + 2 * faulty))
    ]
    return xt.compare(*sides, diameter_samples=4, workers=1)


def test_126_conditions_fit_in_a_small_file_that_leads_to_the_fault(result, tmp_path):
    page = report(result, tmp_path)
    assert len(result.conditions) == 126
    assert (tmp_path / "report.html").stat().st_size < 10e6
    assert FAULTY in page.text.split("All measures")[0]
    assert all(condition.label.name in page.text for condition in result.conditions)
    assert "Pair distance (sites)" in page.labels("Specific heat")
    assert "Agreement score" in page.labels("These samples")
    assert "Score of exact samples" in page.labels("What exact samples would score")
    assert len(set(page.values("id"))) == len(page.values("id"))


def test_the_faulty_condition_is_drawn_first_and_then_both_ends(result):
    names = [each.label.name for each in selection.detailed(result, None)]
    assert names[0] == FAULTY
    assert len(names) <= 6
    assert {result.conditions[end].label.name for end in (0, -1)} <= set(names)


def test_headlines_show_different_figures(result):
    figures = [each.figure or each.finding.measure for each in selection.headlines(result)]
    assert len(set(figures)) == 3


def test_each_temperature_is_a_series_and_one_pattern_runs_across_them(result):
    found = selection.series(result.conditions)
    assert [(each.against, len(each.conditions)) for each in found] == [("distance", 14)] * 9
    (across,) = selection.series(result.conditions[::14])
    assert (across.against, len(across.conditions)) == ("temperature", 9)


def test_a_short_table_keeps_the_faulty_condition(result, monkeypatch):
    monkeypatch.setattr(selection, "_MOST_LISTED", 4)
    names = [each.label.name for each in selection.listed(result)]
    assert len(names) == 4
    assert FAULTY in names


def test_an_unknown_condition_is_refused_before_anything_is_written(result, tmp_path):
    with pytest.raises(xt.InputError, match=r"names are like T = 0\.1, pair"):
        result.to_html(tmp_path / "report.html", conditions=["T = 7"])
    assert not list(tmp_path.iterdir())
