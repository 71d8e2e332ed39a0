import numpy as np
import pytest

import xytopo as xt
from tests.comparison.fields import waves
from xytopo.comparison.budget import EXACT_DISTANCES, PATH_BUDGET_SECONDS, path_samples
from xytopo.geometry.cost import path_seconds


@pytest.mark.parametrize("side", [8, 16, 64, 128, 512, 2048])
@pytest.mark.parametrize("sizes", [[1], [200, 200], [1000, 7] * 126, [100_000] * 2])
def test_diameters_keep_to_the_budget_and_say_what_they_drop(side, sizes):
    paths, notes = path_samples(None, sizes, (side, side), 128)
    assert np.minimum(sizes, paths).sum() * path_seconds((side, side)) <= PATH_BUDGET_SECONDS
    assert bool(notes) == (paths < max(sizes))
    assert path_samples(10**6, sizes, (side, side), 128) == (max(sizes), [])


def test_the_main_job_gets_every_diameter():
    assert path_samples(None, [1000, 1000], (16, 16), 128) == (1000, [])


def test_far_distances_are_averaged_over_rings():
    frame = waves(1, 1, shape=(300, 300))
    result = xt.analyze(frame, thresholds=2, diameter_samples=0)
    band, exact = result.conditions[0].summary.correlation, xt.correlation(frame)
    near = slice(EXACT_DISTANCES)
    assert band.mean[near] == pytest.approx(exact["correlation"].to_numpy()[near])
    assert len(band.x) < EXACT_DISTANCES + 150 < len(exact)
    power = np.abs(np.fft.fft2(np.exp(1j * frame[0]))) ** 2
    offsets = np.abs(np.fft.fftfreq(300, 1 / 300))
    ring = np.hypot(*np.meshgrid(offsets, offsets)).round() == 140
    expected = np.fft.ifft2(power).real[ring].mean() / frame.size
    assert band.mean[band.x.round() == 140] == pytest.approx([expected])
    assert "rings" in result.notes[0]
