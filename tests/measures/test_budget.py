import numpy as np
import pytest

import xytopo as xt
from tests.fields import waves
from xytopo.measures.chunk import EXACT_DISTANCES


def test_the_main_job_gets_every_diameter():
    result = xt.analyze(waves(1000, 1, shape=(16, 16)))
    assert (result.settings["diameter_samples"], result.notes) == (1000, ())


def test_diameters_of_a_long_strip_keep_to_the_budget():
    real, fake = (waves(50, seed, 0.8, shape=(3, 4096)) for seed in (1, 2))
    result = xt.compare(real, fake, thresholds=32)
    assert result.settings["diameter_samples"] < 10
    assert any("diameter_samples" in note for note in result.notes)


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
