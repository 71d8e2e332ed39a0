import numpy as np
import pytest
from matplotlib.figure import Figure

import xytopo as xt
import xytopo_gan as xg
from tests.physics import naive
from tests.report.pages import Page
from tests.tracking import fields
from xytopo.plot import paths

CHARTS = {"Count", "Mean squared displacement", "Pair correlation"}


def report(tracks, tmp_path):
    tracks.to_html(tmp_path / "tracks.html")
    return Page((tmp_path / "tracks.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", ["nematic", "vector"])
def test_the_report_has_every_figure_and_warns_of_unrelated_frames(kind, tmp_path):
    spins = naive.random_spins(kind, (True, False), masked=True, n=5, shape=(9, 12))
    page = report(xt.track(spins.replace(source="<script>x</script>.tif")), tmp_path)
    assert CHARTS | {"The tracks on the last frame"} <= page.pictures.keys()
    assert "<script>x</script>.tif" in page.text and "script" not in dict(page.tags)
    assert "Exit" in page.text and (kind == "vector" or "many links may be wrong" in page.text)


@pytest.mark.parametrize(
    ("cores", "n", "charts"),
    [
        ([], 3, set()),
        ([(3.5, 3.5, 1)], 1, CHARTS - {"Mean squared displacement"}),
        ([(3.5, 3.5, 1)], 3, CHARTS),
    ],
)
def test_films_in_which_nothing_happens(cores, n, charts, tmp_path):
    page = report(xt.track([fields.defects((8, 8), *cores)] * n, periodic=False), tmp_path)
    assert page.pictures.keys() & CHARTS == charts and "No track begins or ends" in page.text


def test_a_track_is_cut_where_it_crosses_an_edge():
    field = xg.ground_state(xg.vortex_pair(16, (0, 6)))
    tracks = xt.track(xt.Spins(np.stack([np.roll(field, t, 0) for t in range(20)])))
    ax = paths.tracks(tracks, ax=Figure().subplots())
    (y,) = (line.get_ydata() for line in ax.lines if line.get_label() == "positive")
    assert np.isfinite(y).sum() == 20 and np.nanmax(np.abs(np.diff(y))) < 1.1
    assert -0.5 <= np.nanmin(y) < np.nanmax(y) <= 15.5
